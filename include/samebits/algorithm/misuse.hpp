// Overloads that only explain. Without them, data of the wrong kind would get the compiler's list
// of candidates and constraints. A call that fits any real overload never comes here.
#pragma once

#include <iterator>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/prim/foreign.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Reached only by a conversion, which ranks below the real overloads' references.
struct some_context {
  template <any_context Context>
  some_context(const Context& /*ctx*/) noexcept {}
};

/// Stands for any result, so that one error is all.
struct no_result {
  template <class T>
  operator T() const;
};

template <class T>
concept lone_iterator = !std::is_array_v<T> && !eigen_dense<T> && !indexed_range<T> &&
                        !std::is_function_v<std::remove_pointer_t<T>> && requires(T it) {
                          *it;
                          ++it;
                        };

template <class T>
concept serial_range =
    !indexed_range<T> && !eigen_dense<T> && requires(T& range) { std::begin(range); };

template <class T>
concept unusable_mdspan = any_mdspan<T> && !indexed_range<T> && !any_matrix<T>;

template <class T>
concept matrix_only = !indexed_range<T> && (any_matrix<T> || eigen_dense<T>);

template <class T>
concept misfit = lone_iterator<T> || serial_range<T> || unusable_mdspan<T> || is_tensor_view<T>;

template <class T>
concept misfit_for_range = misfit<T> || matrix_only<T>;

template <class T>
concept misfit_for_matrix = misfit<T> || (eigen_dense<T> && !eigen_stored<T>);

template <class T>
concept misfit_for_tensor = misfit_for_matrix<T> && !is_tensor_view<T> && !any_mdspan<T>;

template <class... Arguments>
inline constexpr bool no_iterator = !(lone_iterator<Arguments> || ...);
template <class... Arguments>
inline constexpr bool no_serial_range = !(serial_range<Arguments> || ...);
template <class... Arguments>
inline constexpr bool no_unusable_mdspan = !(unusable_mdspan<Arguments> || ...);
template <class... Arguments>
inline constexpr bool no_tensor = !(is_tensor_view<Arguments> || ...);
template <class... Arguments>
inline constexpr bool no_matrix = !(matrix_only<Arguments> || ...);
template <class... Arguments>
inline constexpr bool no_expression =
    !((eigen_dense<Arguments> && !eigen_stored<Arguments>) || ...);

enum class takes : unsigned char { ranges, matrices, tensors };

template <takes Most, class... Arguments>
consteval bool explained() noexcept {
  static_assert(no_iterator<Arguments...>,
                "samebits: a pointer or iterator has no size; pass samebits::range_view{first, "
                "last}, range_view{first, count} or matrix_view{pointer, rows, columns}");
  static_assert(no_serial_range<Arguments...>,
                "samebits: a range needs a size and random access, which a list, a set or a "
                "filtered view lacks; copy its elements to a std::vector");
  static_assert(Most == takes::tensors || no_unusable_mdspan<Arguments...>,
                "samebits: an mdspan needs rank 1 or 2, a strided layout and a plain accessor; "
                "pass a slice of it, or samebits::range_view{x.data_handle(), x.size()}");
  static_assert(Most == takes::tensors || no_tensor<Arguments...>,
                "samebits: this call takes no tensor_view, or not beside other arrays; pass "
                "x.as_matrix() or a range, or give transform a tensor_view for each array");
  static_assert(Most != takes::ranges || no_matrix<Arguments...>,
                "samebits: this call takes a range, and a matrix has no one order; pass "
                "samebits::range_view{pointer, count}, or Eigen's x.reshaped()");
  static_assert(Most == takes::ranges || no_expression<Arguments...>,
                "samebits: a matrix must be in memory, and this is an Eigen expression; pass "
                "x.eval()");
  return true;
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

#define SAMEBITS_EXPLAIN(name, misfit, most)                                                \
  template <class... Arguments>                                                             \
    requires(detail::misfit<Arguments> || ...)                                              \
  detail::no_result name(detail::some_context /*ctx*/, const Arguments&... /*arguments*/) { \
    static_assert(detail::explained<detail::most, Arguments...>());                         \
    return {};                                                                              \
  }
#define SAMEBITS_TAKES_RANGES(name) SAMEBITS_EXPLAIN(name, misfit_for_range, takes::ranges)
#define SAMEBITS_TAKES_MATRICES(name) SAMEBITS_EXPLAIN(name, misfit_for_matrix, takes::matrices)
#define SAMEBITS_TAKES_TENSORS(name) SAMEBITS_EXPLAIN(name, misfit_for_tensor, takes::tensors)

SAMEBITS_TAKES_RANGES(accumulate)
SAMEBITS_TAKES_RANGES(adam_step)
SAMEBITS_TAKES_RANGES(argmax)
SAMEBITS_TAKES_RANGES(argmax_into)
SAMEBITS_TAKES_RANGES(argmin)
SAMEBITS_TAKES_RANGES(argmin_into)
SAMEBITS_TAKES_RANGES(clip_joint_norm)
SAMEBITS_TAKES_RANGES(digest)
SAMEBITS_TAKES_RANGES(dot)
SAMEBITS_TAKES_RANGES(dot_into)
SAMEBITS_TAKES_RANGES(dotc)
SAMEBITS_TAKES_RANGES(dotc_into)
SAMEBITS_TAKES_RANGES(dropout)
SAMEBITS_TAKES_RANGES(exclusive_scan)
SAMEBITS_TAKES_RANGES(generate)
SAMEBITS_TAKES_RANGES(gru_cell)
SAMEBITS_TAKES_RANGES(gru_cell_gradient)
SAMEBITS_TAKES_RANGES(histogram)
SAMEBITS_TAKES_RANGES(inclusive_scan)
SAMEBITS_TAKES_RANGES(joint_norm_into)
SAMEBITS_TAKES_RANGES(logsumexp_into)
SAMEBITS_TAKES_RANGES(lstm_cell)
SAMEBITS_TAKES_RANGES(lstm_cell_gradient)
SAMEBITS_TAKES_RANGES(max)
SAMEBITS_TAKES_RANGES(max_into)
SAMEBITS_TAKES_RANGES(mean)
SAMEBITS_TAKES_RANGES(mean_into)
SAMEBITS_TAKES_RANGES(mean_square_into)
SAMEBITS_TAKES_RANGES(min)
SAMEBITS_TAKES_RANGES(min_into)
SAMEBITS_TAKES_RANGES(norm)
SAMEBITS_TAKES_RANGES(norm_into)
SAMEBITS_TAKES_RANGES(reduce)
SAMEBITS_TAKES_RANGES(reduce_into)
SAMEBITS_TAKES_RANGES(segment_sum)
SAMEBITS_TAKES_RANGES(sgd_step)
SAMEBITS_TAKES_RANGES(shuffle)
SAMEBITS_TAKES_RANGES(sum)
SAMEBITS_TAKES_RANGES(sum_into)
SAMEBITS_TAKES_RANGES(sums_into)
SAMEBITS_TAKES_RANGES(transform)
SAMEBITS_TAKES_RANGES(transform_reduce)
SAMEBITS_TAKES_RANGES(transform_reduce_into)
SAMEBITS_TAKES_RANGES(variance)
SAMEBITS_TAKES_RANGES(variance_into)

SAMEBITS_TAKES_MATRICES(bias_gradient)
SAMEBITS_TAKES_MATRICES(column_means)
SAMEBITS_TAKES_MATRICES(column_norms)
SAMEBITS_TAKES_MATRICES(column_sums)
SAMEBITS_TAKES_MATRICES(column_variances)
SAMEBITS_TAKES_MATRICES(cross_entropy_into)
SAMEBITS_TAKES_MATRICES(entropy)
SAMEBITS_TAKES_MATRICES(entropy_gradient)
SAMEBITS_TAKES_MATRICES(gather)
SAMEBITS_TAKES_MATRICES(gather_columns)
SAMEBITS_TAKES_MATRICES(logsumexp)
SAMEBITS_TAKES_MATRICES(matmul)
SAMEBITS_TAKES_MATRICES(row_means)
SAMEBITS_TAKES_MATRICES(row_norms)
SAMEBITS_TAKES_MATRICES(row_sums)
SAMEBITS_TAKES_MATRICES(row_variances)
SAMEBITS_TAKES_MATRICES(scatter)
SAMEBITS_TAKES_MATRICES(scatter_add)

SAMEBITS_TAKES_TENSORS(abs)
SAMEBITS_TAKES_TENSORS(acos)
SAMEBITS_TAKES_TENSORS(acosh)
SAMEBITS_TAKES_TENSORS(adaptive_average_pool)
SAMEBITS_TAKES_TENSORS(adaptive_average_pool_gradient)
SAMEBITS_TAKES_TENSORS(adaptive_max_pool)
SAMEBITS_TAKES_TENSORS(adaptive_max_pool_gradient)
SAMEBITS_TAKES_TENSORS(add)
SAMEBITS_TAKES_TENSORS(argsort)
SAMEBITS_TAKES_TENSORS(asin)
SAMEBITS_TAKES_TENSORS(asinh)
SAMEBITS_TAKES_TENSORS(atan)
SAMEBITS_TAKES_TENSORS(atan2)
SAMEBITS_TAKES_TENSORS(atanh)
SAMEBITS_TAKES_TENSORS(attention)
SAMEBITS_TAKES_TENSORS(attention_gradient)
SAMEBITS_TAKES_TENSORS(average_pool)
SAMEBITS_TAKES_TENSORS(average_pool_gradient)
SAMEBITS_TAKES_TENSORS(axis_argmax)
SAMEBITS_TAKES_TENSORS(axis_argmin)
SAMEBITS_TAKES_TENSORS(axis_exclusive_scan)
SAMEBITS_TAKES_TENSORS(axis_inclusive_scan)
SAMEBITS_TAKES_TENSORS(axis_logsumexp)
SAMEBITS_TAKES_TENSORS(axis_max)
SAMEBITS_TAKES_TENSORS(axis_mean)
SAMEBITS_TAKES_TENSORS(axis_min)
SAMEBITS_TAKES_TENSORS(axis_norm)
SAMEBITS_TAKES_TENSORS(axis_product)
SAMEBITS_TAKES_TENSORS(axis_sum)
SAMEBITS_TAKES_TENSORS(axis_variance)
SAMEBITS_TAKES_TENSORS(batch_norm)
SAMEBITS_TAKES_TENSORS(batch_norm_gradient)
SAMEBITS_TAKES_TENSORS(binary_cross_entropy)
SAMEBITS_TAKES_TENSORS(binary_cross_entropy_gradient)
SAMEBITS_TAKES_TENSORS(binary_cross_entropy_with_logits)
SAMEBITS_TAKES_TENSORS(binary_cross_entropy_with_logits_gradient)
SAMEBITS_TAKES_TENSORS(cbrt)
SAMEBITS_TAKES_TENSORS(ceil)
SAMEBITS_TAKES_TENSORS(cholesky)
SAMEBITS_TAKES_TENSORS(clamp)
SAMEBITS_TAKES_TENSORS(convolution)
SAMEBITS_TAKES_TENSORS(convolution_bias_gradient)
SAMEBITS_TAKES_TENSORS(convolution_input_gradient)
SAMEBITS_TAKES_TENSORS(convolution_weight_gradient)
SAMEBITS_TAKES_TENSORS(copy)
SAMEBITS_TAKES_TENSORS(cos)
SAMEBITS_TAKES_TENSORS(cosh)
SAMEBITS_TAKES_TENSORS(cospi)
SAMEBITS_TAKES_TENSORS(cross_entropy)
SAMEBITS_TAKES_TENSORS(cross_entropy_gradient)
SAMEBITS_TAKES_TENSORS(dirichlet)
SAMEBITS_TAKES_TENSORS(divide)
SAMEBITS_TAKES_TENSORS(erf)
SAMEBITS_TAKES_TENSORS(erfc)
SAMEBITS_TAKES_TENSORS(exp)
SAMEBITS_TAKES_TENSORS(exp2)
SAMEBITS_TAKES_TENSORS(expm1)
SAMEBITS_TAKES_TENSORS(floor)
SAMEBITS_TAKES_TENSORS(fmod)
SAMEBITS_TAKES_TENSORS(gated_silu)
SAMEBITS_TAKES_TENSORS(gelu)
SAMEBITS_TAKES_TENSORS(gelu_gradient)
SAMEBITS_TAKES_TENSORS(gelu_tanh)
SAMEBITS_TAKES_TENSORS(gelu_tanh_gradient)
SAMEBITS_TAKES_TENSORS(grid_sample)
SAMEBITS_TAKES_TENSORS(grid_sample_gradient)
SAMEBITS_TAKES_TENSORS(grid_sample_grid_gradient)
SAMEBITS_TAKES_TENSORS(grid_sample_input_gradient)
SAMEBITS_TAKES_TENSORS(group_norm)
SAMEBITS_TAKES_TENSORS(group_norm_gradient)
SAMEBITS_TAKES_TENSORS(hypot)
SAMEBITS_TAKES_TENSORS(is_equal)
SAMEBITS_TAKES_TENSORS(is_greater)
SAMEBITS_TAKES_TENSORS(is_greater_equal)
SAMEBITS_TAKES_TENSORS(is_less)
SAMEBITS_TAKES_TENSORS(is_less_equal)
SAMEBITS_TAKES_TENSORS(is_not_equal)
SAMEBITS_TAKES_TENSORS(layer_norm)
SAMEBITS_TAKES_TENSORS(layer_norm_gradient)
SAMEBITS_TAKES_TENSORS(leaky_relu)
SAMEBITS_TAKES_TENSORS(leaky_relu_gradient)
SAMEBITS_TAKES_TENSORS(lerp)
SAMEBITS_TAKES_TENSORS(log)
SAMEBITS_TAKES_TENSORS(log10)
SAMEBITS_TAKES_TENSORS(log1p)
SAMEBITS_TAKES_TENSORS(log2)
SAMEBITS_TAKES_TENSORS(log_softmax)
SAMEBITS_TAKES_TENSORS(log_softmax_gradient)
SAMEBITS_TAKES_TENSORS(max_pool)
SAMEBITS_TAKES_TENSORS(max_pool_gradient)
SAMEBITS_TAKES_TENSORS(maximum_of)
SAMEBITS_TAKES_TENSORS(minimum_of)
SAMEBITS_TAKES_TENSORS(modulo)
SAMEBITS_TAKES_TENSORS(multiply)
SAMEBITS_TAKES_TENSORS(multiply_add)
SAMEBITS_TAKES_TENSORS(negative)
SAMEBITS_TAKES_TENSORS(nll_loss)
SAMEBITS_TAKES_TENSORS(nll_loss_gradient)
SAMEBITS_TAKES_TENSORS(orthogonal)
SAMEBITS_TAKES_TENSORS(pad)
SAMEBITS_TAKES_TENSORS(pad_gradient)
SAMEBITS_TAKES_TENSORS(pow)
SAMEBITS_TAKES_TENSORS(qr)
SAMEBITS_TAKES_TENSORS(relu)
SAMEBITS_TAKES_TENSORS(relu_gradient)
SAMEBITS_TAKES_TENSORS(resample)
SAMEBITS_TAKES_TENSORS(resample_gradient)
SAMEBITS_TAKES_TENSORS(rms_norm)
SAMEBITS_TAKES_TENSORS(rms_norm_gradient)
SAMEBITS_TAKES_TENSORS(rotary)
SAMEBITS_TAKES_TENSORS(rotary_gradient)
SAMEBITS_TAKES_TENSORS(rotary_table)
SAMEBITS_TAKES_TENSORS(round)
SAMEBITS_TAKES_TENSORS(round_even)
SAMEBITS_TAKES_TENSORS(rsqrt)
SAMEBITS_TAKES_TENSORS(sample_tokens)
SAMEBITS_TAKES_TENSORS(sigmoid)
SAMEBITS_TAKES_TENSORS(sigmoid_gradient)
SAMEBITS_TAKES_TENSORS(sign)
SAMEBITS_TAKES_TENSORS(silu)
SAMEBITS_TAKES_TENSORS(silu_gradient)
SAMEBITS_TAKES_TENSORS(sin)
SAMEBITS_TAKES_TENSORS(sinh)
SAMEBITS_TAKES_TENSORS(sinpi)
SAMEBITS_TAKES_TENSORS(softmax)
SAMEBITS_TAKES_TENSORS(softmax_gradient)
SAMEBITS_TAKES_TENSORS(sort)
SAMEBITS_TAKES_TENSORS(sqrt)
SAMEBITS_TAKES_TENSORS(sqrt_gradient)
SAMEBITS_TAKES_TENSORS(subtract)
SAMEBITS_TAKES_TENSORS(tan)
SAMEBITS_TAKES_TENSORS(tanh)
SAMEBITS_TAKES_TENSORS(tanh_gradient)
SAMEBITS_TAKES_TENSORS(top_k)
SAMEBITS_TAKES_TENSORS(transposed_convolution)
SAMEBITS_TAKES_TENSORS(triangular_solve)
SAMEBITS_TAKES_TENSORS(trunc)
SAMEBITS_TAKES_TENSORS(where)

// The same without a context.
#define SAMEBITS_EXPLAIN_FIRST(name)                                        \
  template <detail::misfit_for_range First, class... Rest>                  \
  detail::no_result name(const First& /*first*/, const Rest&... /*rest*/) { \
    static_assert(detail::explained<detail::takes::ranges, First>());       \
    return {};                                                              \
  }

SAMEBITS_EXPLAIN_FIRST(digest)
SAMEBITS_EXPLAIN_FIRST(dot)
SAMEBITS_EXPLAIN_FIRST(dotc)
SAMEBITS_EXPLAIN_FIRST(sum)

#undef SAMEBITS_EXPLAIN_FIRST
#undef SAMEBITS_TAKES_TENSORS
#undef SAMEBITS_TAKES_MATRICES
#undef SAMEBITS_TAKES_RANGES
#undef SAMEBITS_EXPLAIN

}  // namespace samebits::inline SAMEBITS_ABI
