// layer_norm and rms_norm of each row, and their gradients. A tensor's rows are its last axis.
//
// `out` has the shape of `x`, and is the same elements or apart. `weight` and `bias` have an
// element for each column. All hold double, or any mixture of float, half and bfloat16, which are
// combined as float. Every operation rounds once, and none is fused. A row's bits do not depend on
// strides, or on the other rows and their number. On the GPU the calls do not wait.
//
// Reshape a tensor to normalise several axes. `weight` and `bias` are contiguous, unless they are a
// `tensor_view`. Epsilon is finite and not negative. A constant row gives 0 before the bias, or NaN
// if epsilon is 0.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/algorithm/normalization_options.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/job.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class X>
constexpr double rms_norm_epsilon() noexcept {
  if constexpr (indexed_range<X>) {
    return sizeof(element_t<X>) == 8 ? gap_after_one<double> : gap_after_one<float>;
  } else {
    return gap_after_one<tensor_value_t<X>>;
  }
}

template <class Formula>
inline constexpr norm_kind kind_of_norm =
    std::same_as<Formula, rms_norm_formula> ? norm_kind::rms : norm_kind::layer;

template <class Formula, real T>
double epsilon_in(const normalization_options& options) noexcept {
  return options.epsilon.value_or(kind_of_norm<Formula> == norm_kind::rms ? gap_after_one<T>
                                                                          : usual_epsilon);
}

template <class Formula, class Context, class X, class Out>
void normalize_tensor(const Context& ctx, const char* name, X& x, Out& out,
                      const normalization_options& options) {
  static_assert(allowed_norm<Context, X, Out>());
  using T = tensor_value_t<X>;
  norm_call call{
      kind_of_norm<Formula>, to_read(x), {}, to_write(out), epsilon_in<Formula, T>(options)};
  add_options(call, name, options);
  map_last_axis<Formula, Context, T>({ctx.schedule(), name}, call);
}

template <class Formula, class Context, class X, class DOut>
void differentiate_rows(const Context& ctx, const char* name, X& x, DOut& dy,
                        const normalization_gradients& gradients,
                        const normalization_options& options) {
  static_assert(allowed_norm<Context, X, DOut>());
  using T = tensor_value_t<X>;
  const executor_for<Context> on{ctx.schedule(), name};
  norm_call call{
      kind_of_norm<Formula>, to_read(x), to_read(dy), {}, epsilon_in<Formula, T>(options)};
  add_options(call, name, options);
  add_gradients(call, name, gradients);
  run_norm(on, checked_request<T>(on, call));
}

template <class Executor, real T, class Range>
const T* column_parameters(const Executor& on, const row_job<T>& job, Range& range,
                           const char* name) {
  static_assert(!is_strided<begin_t<Range>>,
                "samebits: weight and bias must be contiguous; copy a strided one first");
  const auto values = read_only(matrix_of(on, range, name));
  static_assert(std::same_as<decltype(values.data()), const T*>,
                "samebits: weight and bias must have the element type of x");
  if (values.size() != job.x.columns()) {
    fail(on.call(), "x has ", job.x.columns(), " columns but ", name, " has ", values.size(),
         " elements");
  }
  check_apart(on.call(), "out", job.out, name, values);
  return values.data();
}

/// `parameters` is nothing, a weight, or a weight and a bias.
template <class Formula, class Context, class X, class Out, class... Parameters>
  requires beyond_matrices<X, Out, Parameters...>
void normalize(const Context& ctx, const char* call, X& x, Out& out, double epsilon,
               Parameters&... parameters) {
  normalization_options options{parameters...};
  options.epsilon = epsilon;
  normalize_tensor<Formula>(ctx, call, x, out, options);
}

template <class Formula, class Context, class X, class Out, class... Parameters>
void normalize(const Context& ctx, const char* call, X& x, Out& out, double epsilon,
               Parameters&... parameters) {
  const executor_for<Context> on{ctx.schedule(), call};
  auto job = mapping_job(on, x, out, epsilon);
  check_epsilon(call, epsilon, job.constants.epsilon);
  [[maybe_unused]] bool is_weight = true;
  (((is_weight ? job.weight : job.bias) =
        column_parameters(on, job, parameters, is_weight ? "weight" : "bias"),
    is_weight = false),
   ...);
  run_row_job<Formula, Context>(on, job);
}

template <class Vector>
concept column_vector = indexed_range<Vector> || is_tensor_view<std::remove_cvref_t<Vector>>;

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Bits:  ((x - mean) * r) * weight + bias, with r = 1 / sqrt(variance + epsilon). A row that is
///        huge, tiny or nearly constant gets more careful passes: see docs/specification.md.
template <any_context Context, detail::rows_or_tensor X, detail::column_vector Weight,
          detail::column_vector Bias, detail::rows_or_tensor Out>
void layer_norm(const Context& ctx, X&& x, Weight&& weight, Bias&& bias, Out&& out,
                double epsilon = detail::usual_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon, weight, bias);
}

template <any_context Context, detail::rows_or_tensor X, detail::column_vector Weight,
          detail::rows_or_tensor Out>
void layer_norm(const Context& ctx, X&& x, Weight&& weight, Out&& out,
                double epsilon = detail::usual_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon, weight);
}

template <any_context Context, detail::rows_or_tensor X, detail::rows_or_tensor Out>
void layer_norm(const Context& ctx, X&& x, Out&& out, double epsilon = detail::usual_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon);
}

/// This form can also save the rows' statistics.
template <any_context Context, any_tensor X, any_tensor Out>
void layer_norm(const Context& ctx, X&& x, Out&& out, const normalization_options& options) {
  detail::normalize_tensor<detail::layer_norm_formula>(ctx, "layer_norm", x, out, options);
}

/// Bits:  ((g - a) - h * b) * r for x, where h is the standardized row, g = out_gradient * weight,
///        and a and b are the means of g and g * h. Those of the weight and the bias are sums over
///        the rows. Sums take the tree under any context.
/// Same across: with or without the statistics that a forward pass saved under the tree.
/// Edges: a row may be huge, tiny or constant. Without rows, the sums are +0.
template <any_context Context, any_tensor X, any_tensor DOut>
void layer_norm_gradient(const Context& ctx, X&& x, DOut&& out_gradient,
                         const normalization_gradients& gradients,
                         const normalization_options& options = {}) {
  detail::differentiate_rows<detail::layer_norm_formula>(ctx, "layer_norm_gradient", x,
                                                         out_gradient, gradients, options);
}

/// Bits:  (x * r) * weight, with r = 1 / sqrt(S(x * x) / n + epsilon), where S is the context's
///        sum. Where that leaves the range, x is first scaled by a power of two. By default,
///        epsilon is 2^-23 for `float` and 2^-52 for `double`.
template <any_context Context, detail::rows_or_tensor X, detail::column_vector Weight,
          detail::rows_or_tensor Out>
void rms_norm(const Context& ctx, X&& x, Weight&& weight, Out&& out,
              double epsilon = detail::rms_norm_epsilon<X>()) {
  detail::normalize<detail::rms_norm_formula>(ctx, "rms_norm", x, out, epsilon, weight);
}

template <any_context Context, detail::rows_or_tensor X, detail::rows_or_tensor Out>
void rms_norm(const Context& ctx, X&& x, Out&& out,
              double epsilon = detail::rms_norm_epsilon<X>()) {
  detail::normalize<detail::rms_norm_formula>(ctx, "rms_norm", x, out, epsilon);
}

template <any_context Context, any_tensor X, any_tensor Out>
void rms_norm(const Context& ctx, X&& x, Out&& out, const normalization_options& options) {
  detail::normalize_tensor<detail::rms_norm_formula>(ctx, "rms_norm", x, out, options);
}

/// Bits:  those of `layer_norm_gradient`, with 0 for a.
template <any_context Context, any_tensor X, any_tensor DOut>
void rms_norm_gradient(const Context& ctx, X&& x, DOut&& out_gradient,
                       const normalization_gradients& gradients,
                       const normalization_options& options = {}) {
  detail::differentiate_rows<detail::rms_norm_formula>(ctx, "rms_norm_gradient", x, out_gradient,
                                                       gradients, options);
}

}  // namespace samebits::inline SAMEBITS_ABI
