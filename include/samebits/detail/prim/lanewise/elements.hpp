// A formula of each element of up to three inputs, from a call's arguments to its kernel.
//
// A formula is plain data, with a `value_type` and a number of `inputs`. On the device it is called
// with an array of their values. On the host, `work()` gives its `piece_work`, but for the
// stagings.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/prim/lanewise/staging.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class T, class N>
T constant_as(N given) {
  if constexpr (std::same_as<T, N>) {
    return given;
  } else {
    return in_default_mode([&] { return converted<T>(given); });
  }
}

/// A tensor or a number, chosen at run time.
template <real T>
struct either {
  template <any_tensor Array>
  either(Array&& given)
      : array(tensor_view{given}) {}  // NOLINT(bugprone-forwarding-reference-overload)

  template <number N>
  either(N given) : constant(constant_as<T>(given)), is_number(true) {}

  tensor_view<const T> array;
  T constant = 0;
  bool is_number = false;
};

template <class X>
concept any_either =
    std::same_as<const X, const either<float>> || std::same_as<const X, const either<double>>;

template <class X, class Plain = std::remove_cvref_t<X>>
concept tensor_or_number = any_tensor<X> || convertible_number<Plain> || any_either<Plain>;

/// As `type`, what the elements of an operand are stored as. A number becomes a `T`.
template <class X, class T>
struct stored_as {
  using type = T;
};
template <any_tensor X, class T>
struct stored_as<X, T> {
  using type = own_t<plain_t<std::remove_const_t<view_element_t<X>>>>;
};
template <any_either X, class T>
struct stored_as<X, T> {
  using type = std::remove_const_t<decltype(X::constant)>;
};

template <class X, class T = void>
using stored_t = typename stored_as<X, T>::type;

/// Whether an operand is a number, or its elements are worked on as `T`.
template <class X, class T>
concept worked_as = std::same_as<arithmetic_t<stored_t<X, T>>, T>;

template <class X>
concept holds_flags = element_kind_of<stored_t<X, float>> == element_kind::flag;

// For calls that also take ranges which do not lie in memory.

template <class X>
concept range_or_tensor = indexed_range<X> || any_tensor<X>;

template <class X>
concept writable_array = writable_range<X> || (any_tensor<X> && !indexed_range<X>);

template <class X>
concept needs_tensors =
    (indexed_range<X> && real16<element_t<X>>) || (!indexed_range<X> && any_tensor<X>);

template <class Out, class... In>
consteval bool suit_as_tensors() noexcept {
  using T = arithmetic_t<stored_t<Out>>;
  return real<T> && ((tensor_or_number<In> && worked_as<In, T>) && ...);
}

/// Lighter than an `erased_tensor`, which small calls would pay for. A number has rank 0 and no
/// address.
struct element_operand {
  template <class T>
  explicit element_operand(const tensor_view<T>& x) noexcept
      : first(x.data()),
        bytes(sizeof(T)),
        rank(x.rank()),
        kind(element_kind_of<T>),
        device_only(x.is_device_only()) {
    __builtin_memcpy(shape, x.shape().begin(), sizeof shape);
    __builtin_memcpy(strides, x.strides().begin(), sizeof strides);
  }

  template <class T>
  element_operand(T number, element_kind its_kind) noexcept : bytes(sizeof(T)), kind(its_kind) {
    __builtin_memcpy(&constant, &number, sizeof number);
  }

  [[nodiscard]] bool is_number() const noexcept { return first == nullptr && rank == 0; }

  [[nodiscard]] erased_tensor erased() const {
    return {first, range_view{+shape, rank}, range_view{+strides, rank}, bytes, kind, device_only};
  }

  const void* first = nullptr;
  std::size_t bytes;
  std::size_t rank = 0;
  std::uint64_t constant = 0;
  element_kind kind;
  bool device_only = false;
  std::size_t shape[max_rank];
  std::size_t strides[max_rank];
};

template <class T, class X>
element_operand operand_of(X& x) {
  if constexpr (is_tensor_view<std::remove_const_t<X>>) {
    return element_operand{x};
  } else if constexpr (any_tensor<X>) {
    return element_operand{viewed(x)};
  } else if constexpr (any_either<X>) {
    return x.is_number ? operand_of<T>(x.constant) : operand_of<T>(x.array);
  } else {
    return {constant_as<T>(x), element_kind_of<T>};
  }
}

template <class Out>
element_operand output_of(Out& out) {
  static_assert(!std::is_const_v<view_element_t<Out>>,
                "samebits: this call writes to out, whose elements are const");
  return operand_of<void>(out);
}

/// The inputs' names, for messages.
struct input_names {
  input_names(const char* a, const char* b = nullptr, const char* c = nullptr) noexcept
      : of{a, b, c} {}

  const char* of[most_operands - 1];
};

template <class Executor>
[[gnu::cold, gnu::noinline]] void check_exactly(const Executor& on, const element_operand* all,
                                                std::size_t count, const input_names& names) {
  tensor_arguments<Executor> arguments{on};
  const erased_tensor out = all[0].erased();
  for (std::size_t k = 1; k < count; ++k) {
    if (all[k].is_number()) continue;
    static_cast<void>(arguments.repeated(all[k].erased(), names.of[k - 1], out.shape, "out's"));
  }
  arguments.output_in_place(out, "out", out.shape);
}

/// Whether the output's axes nest, and each input is its very elements or lies wholly beside them.
inline bool is_plainly_apart(const element_job& job, const element_operand* all) noexcept {
  const walk<most_operands>& views = job.views;
  const auto out = reinterpret_cast<std::uintptr_t>(all[0].first);
  std::size_t out_span = 1;
  for (std::size_t i = 0; i < views.rank(); ++i) {
    if (views[i].strides.of[0] < out_span) return false;
    out_span += (views[i].size - 1) * views[i].strides.of[0];
  }
  for (std::size_t k = 1; k < job.count; ++k) {
    const element_operand& x = all[k];
    const auto first = reinterpret_cast<std::uintptr_t>(x.first);
    bool is_same = first == out && x.bytes == all[0].bytes;
    std::size_t span = 1;
    for (std::size_t i = 0; i < views.rank(); ++i) {
      is_same = is_same && views[i].strides.of[k] == views[i].strides.of[0];
      span += (views[i].size - 1) * views[i].strides.of[k];
    }
    if (!is_same && first < out + out_span * all[0].bytes && out < first + span * x.bytes)
      return false;
  }
  return true;
}

/// Operand 0 is the output, to whose shape the others are broadcast.
template <class Executor>
[[gnu::noinline]] element_job checked_elements(const Executor& on, const element_operand* all,
                                               std::size_t count, const input_names& names) {
  const element_operand& out = all[0];
  per_axis<> shape;
  std::size_t strides[most_operands][max_rank];
  bool is_plain = true;
  for (std::size_t i = 0; i < out.rank; ++i) {
    shape.push_back(out.shape[i]);
    for (std::size_t k = 0; k < most_operands; ++k) {
      strides[k][i] = 0;
      if (k >= count || i + all[k].rank < out.rank) continue;
      const std::size_t own = i + all[k].rank - out.rank;
      if (all[k].shape[own] == 1) continue;
      is_plain &= all[k].shape[own] == out.shape[i];
      strides[k][i] = all[k].strides[own];
    }
  }
  element_job job{count, shape, strides[0], strides[1], strides[2], strides[3]};
  for (std::size_t k = 0; k < count; ++k) {
    job.operands[k] = {const_cast<void*>(all[k].first), all[k].constant, all[k].kind};
    is_plain &= all[k].rank <= out.rank && !all[k].device_only;
  }
  // Only the exact checks ask the device whether it reaches an address.
  if (!std::same_as<Executor, executor> || !is_plain || !is_plainly_apart(job, all)) {
    check_exactly(on, all, count, names);
  }
  return job;
}

/// Bytes are flags here, whatever their type.
template <class X, class T>
inline constexpr const staging* staging_for =
    &staging_of<std::conditional_t<holds_flags<X>, bool, stored_t<X, T>>, T>;

/// Each operand is `worked_as` the formula's type, or `holds_flags`, which count as 0 and 1.
template <any_context Context, class Formula, class Out, class... In>
void apply_to_elements(const Context& ctx, const char* call, const input_names& names,
                       const Formula& formula, Out& out, In&... in) {
  using T = typename Formula::value_type;
  const executor_for<Context> on{ctx.schedule(), call};
  const element_operand all[] = {output_of(out), operand_of<T>(in)...};
  const element_job job = checked_elements(on, all, 1 + sizeof...(In), names);
  if constexpr (is_device_schedule<typename Context::schedule_type>) {
    run_elements(on, job, formula);
  } else {
    piece_work work = formula.work();
    std::size_t k = 0;
    work.stagings[0] = staging_for<Out, T>;
    ((work.stagings[++k] = staging_for<In, T>), ...);
    run_pieces(on, job, work);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
