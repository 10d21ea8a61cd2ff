#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Out, class Executor, indexed_range X, indexed_range Y>
auto dot_job(const Executor& on, X& x, Y& y) {
  static_assert(std::same_as<working_t<element_t<X>>, working_t<element_t<Y>>>,
                "samebits: dot needs two ranges of one element type; convert one of them first, "
                "with samebits::transform or a transforming view");
  const auto left = on.view(x, "x");
  const auto right = on.view(y, "y");
  check_same_size(on.call(), "x", left.size(), "y", right.size());
  using products = product_terms<decltype(addends_of<Out>(left)), decltype(addends_of<Out>(right))>;
  return addition_of(products{addends_of<Out>(left), addends_of<Out>(right)}, left.size());
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// The sum of x[i] * y[i]. Floats and 16-bit floats may be mixed, and give a float. Integers are
/// multiplied and added in 64 bits.
///
/// Bits:  under `fixed_tree`, the tree of the rounded products, never fused; under `exact`, the
///        real sum of the unrounded products, rounded once. Otherwise as `sum`.
template <any_context Context, indexed_range X, indexed_range Y>
[[nodiscard]] detail::total_t<element_t<X>> dot(const Context& ctx, X&& x, Y&& y) {
  const detail::executor_for<Context> on{ctx.schedule(), "dot"};
  using total = detail::total_t<element_t<X>>;
  return detail::run_fold<Context, total>(on, detail::dot_job<total>(on, x, y));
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
  detail::run_fold_into<Context>(on, detail::dot_job<element_t<Out>>(on, x, y), out);
}

}  // namespace samebits::inline SAMEBITS_ABI
