// layer_norm and rms_norm of each row.
//
// `out` has the shape of `x`, and is the same elements or apart. `weight` and `bias` have an
// element for each column. Every operation rounds once, and none is fused. A row's bits do not
// depend on strides, or on the other rows and their number. On the GPU the calls do not wait.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/job.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr double layer_norm_epsilon = 1e-5;

/// The gap between 1 and the next number of x's type.
template <class X>
constexpr double machine_epsilon() noexcept {
  if constexpr (indexed_range<X>) {
    return sizeof(element_t<X>) == 4 ? 0x1p-23 : 0x1p-52;
  } else {
    return sizeof(typename std::remove_cvref_t<X>::value_type) == 4 ? 0x1p-23 : 0x1p-52;
  }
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
void normalize(const Context& ctx, const char* call, X& x, Out& out, double epsilon,
               Parameters&... parameters) {
  const executor_for<Context> on{ctx.schedule(), call};
  auto job = mapping_job(on, x, out, epsilon);
  if (!is_finite(job.constants.epsilon) || rank(epsilon) < 0) {
    fail(call, "epsilon is ", epsilon, "; it must be finite in the type of x, and not negative");
  }
  [[maybe_unused]] bool is_weight = true;
  (((is_weight ? job.weight : job.bias) =
        column_parameters(on, job, parameters, is_weight ? "weight" : "bias"),
    is_weight = false),
   ...);
  run_row_job<Formula, Context>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// Bits:  ((x - mean) * r) * weight + bias, with r = 1 / sqrt(variance + epsilon). A row that is
///        huge, tiny or nearly constant gets more careful passes: see docs/specification.md.
template <any_context Context, detail::matrix_or_row X, indexed_range Weight, indexed_range Bias,
          detail::matrix_or_row Out>
void layer_norm(const Context& ctx, X&& x, Weight&& weight, Bias&& bias, Out&& out,
                double epsilon = detail::layer_norm_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon, weight, bias);
}

template <any_context Context, detail::matrix_or_row X, indexed_range Weight,
          detail::matrix_or_row Out>
void layer_norm(const Context& ctx, X&& x, Weight&& weight, Out&& out,
                double epsilon = detail::layer_norm_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon, weight);
}

template <any_context Context, detail::matrix_or_row X, detail::matrix_or_row Out>
void layer_norm(const Context& ctx, X&& x, Out&& out, double epsilon = detail::layer_norm_epsilon) {
  detail::normalize<detail::layer_norm_formula>(ctx, "layer_norm", x, out, epsilon);
}

/// Bits:  (x * r) * weight, with r = 1 / sqrt(S(x * x) / n + epsilon), where S is the context's
///        sum. Where that leaves the range, x is first scaled by a power of two. By default,
///        epsilon is 2^-23 for `float` and 2^-52 for `double`.
template <any_context Context, detail::matrix_or_row X, indexed_range Weight,
          detail::matrix_or_row Out>
void rms_norm(const Context& ctx, X&& x, Weight&& weight, Out&& out,
              double epsilon = detail::machine_epsilon<X>()) {
  detail::normalize<detail::rms_norm_formula>(ctx, "rms_norm", x, out, epsilon, weight);
}

template <any_context Context, detail::matrix_or_row X, detail::matrix_or_row Out>
void rms_norm(const Context& ctx, X&& x, Out&& out, double epsilon = detail::machine_epsilon<X>()) {
  detail::normalize<detail::rms_norm_formula>(ctx, "rms_norm", x, out, epsilon);
}

}  // namespace samebits::inline SAMEBITS_ABI
