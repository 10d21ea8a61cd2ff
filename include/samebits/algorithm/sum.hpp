#pragma once

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/complex/job.hpp>
#include <samebits/detail/prim/fold/job.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Out, class Executor, indexed_range X>
auto sum_job(const Executor& on, X& x) {
  const auto values = on.view(x, "x");
  return addition_of(addends_of<Out>(values), values.size());
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// The sum of `x`, in its element type. Integers give 64 bits, and 16-bit floats a float. The two
/// parts of complex numbers are summed apart.
///
/// Bits:        under `fixed_tree`, the tree of x; under `exact`, the real sum rounded once.
/// Same across: schedule, thread count, instruction set, compiler and device.
/// Edges:       an empty range gives +0, a NaN is the canonical one, and integers wrap at 2^64.
template <any_context Context, indexed_range X>
[[nodiscard]] inline detail::total_t<element_t<X>> sum(const Context& ctx, X&& x) {
  const detail::executor_for<Context> on{ctx.schedule(), "sum"};
  if constexpr (detail::complex_range<X>) {
    return detail::complex_sum<typename Context::reduction_type>(on, x);
  } else {
    using total = detail::total_t<element_t<X>>;
    return detail::run_fold<Context, total>(on, detail::sum_job<total>(on, x));
  }
}

template <indexed_range X>
[[nodiscard]] detail::total_t<element_t<X>> sum(X&& x) {
  return samebits::sum(context<>{}, x);
}

/// Writes `sum(ctx, x)` to the one element of `out`, which may have 16 bits where the result is
/// a float. Integers are added in out's type, which is theirs or a wider one. On the GPU it does
/// not wait.
template <any_context Context, indexed_range X, writable_range Out>
void sum_into(const Context& ctx, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "sum_into"};
  if constexpr (detail::complex_range<X>) {
    detail::complex_sum<typename Context::reduction_type>(on, x, out);
  } else {
    detail::run_fold_into<Context>(on, detail::sum_job<element_t<Out>>(on, x), out);
  }
}

}  // namespace samebits::inline SAMEBITS_ABI
