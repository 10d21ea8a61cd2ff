#include "elements.hpp"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <samebits/algorithm/gather.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/tensor_view.hpp>

namespace extension::inline EXTENSION_SIDE {
namespace {

using dtype = nb::dlpack::dtype;

/// A type of 0 bits stands for none.
dtype promoted(dtype a, dtype b) noexcept {
  if (a.bits == b.bits) return a == b ? a : dtype_of<float>();
  return a.bits > b.bits ? a : b;
}

/// Tensors with axes decide, then those without, and then numbers.
dtype common_real(std::span<const nb::handle> given, const operand* inputs, integers rule) {
  dtype with_axes;
  dtype without;
  bool takes_default = rule == integers::become_reals;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (inputs[k].is_number) {
      takes_default = takes_default || PyFloat_Check(given[k].ptr());
    } else if (const borrowed_tensor& x = inputs[k].array; is_real(x.dtype())) {
      dtype& its_kind = x.rank() == 0 ? without : with_axes;
      its_kind = promoted(its_kind, x.dtype());
    } else if (!is_integral(x.dtype())) {
      throw unsupported{x.dtype()};
    } else if (rule == integers::are_left_as_is_any_bool && x.dtype() == dtype_of<bool>()) {
      return {};
    }
  }
  if (with_axes.bits != 0) return with_axes;
  return without.bits == 0 && takes_default ? default_real() : without;
}

sb::per_axis<> broadcast(const sb::per_axis<>& a, const sb::per_axis<>& b) {
  static constexpr char any = 0;
  const auto repeated = [](const sb::per_axis<>& shape) {
    return sb::tensor_view{&any, {}}.broadcast_to(shape);
  };
  return a == b || b.size() == 0 ? a
         : a.size() == 0         ? b
                                 : sb::broadcast_shape(repeated(a), repeated(b));
}

/// Positive if the inputs put `axis` further out than `other`, and 0 if none of them tells.
int comes_outside(std::span<const operand> inputs, const sb::per_axis<>& shape, std::size_t axis,
                  std::size_t other) noexcept {
  for (const operand& x : inputs) {
    if (x.is_number) continue;
    const auto stride = [&](std::size_t i) -> std::int64_t {
      const std::size_t missing = shape.size() - x.array.rank();
      if (i < missing || (x.array.memory.shape[i - missing] == 1 && shape[i] != 1)) return 0;
      return x.array.memory.strides[i - missing];
    };
    const std::int64_t a = stride(axis);
    const std::int64_t b = stride(other);
    if (a == 0 || b == 0) continue;
    if (a != b) return a > b ? 1 : -1;
    if (shape[axis] > shape[other]) return 1;
  }
  return 0;
}

bool is_row_major(const borrowed_tensor& x) noexcept {
  std::int64_t count = 1;
  for (std::size_t i = x.rank(); i-- > 0; count *= x.memory.shape[i]) {
    if (x.memory.shape[i] != 1 && x.memory.strides[i] != count) return false;
  }
  return true;
}

/// Dense strides, whose order follows the inputs', as PyTorch's element-wise operators choose them.
sb::per_axis<> strides_like(std::span<const operand> inputs, const sb::per_axis<>& shape) {
  const auto all_in_shape = [&](const auto& holds) {
    return std::ranges::all_of(inputs, [&](const operand& x) {
      return !x.is_number && x.array.shape() == shape && holds(x.array);
    });
  };
  const bool is_in_rows = all_in_shape(is_row_major);
  if (!is_in_rows && all_in_shape([&](const borrowed_tensor& x) {
        return is_dense(x) && x.strides() == inputs[0].array.strides();
      })) {
    return inputs[0].array.strides();
  }
  std::size_t inside_out[sb::max_rank]{};
  for (std::size_t i = 0; i < shape.size(); ++i) inside_out[i] = shape.size() - 1 - i;
  for (std::size_t i = 1; !is_in_rows && i < shape.size(); ++i) {
    for (std::size_t moving = i, j = i; j-- > 0;) {
      const int order = comes_outside(inputs, shape, inside_out[j], inside_out[moving]);
      if (order < 0) break;
      if (order > 0) std::swap(inside_out[j], inside_out[std::exchange(moving, j)]);
    }
  }
  sb::per_axis<> strides = shape;
  for (std::size_t i = 0, stride = 1; i < shape.size(); ++i) {
    strides[inside_out[i]] = stride;
    stride *= std::max<std::size_t>(shape[inside_out[i]], 1);
  }
  return strides;
}

void become_copy(operand& x, nb::object copy) {
  const borrowed_tensor to = borrow_tensor(copy);
  if (std::exchange(x.is_number, false)) {
    compute(to, [&]<class T>(const context& ctx) { sb::copy(ctx, x.number, to.view<T>()); });
  } else {
    convert(x.array, to);
  }
  x.array = to;
  x.converted = std::move(copy);
}

/// Beside 16-bit elements, a tensor without axes keeps the precision of float, as a number does.
bool stays_wide(const operand& x, dtype type) noexcept {
  return type.bits == 16 && !x.is_number && x.array.rank() == 0 && x.array.dtype() != type;
}

/// Gives an operand the common type, or makes it a number.
void prepare(operand& x, dtype type, const borrowed_tensor& beside, bool must_be_tensor) {
  if (!x.is_number) {
    if (x.array.dtype() == type && is_within_reach(x.array)) return;
    if (x.array.rank() == 0 && x.array.is_on_host() &&
        (stays_wide(x, type) || !is_within_reach(x.array))) {
      x.number = nb::cast<double>(nb::float_{x.array.object.attr("item")()});
      if (type.bits != 64) x.number = sb::detail::constant_as<float>(x.number);
      x.is_number = true;
    }
  }
  if (x.is_number && !must_be_tensor) return;
  const sb::per_axis<> shape = x.is_number ? sb::per_axis<>{} : x.array.shape();
  become_copy(x, new_tensor(shape, strides_like({&x, 1}, shape), type, beside));
}

template <std::size_t>
using each_argument = element_argument;

template <std::size_t... I>
void define_with_arity(nb::module_& m, const char* name, element_rules rules, element_body* body,
                       std::index_sequence<I...> /*inputs*/) {
  const auto function = [=](each_argument<I>... inputs, nb::handle out) {
    const nb::handle given[] = {inputs.object...};
    element_call call{given, rules, out};
    return call.is_unusual ? compute_unusual(nb::str{name}, given) : call.finish(body);
  };
  m.def(name, function, (static_cast<void>(I), nb::arg())..., nb::arg("out") = nb::none());
}

/// It spares a call on a GPU the cost of the exception in `element_call`.
bool is_for_this_side([[maybe_unused]] nb::handle x) {
#ifdef EXTENSION_HAS_CUDA
  return !is_tensor(x) || is_taken(borrow_tensor(x));
#else
  return true;
#endif
}

}  // namespace

bool is_real(dtype type) noexcept {
  return type == dtype_of<float>() || type == dtype_of<double>() ||
         type == dtype_of<sb::bfloat16>() || type == dtype_of<sb::half>();
}

bool is_integral(dtype type) noexcept {
  return type.code == dtype_of<int>().code || type.code == dtype_of<unsigned>().code ||
         type == dtype_of<bool>();
}

bool is_dense(const borrowed_tensor& x) noexcept {
  const std::int64_t* const sizes = x.memory.shape;
  const auto long_axes = std::count_if(sizes, sizes + x.rank(), [](auto n) { return n != 1; });
  std::int64_t count = 1;
  for (std::ptrdiff_t found = 0; found < long_axes; ++found) {
    std::size_t i = 0;
    while (i < x.rank() && (sizes[i] <= 1 || x.memory.strides[i] != count)) ++i;
    if (i == x.rank()) return false;
    count *= sizes[i];
  }
  return true;
}

nb::object compute_unusual(nb::handle call, std::span<const nb::handle> given) {
  nb::list operands;
  for (const nb::handle each : given) operands.append(each);
  return nb::module_::import_("samebits.torch._unusual").attr("compute")(call, operands);
}

void define_element_call(nb::module_& m, const char* name, std::size_t arity, element_rules rules,
                         element_body* body) {
  if (arity == 1) define_with_arity(m, name, rules, body, std::make_index_sequence<1>{});
  if (arity == 2) define_with_arity(m, name, rules, body, std::make_index_sequence<2>{});
  if (arity == 3) define_with_arity(m, name, rules, body, std::make_index_sequence<3>{});
}

element_call::element_call(std::span<const nb::handle> given, element_rules rules, nb::handle out)
    : count_(given.size()) {
  constexpr auto complex = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex);
  beside_.memory.device.device_type = nb::device::cpu::value;
  for (std::size_t k = 0; k < count_; ++k) {
    operand& x = inputs[k];
    x.is_number = !is_tensor(given[k]);
    if (x.is_number) {
      is_unusual = PyComplex_Check(given[k].ptr());
      if (is_unusual) return;
      x.number = PyFloat_AsDouble(given[k].ptr());
      if (PyErr_Occurred() != nullptr) nb::raise_python_error();
    } else {
      x.array = borrow_tensor(given[k]);
      is_unusual = x.array.rank() > sb::max_rank || x.array.dtype().code == complex;
      if (is_unusual) return;
      shape_ = broadcast(shape_, x.array.shape());
      if (beside_.is_on_host()) beside_ = x.array;
    }
  }
  if (!is_within_reach(beside_)) throw nb::next_overload();
  type_ = common_real(given.first(rules.deciding), inputs, rules.rule);
  if (type_.bits == 0) return;

  bool all_numbers = true;
  for (std::size_t k = 0; k < count_; ++k) {
    if (k >= rules.tensors && stays_wide(inputs[k], type_) && !inputs[k].array.is_on_host()) {
      narrowed_ = type_;
      continue;
    }
    prepare(inputs[k], type_, beside_, k < rules.tensors || (all_numbers && k + 1 == count_));
    all_numbers = all_numbers && inputs[k].is_number;
  }
  if (narrowed_.bits != 0) {
    type_ = dtype_of<float>();
    for (std::size_t k = 0; k < count_; ++k) prepare(inputs[k], type_, beside_, false);
  } else if (is_tensor(out)) {
    result = borrow_tensor(out);
    is_given_ = result.dtype() == type_ && result.rank() == shape_.size() &&
                result.shape() == shape_ && is_within_reach(result);
  }
}

void element_call::copy_like_result(operand& x) const {
  become_copy(x, new_tensor(shape_, result.strides(), type_, beside_));
}

nb::object element_call::finish(element_body* body, const void* state) {
  if (type_.bits == 0) return nb::not_implemented();
  if (is_given_) {
    try {
      body(*this, state);
      return nb::borrow(result.object);
    } catch (const sb::argument_error&) {  // NOLINT(bugprone-empty-catch)
      // `out` overlaps itself or an input, and nothing was written.
    }
  }
  const sb::per_axis<> strides = strides_like({inputs, count_}, shape_);
  nb::object made = new_tensor(shape_, strides, type_, beside_);
  result = borrow_tensor(made);
  body(*this, state);
  if (narrowed_.bits == 0) return made;
  nb::object narrow = new_tensor(shape_, strides, narrowed_, beside_);
  convert(result, borrow_tensor(narrow));
  return narrow;
}

}  // namespace extension::inline EXTENSION_SIDE

bool nanobind::detail::type_caster<extension::element_argument>::from_python(
    handle given, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
  value = {given};
  try {
    if (!PyTuple_Check(given.ptr())) return extension::is_for_this_side(given);
    const std::span items{PySequence_Fast_ITEMS(given.ptr()), len(given)};
    return std::ranges::all_of(items, extension::is_for_this_side);
  } catch (const python_error&) {
    return true;  // the call raises it again
  }
}
