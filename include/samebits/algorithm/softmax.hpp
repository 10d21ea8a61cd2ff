// softmax, log_softmax and logsumexp of each row.
//
// Below, m is the row's `max`, e = exp(x - m), S is the context's sum, and every other operation
// rounds once. A row's bits do not depend on strides, or on the other rows and their number.
// -infinity masks an element. The forms with an `out` do not wait on the GPU.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// `out` has the shape of `x`, and is the same elements or apart.
///
/// Bits:  e / S(e).
/// Edges: if m is not finite, as in a row that is all masked, the whole row is NaN.
template <any_context Context, detail::matrix_or_row X, detail::matrix_or_row Out>
void softmax(const Context& ctx, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "softmax"};
  detail::run_row_job<detail::softmax_formula, Context>(on, detail::mapping_job(on, x, out));
}

/// Bits:  (x - m) - log(S(e)). Otherwise as `softmax`.
template <any_context Context, detail::matrix_or_row X, detail::matrix_or_row Out>
void log_softmax(const Context& ctx, X&& x, Out&& out) {
  const detail::executor_for<Context> on{ctx.schedule(), "log_softmax"};
  detail::run_row_job<detail::log_softmax_formula, Context>(on, detail::mapping_job(on, x, out));
}

/// `out` has an element for each row, and is apart from `x`.
///
/// Bits:  m + log(S(e)).
/// Edges: if m is not finite, it is the result. A row without elements gives -infinity.
template <any_context Context, any_matrix X, writable_range Out>
void logsumexp(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::logsumexp_formula>(ctx, "logsumexp", "rows", matrix_view{x},
                                                       out);
}

/// The same for a whole range.
template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> logsumexp(const Context& ctx, X&& x) {
  return detail::statistic_of<detail::logsumexp_formula>(ctx, "logsumexp", x);
}

template <indexed_range X>
[[nodiscard]] element_t<X> logsumexp(X&& x) {
  return samebits::logsumexp(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void logsumexp_into(const Context& ctx, X&& x, Out&& out) {
  detail::write_statistic<detail::logsumexp_formula>(ctx, "logsumexp_into", x, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
