// Runs a list of the library's element-wise calls, a tile at a time, so that what passes between
// them stays in the cache. samebits/torch/_formulas.py makes the lists.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/bivariate.hpp>
#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/gather.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/exec/executor.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

/// A slot below this is an array: an input, or after those a register. From it on they are numbers.
constexpr std::size_t first_number_slot = 128;

struct formula_header {
  std::uint8_t inputs;
  std::uint8_t arrays;
  bool takes_integers;
  bool works_in_double;
};

struct formula_step {
  std::uint8_t call;
  std::uint8_t out;
  std::uint8_t in[3];
};

struct formula_program {
  formula_header header;
  std::span<const formula_step> steps;
  double numbers[first_number_slot];
};

/// The slots, for the elements of one tile.
template <class T>
struct formula_tile {
  [[nodiscard]] sb::tensor_view<T> array(std::size_t slot) const {
    return {first[slot], {size}, {repeats[slot] ? 0 : 1}};
  }
  [[nodiscard]] sb::tensor_view<bool> flags(std::size_t slot) const {
    return {reinterpret_cast<bool*>(first[slot]), {size}};
  }
  [[nodiscard]] sb::detail::either<T> any(std::size_t slot) const {
    if (slot >= first_number_slot) return numbers[slot - first_number_slot];
    return array(slot);
  }

  std::size_t size;
  const double* numbers;
  T* first[first_number_slot];
  bool repeats[first_number_slot];
};

template <class T>
struct formula_call {
  const char* name;
  void (*run)(const context&, const formula_tile<T>&, formula_step);
};

#define EXTENSION_STEP(name, result, ...)                                       \
  {#name, [](const context& ctx, const formula_tile<T>& x, formula_step step) { \
     sb::name(ctx, __VA_ARGS__, x.result(step.out));                            \
   }}
#define EXTENSION_OF_ARRAY(name) EXTENSION_STEP(name, array, x.array(step.in[0]))
#define EXTENSION_OF_TWO(name, result) \
  EXTENSION_STEP(name, result, x.any(step.in[0]), x.any(step.in[1]))
#define EXTENSION_OF_THREE(name, first) \
  EXTENSION_STEP(name, array, x.first(step.in[0]), x.any(step.in[1]), x.any(step.in[2]))

template <class T>
const formula_call<T> formula_calls[] = {
    EXTENSION_OF_TWO(add, array),
    EXTENSION_OF_TWO(subtract, array),
    EXTENSION_OF_TWO(multiply, array),
    EXTENSION_OF_TWO(divide, array),
    EXTENSION_OF_TWO(fmod, array),
    EXTENSION_OF_TWO(minimum_of, array),
    EXTENSION_OF_TWO(maximum_of, array),
    EXTENSION_OF_TWO(relu_gradient, array),
    EXTENSION_OF_TWO(is_less, flags),
    EXTENSION_OF_TWO(is_less_equal, flags),
    EXTENSION_OF_TWO(is_equal, flags),
    EXTENSION_OF_THREE(multiply_add, any),
    EXTENSION_OF_THREE(clamp, any),
    EXTENSION_OF_THREE(where, flags),
    EXTENSION_STEP(pow, array, x.array(step.in[0]), x.array(step.in[1])),
    EXTENSION_OF_ARRAY(abs),
    EXTENSION_OF_ARRAY(relu),
    EXTENSION_OF_ARRAY(floor),
    EXTENSION_OF_ARRAY(trunc),
    EXTENSION_OF_ARRAY(round_even),
    EXTENSION_OF_ARRAY(sqrt),
    EXTENSION_OF_ARRAY(exp),
    EXTENSION_OF_ARRAY(exp2),
    EXTENSION_OF_ARRAY(expm1),
    EXTENSION_OF_ARRAY(log),
    EXTENSION_OF_ARRAY(log1p),
    EXTENSION_OF_ARRAY(sin),
    EXTENSION_OF_ARRAY(sinpi),
    EXTENSION_OF_ARRAY(cospi),
    EXTENSION_OF_ARRAY(sigmoid),
    EXTENSION_OF_ARRAY(erf),
    EXTENSION_OF_ARRAY(erfc),
};

#undef EXTENSION_OF_THREE
#undef EXTENSION_OF_TWO
#undef EXTENSION_OF_ARRAY
#undef EXTENSION_STEP

/// The elements of a dense tensor in the order of their memory, or one that stands for all.
struct flat_operand {
  template <class S>
  [[nodiscard]] S* at(std::size_t place) const noexcept {
    return static_cast<S*>(data) + (repeats ? 0 : place);
  }

  void* data = nullptr;  ///< null for a number
  double number = 0;
  bool repeats = true;
};

/// The slots before this one are inputs that are read where they lie.
template <class S, class T>
std::size_t first_scratch_slot(const formula_program& program, const flat_operand* inputs) {
  std::size_t slot = 0;
  while (std::same_as<S, T> && slot < program.header.inputs && inputs[slot].data != nullptr) ++slot;
  return slot;
}

/// Elements are stored as `S` and worked on as `T`. Each array has `room` elements of `scratch`.
template <class S, class T>
void run_tiles(const context& ctx, const formula_program& program, const flat_operand* inputs,
               S* out, std::size_t first, std::size_t count, T* scratch, std::size_t room) {
  constexpr bool is_direct = std::same_as<S, T>;
  const std::size_t last_slot = program.header.arrays;
  formula_tile<T> tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): only used slots are set
  tile.numbers = program.numbers;
  const std::size_t skipped = first_scratch_slot<S, T>(program, inputs);
  for (std::size_t slot = 0; slot <= last_slot; ++slot) {
    tile.first[slot] = scratch + (std::max(slot, skipped) - skipped) * room;
    tile.repeats[slot] = slot < program.header.inputs && inputs[slot].repeats;
  }
  formula_step last = program.steps.back();
  if (is_direct) last.out = program.header.arrays;
  for (std::size_t place = first; place < first + count; place += room) {
    tile.size = std::min(room, first + count - place);
    for (std::size_t k = 0; k < program.header.inputs; ++k) {
      const flat_operand& x = inputs[k];
      const sb::per_axis<> shape{x.repeats ? 1 : tile.size};
      if (x.data == nullptr) {
        sb::copy(ctx, x.number, sb::tensor_view{tile.first[k], shape});
      } else if constexpr (is_direct) {
        tile.first[k] = x.at<T>(place);
      } else {
        sb::copy(ctx, sb::tensor_view{x.at<const S>(place), shape},
                 sb::tensor_view{tile.first[k], shape});
      }
    }
    if constexpr (is_direct) tile.first[last_slot] = out + place;
    for (const formula_step step : program.steps.first(program.steps.size() - 1)) {
      formula_calls<T>[step.call].run(ctx, tile, step);
    }
    formula_calls<T>[last.call].run(ctx, tile, last);
    if constexpr (!is_direct) {
      sb::copy(ctx, tile.array(last.out), sb::tensor_view{out + place, {tile.size}});
    }
  }
}

template <class S, class T>
void run_formula(const formula_program& program, const flat_operand* inputs,
                 const borrowed_tensor& result, std::size_t size) {
  S* const out = static_cast<S*>(result.address());
  const std::size_t arrays = program.header.arrays - first_scratch_slot<S, T>(program, inputs);
#ifdef __CUDACC__
  const std::size_t room = std::min<std::size_t>((size + 63) / 64 * 64, 1 << 22);
  const nb::object memory = new_tensor({arrays * room}, {1}, dtype_of<T>(), result);
  T* const scratch = static_cast<T*>(borrow_tensor(memory).address());
  run(result,
      [&](const context& ctx) { run_tiles(ctx, program, inputs, out, 0, size, scratch, room); });
#else
  run(result, [&](const context& ctx) {
    const sb::detail::executor on{ctx.schedule(), "formula"};
    const std::size_t grain = sb::detail::kernel_grain / (program.steps.size() < 8 ? 1 : 8);
    on.for_chunks(size, on.chunk_size(size, grain), [&](std::size_t first, std::size_t count) {
      alignas(64) T scratch[std::size_t{96} * 1024 / sizeof(T)];
      run_tiles(ctx, program, inputs, out, first, count, scratch,
                std::min(std::size(scratch) / arrays / 16 * 16, sb::detail::kernel_grain));
    });
  });
#endif
}

/// Gives an input the result's order of elements. It must be those very elements, or apart.
flat_operand flattened(operand& x, const element_call& call, std::size_t size) {
  if (x.is_number) return {.number = x.number};
  const borrowed_tensor& out = call.result;
  const std::size_t missing = out.rank() - x.array.rank();
  bool repeats = size > 1;
  bool follows = true;
  for (std::size_t i = 0; i < out.rank(); ++i) {
    if (out.memory.shape[i] == 1) continue;
    const bool is_long = i >= missing && x.array.memory.shape[i - missing] != 1;
    const std::int64_t stride = is_long ? x.array.memory.strides[i - missing] : 0;
    repeats = repeats && stride == 0;
    follows = follows && stride == out.memory.strides[i];
  }
  if (!repeats && !follows) call.copy_like_result(x);
  if (x.array.memory.device.device_id != out.memory.device.device_id) {
    fail_on_stray(x.array.memory.device, "another GPU");
  }
  const std::size_t bytes = out.dtype().bits / 8U;
  const auto from = reinterpret_cast<std::uintptr_t>(x.array.address());
  const auto to = reinterpret_cast<std::uintptr_t>(out.address());
  if ((repeats || from != to) && from < to + size * bytes &&
      to < from + (repeats ? 1 : size) * bytes) {
    sb::detail::fail("formula", "out overlaps an input");
  }
  return {.data = x.array.address(), .repeats = repeats};
}

void fill_by_formula(element_call& call, const void* state) {
  const auto& program = *static_cast<const formula_program*>(state);
  std::size_t size = 1;
  for (const std::size_t each : call.result.shape()) size *= each;
  if (size == 0) return;
  if (!is_dense(call.result)) sb::detail::fail("formula", "out is not dense");
  flat_operand inputs[3];
  for (std::size_t k = 0; k < program.header.inputs; ++k) {
    inputs[k] = flattened(call.inputs[k], call, size);
  }
  with_type<float, double, sb::bfloat16, sb::half>(
      "formula", call.result.dtype(), [&]<class S>(std::type_identity<S>) {
        program.header.works_in_double
            ? run_formula<S, double>(program, inputs, call.result, size)
            : run_formula<S, sb::arithmetic_t<S>>(program, inputs, call.result, size);
      });
}

/// `code` is a header and then the steps. `operands` has the inputs and then the numbers.
nb::object evaluate_formula(const nb::bytes& code, element_argument operands, nb::handle out) {
  formula_program program;  // NOLINT(cppcoreguidelines-pro-type-member-init): as for the tile
  program.header = *static_cast<const formula_header*>(code.data());
  program.steps = {reinterpret_cast<const formula_step*>(code.c_str() + sizeof(formula_header)),
                   (code.size() - sizeof(formula_header)) / sizeof(formula_step)};
  const nb::tuple all = nb::cast<nb::tuple>(operands.object);
  const std::size_t inputs = program.header.inputs;
  if (all.size() - inputs > first_number_slot) throw nb::value_error("too many numbers");
  const std::span given{reinterpret_cast<const nb::handle*>(PySequence_Fast_ITEMS(all.ptr())),
                        all.size()};
  const integers rule = program.header.takes_integers ? integers::become_reals : integers::are_left;
  element_call call{given.first(inputs), {inputs, 0, rule}, out};
  if (call.is_unusual) return compute_unusual(code, given);
  for (std::size_t k = inputs; k < given.size(); ++k) {
    if (PyComplex_Check(given[k].ptr())) throw unsupported{"complex numbers"};
    program.numbers[k - inputs] = nb::cast<double>(nb::float_{given[k]});
  }
  return call.finish(fill_by_formula, &program);
}

void add_formulas(nb::module_& m) {
  nb::list names;
  for (const auto& call : formula_calls<float>) names.append(call.name);
  m.attr("formula_calls") = names;
  m.def("evaluate", evaluate_formula, nb::arg(), nb::arg(), nb::arg("out") = nb::none());
}

const part formulas_part{"elements", add_formulas};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
