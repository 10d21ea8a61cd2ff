#pragma once

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/lines/job.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `axis` is what the caller knows the rows of `x` as.
template <any_context Context, class T, writable_range Out>
void sum_each_row(const Context& ctx, const char* call, const char* axis,
                  const matrix_view<const T>& x, Out& out) {
  static_assert(allowed_widening<T, element_t<Out>>());
  const executor_for<Context> on{ctx.schedule(), call};
  on.check_reachable(x, "x");
  const range_view first_element{x.data(), x.empty() ? 0 : 1};
  const auto terms = terms_of<working_t<element_t<Out>>>(own_view(first_element));
  const auto to = on.view(out, "out");
  if (to.size() != x.rows()) {
    fail(call, "x has ", x.rows(), " ", axis, " but out has ", to.size(), " elements");
  }
  check_apart(call, "out", to, "x", x);
  run_line_folds<typename Context::reduction_type>(on, terms, rows_of(x), to);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// out[i] = the sum of row i of `x`. The arithmetic is done in out's element type, or in `float`
/// for 16 bits. `out` is apart from `x`. On the GPU the call does not wait.
///
/// Bits:        those of `sum` over that row alone.
/// Same across: strides, the other rows and their number, schedule, instruction set and device.
/// Edges:       a row without elements gives +0.
template <any_context Context, any_matrix X, writable_range Out>
void row_sums(const Context& ctx, X&& x, Out&& out) {
  detail::sum_each_row(ctx, "row_sums", "rows", detail::read_only(matrix_view{x}), out);
}

/// out[j] = the sum of column j of `x`: the `row_sums` of `x.transposed()`.
template <any_context Context, any_matrix X, writable_range Out>
void column_sums(const Context& ctx, X&& x, Out&& out) {
  detail::sum_each_row(ctx, "column_sums", "columns",
                       detail::read_only(matrix_view{x}.transposed()), out);
}

}  // namespace samebits::inline SAMEBITS_ABI
