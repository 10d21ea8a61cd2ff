// Several sums in one pass. Together they fill at most 1,024 bytes, or 512 on the GPU. There `f` is
// __host__ __device__ and may return a cuda::std::array, and any call fits the default workspace;
// under `exact`, up to 64 MiB saves launches. A reduction of your own first stores all the terms.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/sums/definition.hpp>
#include <samebits/detail/ops/sums/host.hpp>
#include <samebits/reduction/reduction.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Reduction, class F>
consteval auto result_of_call() noexcept {
  static_assert(allowed_reduction<Reduction>());
  static_assert(std::invocable<const F&, std::size_t>,
                "samebits: the callable must take a std::size_t index, and be const: calls run in "
                "no fixed order, so it cannot be a mutable lambda");
  using result = std::remove_cvref_t<std::invoke_result_t<const F&, std::size_t>>;
  static_assert(convertible_number<typename makeup<result>::number>,
                "samebits: the callable must return a number, a complex number, or a std::array of "
                "either");
  return std::type_identity<result>{};
}

template <any_context Context, class F>
using call_result = typename decltype(result_of_call<typename Context::reduction_type, F>())::type;

/// The host refers to the callable, and a kernel gets a copy.
template <any_context Context, class F>
using terms_of_calls = called_terms<
    std::conditional_t<is_device_schedule<typename Context::schedule_type>, F, const F&>,
    call_result<Context, F>>;

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Several sums in one pass. `f(i)` gives a std::array of terms for each std::size_t i in
/// [0, count), and the result is the std::array of their sums. It may also give one number, and
/// numbers may be complex.
///
/// `f` is called exactly once for each i, in any order and in the default floating-point mode, so
/// it may write what belongs to its index.
///
/// Bits:        for each place in the array, those of `sum` over the terms in that place.
/// Same across: schedule, thread count, instruction set, compiler and device, if the terms are.
/// Edges:       no terms give +0. If calls throw, the lowest index's exception reaches the caller.
template <any_context Context, integer Count, class F>
[[nodiscard]] auto sums(const Context& ctx, Count count, const F& f) {
  using total = typename detail::makeup<detail::call_result<Context, F>>::total;
  const detail::executor_for<Context> on{ctx.schedule(), "sums"};
  return __builtin_bit_cast(total, sums_of<typename Context::reduction_type>(
                                       on, detail::terms_of_calls<Context, F>{f},
                                       detail::checked_size(on.call(), "the count", count)));
}

template <integer Count, class F>
[[nodiscard]] auto sums(Count count, const F& f) {
  return samebits::sums(context<>{}, count, f);
}

/// Writes the sums to `out`, which has an element for each, after the last call of `f`. On the GPU
/// it does not wait.
template <any_context Context, integer Count, class F, writable_range Out>
void sums_into(const Context& ctx, Count count, const F& f, Out&& out) {
  using terms = detail::terms_of_calls<Context, F>;
  const detail::executor_for<Context> on{ctx.schedule(), "sums_into"};
  write_sums<typename Context::reduction_type>(
      on, terms{f}, detail::checked_size(on.call(), "the count", count),
      detail::output_for_parts<typename terms::value_type>(on, out));
}

}  // namespace samebits::inline SAMEBITS_ABI
