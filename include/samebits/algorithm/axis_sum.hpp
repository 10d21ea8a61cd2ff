// Sums of rows, columns and axes, and products over axes.
//
// `out` is not narrower than `x`. Over axes, integers and bool go to an integer `out`, a missing or
// repeated axis is an error, and a range of one element serves where all axes are reduced.
// `fast_atomic` takes the tree, and a reduction of your own is used for each line as `sum` would
// use it.
//
// Scratch memory, also for `segment_sum`: on the host, up to 128 KiB for each thread where lines
// lie side by side, and on the GPU at most 200 KiB. If `out` is no array of plain numbers, the
// results are first held in one. Under `exact`, heavy cancellation or a value that is not finite
// has a line added again in a wide integer. On the GPU one block does that, so for a single huge
// line `sum` is quicker.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/arguments.hpp>
#include <samebits/detail/ops/axes/sum.hpp>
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

template <pinned_operator Op, class Context, class X, class Out>
void fold_over(const Context& ctx, const char* call, X& x, const axis_numbers& axes, Out& out) {
  using value = axis_value_t<Out>;
  using reduction = typename Context::reduction_type;
  using policy = std::conditional_t<real<value>, group_policy_t<reduction, value>, fixed_tree>;
  static_assert(allowed_arithmetic<X, Out>() && allowed_operator<reduction, Op>());
  const executor_for<Context> on{ctx.schedule(), call};
  fold_axes<policy, Op, axis_element_t<Out>>(
      on,
      checked_job<value>(on, x, axes, out, real<value> ? walk_order::indices : walk_order::memory));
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

/// `shape` without the `axes`, or with them as 1 if `keep`. A negative axis counts from the end.
[[nodiscard]] inline per_axis<> reduced_shape(const per_axis<>& shape,
                                              const per_axis<std::ptrdiff_t>& axes,
                                              bool keep = false) {
  return detail::shape_without(shape, detail::checked_axes("reduced_shape", axes, shape.size()),
                               keep);
}

/// Sums `x` over the `axes`. `out` has either `reduced_shape`, and is apart from `x`. The
/// arithmetic is done in out's element type, or in `float` for 16 bits. On the GPU the call does
/// not wait.
///
/// Bits:        those of `sum` of the elements, in row-major order of their indices.
/// Same across: strides, the order of `axes`, other results, schedule, instruction set and device.
/// Edges:       no elements give +0. Without axes, each element is its own sum. Integers wrap.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_sum(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::fold_over<plus>(ctx, "axis_sum", x, axes, out);
}

/// As `axis_sum`, with the bits of `reduce` under `multiplies`. No elements give 1.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_product(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::fold_over<multiplies>(ctx, "axis_product", x, axes, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
