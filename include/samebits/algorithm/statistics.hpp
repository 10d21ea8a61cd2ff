// The mean, variance and Euclidean norm of a range, of each row or column, or over axes.
//
// Below, S is the context's sum, n is the count rounded to the element type, and every other
// operation rounds once. A row or column has the bits that it would have as a range of its own.
// The forms with an `out` do not wait on the GPU.
//
// Elements are of one precision. The means also take 16-bit floats and integers in memory, but at
// most 2^32 integers of 64 bits. An `out` with an element for each row is contiguous, and apart
// from `x`. A negative correction is an error, and a constant row has a variance of +0. Under
// `fast_atomic`, only a whole range is summed in order of arrival. A huge, tiny or nearly constant
// row takes up to three more passes; none does that stays in range with a deviation above a
// thousandth of its mean.
//
// Scratch memory, also for the softmaxes and the norms of rows: on the host, that of `sum` or
// `row_sums`, and a copy for work in place under a reduction of your own. 16-bit rows, and tensors
// whose rows are no matrix, are copied as floats: on the host a row over 32 KiB for each thread,
// and on the GPU half the rows. On the GPU a whole range takes that of `sum` and 6 elements. Rows
// that one kernel holds take none: up to 4,096 elements, or 512 floats or 1,024 doubles where rows
// lie side by side, and never under `exact`. Other rows take 5 elements each and what `row_sums`
// needs, and are read once for each pass.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/axes/arguments.hpp>
#include <samebits/detail/ops/axes/integer_mean.hpp>
#include <samebits/detail/ops/axes/statistics.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>

namespace samebits {

enum class norm_order : std::uint8_t {
  one,       ///< the sum of the magnitudes
  two,       ///< Euclidean
  infinity,  ///< the greatest magnitude
};

}  // namespace samebits

namespace samebits::SAMEBITS_DETAIL {

template <class X, class Out>
consteval bool allowed_over_axes() noexcept {
  static_assert(stored_real<axis_element_t<X>>,
                "samebits: this call takes float, double, half, bfloat16 or strict<T>");
  return allowed_arithmetic<X, Out>();
}

template <class Formula, class Context, class X, class Out>
void statistic_over(const executor_for<Context>& on, X& x, const axis_numbers& axes, Out& out,
                    std::size_t correction = 0) {
  if constexpr (integer<axis_element_t<X>> && std::same_as<Formula, mean_formula>) {
    static_assert(real<axis_element_t<Out>>,
                  "samebits: the mean of integers needs an out of float or double");
    integer_axis_means(on, checked_job<axis_integer>(on, x, axes, out, walk_order::memory));
  } else {
    static_assert(allowed_over_axes<X, Out>());
    using value = axis_value_t<Out>;
    const auto job = checked_job<value>(on, x, axes, out);
    if (job.kept.size() == 0) return;
    run_axis_formula<row_policy<Context>, Formula>(
        on, job, constants_for<value>(job.reduced.size(), correction));
  }
}

template <class Context, class X, class Out>
void norm_of_magnitudes(const executor_for<Context>& on, X& x, const axis_numbers& axes, Out& out,
                        norm_order order) {
  const bool sums = order == norm_order::one;
  if (!sums && order != norm_order::infinity) {
    fail(on.call(), "the order is ", static_cast<int>(order), ", which is no norm_order");
  }
  auto job = checked_job<axis_value_t<Out>>(on, x, axes, out,
                                            sums ? walk_order::indices : walk_order::memory);
  job.terms.form = axis_form::absolute;
  if (sums) {
    fold_axes<row_policy<Context>, plus, axis_element_t<Out>>(on, job);
  } else {
    greatest_terms(on, job, 0);
  }
}

/// Whether a mean of these elements is taken as one over axes, which converts them.
template <class T>
concept converted_for_mean = integer<T> || real16<T>;

template <class T>
using mean_t = std::conditional_t<integer<T>, double, std::conditional_t<real16<T>, float, T>>;

template <class Context, class X, class Out>
void converted_means(const executor_for<Context>& on, X& x, std::ptrdiff_t axis, Out& out) {
  static_assert(any_tensor<X> && any_tensor<Out>,
                "samebits: the mean of 16-bit floats or integers needs ranges that lie in memory");
  statistic_over<mean_formula, Context>(on, x, {axis}, out);
}

template <class Context, class X, class Result = mean_t<element_t<X>>>
Result mean_of_range(const executor_for<Context>& on, X& x) {
  return computed_value<Result>(on, [&](Result* slot) {
    const range_view result{slot, 1};
    converted_means<Context>(on, x, 0, result);
  });
}

template <class Context, class T, class Out>
void mean_of_each(const Context& ctx, const char* call, const char* axis, const matrix_view<T>& x,
                  Out& out) {
  if constexpr (converted_for_mean<std::remove_const_t<T>>) {
    const executor_for<Context> on{ctx.schedule(), call};
    if (const std::size_t size = on.view(out, "out").size(); size != x.rows()) {
      fail(call, "x has ", x.rows(), " ", axis, " but out has ", size, " elements");
    }
    converted_means<Context>(on, x, 1, out);
  } else {
    statistic_of_each<mean_formula>(ctx, call, axis, x, out);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// 16-bit floats give a `float`, and integers a `double`.
///
/// Bits:  S(x) / n. Where that sum overflows, x is first scaled by a power of two. For integers,
///        the real mean, rounded once to `double`.
/// Edges: an empty range gives NaN.
template <any_context Context, indexed_range X>
[[nodiscard]] detail::mean_t<element_t<X>> mean(const Context& ctx, X&& x) {
  if constexpr (detail::converted_for_mean<element_t<X>>) {
    const detail::executor_for<Context> on{ctx.schedule(), "mean"};
    return detail::mean_of_range<Context>(on, x);
  } else {
    return detail::statistic_of<detail::mean_formula>(ctx, "mean", x);
  }
}

template <indexed_range X>
[[nodiscard]] detail::mean_t<element_t<X>> mean(X&& x) {
  return samebits::mean(context<>{}, x);
}

template <any_context Context, indexed_range X, writable_range Out>
void mean_into(const Context& ctx, X&& x, Out&& out) {
  if constexpr (detail::converted_for_mean<element_t<X>>) {
    detail::converted_means<Context>({ctx.schedule(), "mean_into"}, x, 0, out);
  } else {
    detail::write_statistic<detail::mean_formula>(ctx, "mean_into", x, out);
  }
}

template <any_context Context, any_matrix X, writable_range Out>
void row_means(const Context& ctx, X&& x, Out&& out) {
  detail::mean_of_each(ctx, "row_means", "rows", matrix_view{x}, out);
}

template <any_context Context, any_matrix X, writable_range Out>
void column_means(const Context& ctx, X&& x, Out&& out) {
  detail::mean_of_each(ctx, "column_means", "columns", matrix_view{x}.transposed(), out);
}

/// The `mean` over the `axes`. `out`, the order of the elements and the arithmetic are as for
/// `axis_sum`.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_mean(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::statistic_over<detail::mean_formula, Context>({ctx.schedule(), "axis_mean"}, x, axes,
                                                        out);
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

template <any_context Context, any_tensor X, any_tensor Out, integer Correction = int>
void axis_variance(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out,
                   Correction correction = 0) {
  detail::statistic_over<detail::variance_formula, Context>(
      {ctx.schedule(), "axis_variance"}, x, axes, out,
      detail::checked_size("axis_variance", "the correction", correction));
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

/// Bits:  those of `norm`, of S(|x|), or of max(|x|).
/// Edges: no elements give +0.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_norm(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out,
               norm_order order = norm_order::two) {
  const detail::executor_for<Context> on{ctx.schedule(), "axis_norm"};
  if (order == norm_order::two) {
    detail::statistic_over<detail::norm_formula, Context>(on, x, axes, out);
  } else {
    detail::norm_of_magnitudes<Context>(on, x, axes, out, order);
  }
}

/// The `logsumexp` over the `axes`. No elements give -infinity.
template <any_context Context, any_tensor X, any_tensor Out>
void axis_logsumexp(const Context& ctx, X&& x, const per_axis<std::ptrdiff_t>& axes, Out&& out) {
  detail::statistic_over<detail::logsumexp_formula, Context>({ctx.schedule(), "axis_logsumexp"}, x,
                                                             axes, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
