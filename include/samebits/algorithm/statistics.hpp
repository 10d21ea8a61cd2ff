// The mean, variance and Euclidean norm of a range, or of each row or column of a matrix.
//
// Below, S is the context's sum, n is the count rounded to the element type, and every other
// operation rounds once. A row or column has the bits that it would have as a range of its own.
// The forms with an `out` do not wait on the GPU.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Bits:  S(x) / n. Where that sum overflows, x is first scaled by a power of two.
/// Edges: an empty range gives NaN.
template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> mean(const Context& ctx, X&& x) {
  return detail::statistic_of<detail::mean_formula>(ctx, "mean", x);
}

template <indexed_range X>
[[nodiscard]] element_t<X> mean(X&& x) {
  return samebits::mean(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void mean_into(const Context& ctx, X&& x, Out&& out) {
  detail::write_statistic<detail::mean_formula>(ctx, "mean_into", x, out);
}

template <any_context Context, any_matrix X, writable_range Out>
void row_means(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::mean_formula>(ctx, "row_means", "rows", matrix_view{x}, out);
}

template <any_context Context, any_matrix X, writable_range Out>
void column_means(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::mean_formula>(ctx, "column_means", "columns",
                                                  matrix_view{x}.transposed(), out);
}

/// `correction` is NumPy's `ddof`: 0 for a population, and 1 for a sample.
///
/// Bits:  S(d * d) / (n - correction), with d = x - mean(x). Where that sum overflows, or x is
///        so nearly constant that the mean's rounding would show, more careful passes follow.
/// Edges: the divisor is at least 0, so too few elements give NaN or infinity.
template <any_context Context, indexed_range X, integer Correction = int>
[[nodiscard]] element_t<X> variance(const Context& ctx, X&& x, Correction correction = 0) {
  return detail::statistic_of<detail::variance_formula>(
      ctx, "variance", x, detail::checked_size("variance", "the correction", correction));
}

template <indexed_range X, integer Correction = int>
[[nodiscard]] element_t<X> variance(X&& x, Correction correction = 0) {
  return samebits::variance(context<>{}, x, correction);
}

template <any_context Context, indexed_range X, writable_range Out, integer Correction = int>
void variance_into(const Context& ctx, X&& x, Out&& out, Correction correction = 0) {
  detail::write_statistic<detail::variance_formula>(
      ctx, "variance_into", x, out,
      detail::checked_size("variance_into", "the correction", correction));
}

template <any_context Context, any_matrix X, writable_range Out, integer Correction = int>
void row_variances(const Context& ctx, X&& x, Out&& out, Correction correction = 0) {
  detail::statistic_of_each<detail::variance_formula>(
      ctx, "row_variances", "rows", matrix_view{x}, out,
      detail::checked_size("row_variances", "the correction", correction));
}

template <any_context Context, any_matrix X, writable_range Out, integer Correction = int>
void column_variances(const Context& ctx, X&& x, Out&& out, Correction correction = 0) {
  detail::statistic_of_each<detail::variance_formula>(
      ctx, "column_variances", "columns", matrix_view{x}.transposed(), out,
      detail::checked_size("column_variances", "the correction", correction));
}

/// Bits:  sqrt(S(x * x)). Where that sum overflows or is tiny, x is first scaled by a fixed power
///        of two, so that only the result can overflow or underflow.
/// Edges: an empty range gives +0.
template <any_context Context, indexed_range X>
[[nodiscard]] element_t<X> norm(const Context& ctx, X&& x) {
  return detail::statistic_of<detail::norm_formula>(ctx, "norm", x);
}

template <indexed_range X>
[[nodiscard]] element_t<X> norm(X&& x) {
  return samebits::norm(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void norm_into(const Context& ctx, X&& x, Out&& out) {
  detail::write_statistic<detail::norm_formula>(ctx, "norm_into", x, out);
}

template <any_context Context, any_matrix X, writable_range Out>
void row_norms(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::norm_formula>(ctx, "row_norms", "rows", matrix_view{x}, out);
}

template <any_context Context, any_matrix X, writable_range Out>
void column_norms(const Context& ctx, X&& x, Out&& out) {
  detail::statistic_of_each<detail::norm_formula>(ctx, "column_norms", "columns",
                                                  matrix_view{x}.transposed(), out);
}

}  // namespace samebits::inline SAMEBITS_ABI
