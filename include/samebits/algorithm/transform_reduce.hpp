#pragma once

#include <concepts>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/fold/job.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// `reduce` over f(x[i]), without storing those. `f` is called once for each element.
template <any_context Context, indexed_range X, std::copyable T, std::copy_constructible Op,
          std::copy_constructible F>
[[nodiscard]] T transform_reduce(const Context& ctx, X&& x, T init, Op op, F f) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform_reduce"};
  return detail::run_fold<Context, T>(
      on, detail::reduction_of(on.view(x, "x"), std::move(init), op, std::move(f)));
}

template <indexed_range X, std::copyable T, std::copy_constructible Op, std::copy_constructible F>
[[nodiscard]] T transform_reduce(X&& x, T init, Op op, F f) {
  return samebits::transform_reduce(context<>{}, x, std::move(init), std::move(op), std::move(f));
}

/// Writes the result to the one element of `out`. On the GPU it does not wait.
template <any_context Context, indexed_range X, std::copyable T, std::copy_constructible Op,
          std::copy_constructible F, writable_range Out>
void transform_reduce_into(const Context& ctx, X&& x, T init, Op op, F f, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform_reduce_into"};
  detail::run_fold_into<Context>(
      on, detail::reduction_of(on.view(x, "x"), std::move(init), op, std::move(f)), out);
}

}  // namespace samebits::inline SAMEBITS_ABI
