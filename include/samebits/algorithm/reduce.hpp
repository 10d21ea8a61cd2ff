#pragma once

#include <concepts>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Combines `init` and the elements of `x`, each first converted to `init`'s type.
///
/// Bits:  under `fixed_tree`, op(init, tree(x)); operands keep their order, so `op` need not
///        commute. Under `exact`, which only adds, the real sum of init and x, rounded once.
///        Under a pinned operator, a 16-bit `init` is combined as float and rounded at the end.
/// Edges: an empty range gives `init`. Reals with an integer `init` do not compile. Arithmetic
///        inside an operator of your own is reproducible if it is written with `strict<T>`.
template <any_context Context, indexed_range X, std::copyable T, std::copy_constructible Op>
[[nodiscard]] T reduce(const Context& ctx, X&& x, T init, Op op) {
  const detail::executor_for<Context> on{ctx.schedule(), "reduce"};
  return detail::run_fold<Context, T>(
      on, detail::reduction_of(on.view(x, "x"), std::move(init), op, detail::unmapped{}));
}

template <indexed_range X, std::copyable T, std::copy_constructible Op>
[[nodiscard]] T reduce(X&& x, T init, Op op) {
  return samebits::reduce(context<>{}, x, std::move(init), std::move(op));
}

/// Writes `reduce(ctx, x, init, op)` to the one element of `out`. On the GPU it does not wait.
template <any_context Context, indexed_range X, std::copyable T, std::copy_constructible Op,
          writable_range Out>
void reduce_into(const Context& ctx, X&& x, T init, Op op, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "reduce_into"};
  detail::run_fold_into<Context>(
      on, detail::reduction_of(on.view(x, "x"), std::move(init), op, detail::unmapped{}), out);
}

}  // namespace samebits::inline SAMEBITS_ABI
