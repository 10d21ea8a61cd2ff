#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/complex/job.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Out, class Executor, indexed_range X, indexed_range Y>
SAMEBITS_INLINE auto dot_job(const Executor& on, X& x, Y& y) {
  static_assert(std::same_as<working_t<element_t<X>>, working_t<element_t<Y>>>,
                "samebits: dot needs two ranges of one element type; convert one of them first, "
                "with samebits::transform or a transforming view");
  const auto left = on.view(x, "x");
  const auto right = on.view(y, "y");
  check_same_size(on.call(), "x", left.size(), "y", right.size());
  using products = product_terms<decltype(addends_of<Out>(left)), decltype(addends_of<Out>(right))>;
  return addition_of(products{addends_of<Out>(left), addends_of<Out>(right)}, left.size());
}

/// Returns the result, or with an `out` writes it there.
template <any_context Context, indexed_range X, indexed_range Y, class... Out>
SAMEBITS_INLINE auto run_dot(const executor_for<Context>& on, [[maybe_unused]] bool conjugates,
                             X& x, Y& y, Out&... out) {
  if constexpr (complex_range<X>) {
    return complex_dot<typename Context::reduction_type>(on, conjugates, x, y, out...);
  } else if constexpr (sizeof...(out) == 0) {
    using total = total_t<element_t<X>>;
    return run_fold<Context, total>(on, dot_job<total>(on, x, y));
  } else {
    (run_fold_into<Context>(on, dot_job<element_t<Out>>(on, x, y), out), ...);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// The sum of x[i] * y[i]. Floats and 16-bit floats may be mixed, and give a float. Integers are
/// multiplied and added in 64 bits. Complex numbers are not conjugated; `dotc` does that.
///
/// Bits:  under `fixed_tree`, the tree of the rounded products, never fused; under `exact`, the
///        real sum of the unrounded products, rounded once. Otherwise as `sum`.
template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] inline detail::total_t<element_t<X>> dot(const Context& ctx, X&& x, Y&& y) {
  const detail::executor_for<Context> on{ctx.schedule(), "dot"};
  return detail::run_dot<Context>(on, false, x, y);
}

template <indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dot(X&& x, Y&& y) {
  return samebits::dot(context<>{}, x, y);
}

/// Writes `dot(ctx, x, y)` to the one element of `out`, which may have 16 bits where the result is
/// a float. Integers are added in out's type, which is theirs or a wider one. On the GPU it does
/// not wait.
template <any_context Context, indexed_range X, indexed_range Y, writable_range Out>
void dot_into(const Context& ctx, X&& x, Y&& y, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "dot_into"};
  detail::run_dot<Context>(on, false, x, y, out);
}

/// `dot` with the conjugate of each x[i], as in BLAS and std::linalg. For other numbers than
/// complex ones it is `dot`.
template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dotc(const Context& ctx, X&& x, Y&& y) {
  const detail::executor_for<Context> on{ctx.schedule(), "dotc"};
  return detail::run_dot<Context>(on, true, x, y);
}

template <indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dotc(X&& x, Y&& y) {
  return samebits::dotc(context<>{}, x, y);
}

template <any_context Context, indexed_range X, indexed_range Y, writable_range Out>
void dotc_into(const Context& ctx, X&& x, Y&& y, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "dotc_into"};
  detail::run_dot<Context>(on, true, x, y, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
