// Convolution in 1 to 3 dimensions, its transpose and its gradients. The axes of an image are
// batch, channels and positions, with any strides. All tensors hold double, or any mixture of
// float, half and bfloat16, which are combined as float. On the GPU the calls do not wait.
//
// As for `matmul`, `fast_atomic` gives the bits of `fixed_tree`, and an `exact` context does not
// compile. Only the bias gradient, which is a plain sum, follows the context's reduction.
//
// With its padding, an axis has fewer than 2^31 positions. Keras's "same" pads an axis of n by p =
// max((ceil(n / stride) - 1) * stride + (taps - 1) * dilation + 1 - n, 0): give `padding` p / 2,
// rounded down, and `padding_after` the rest.
//
// The gradients of a transposed convolution take the same options:
//
//   convolution(ctx, out_gradient, weight, x_gradient, options)
//   convolution_weight_gradient(ctx, out_gradient, x, weight_gradient, options)
//
// A dilation allows an `output_padding` as large as the stride. Then take it off `padding_after`
// for those two calls, and slice what is left of it off the end of `out_gradient`.
#pragma once

#include <cstddef>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/convolution/host.hpp>
#include <samebits/detail/ops/convolution/job.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/window.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// A list has one value for each spatial axis, or one for all.
struct convolution_options {
  /// By default 1.
  per_axis<> stride{};
  /// Zeros at both ends of an axis. By default none.
  per_axis<> padding{};
  /// The distance between a filter's taps. By default 1.
  per_axis<> dilation{};
  /// The channels fall into this many groups, which do not meet.
  std::size_t groups = 1;
  /// If given, it takes the place of `padding` at the far end of each axis.
  per_axis<> padding_after{};
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

template <class Context, class X, class... Others>
consteval bool allowed_convolution() noexcept {
  using Reduction = typename Context::reduction_type;
  static_assert(suits_products<Reduction>,
                "samebits: convolution has one order of its own; use a context with "
                "samebits::fixed_tree");
  static_assert(
      alike_reals<X, Others...>,
      "samebits: convolution takes tensors of double, or any mixture of float, half and bfloat16");
  return allowed_reduction<Reduction>();
}

template <real T, class Executor>
void convolve_tensors(const Executor& on, const erased_tensor& x, const erased_tensor& weight,
                      const erased_tensor& bias, const erased_tensor& out,
                      const convolution_options& options, bool is_transposed) {
  const convolution_geometry geometry{on.call(), "x", x.shape, "weight", weight.shape, options};
  const per_axis<> shape =
      is_transposed ? geometry.input_shape_near(out.shape) : geometry.output_shape();
  tensor_arguments all{on};
  all.input(x, "x");
  all.input(weight, "weight");
  all.input(bias, "bias", {shape[1]});
  all.output(out, "out", shape);
  if (out.empty()) return;
  run_convolution(
      on,
      geometry.job(is_transposed ? out : x, weight, bias, is_transposed ? x : out, is_transposed),
      T{});
}

/// The gradient takes the place of `x`, or `of_weight` of `weight`.
template <real T, class Executor>
void differentiate_convolution(const Executor& on, const erased_tensor& x,
                               const erased_tensor& weight, const erased_tensor& out_gradient,
                               const convolution_options& options, bool of_weight) {
  const char* const x_name = of_weight ? "x" : "x_gradient";
  const char* const weight_name = of_weight ? "weight_gradient" : "weight";
  const convolution_geometry geometry{on.call(),   x_name,       x.shape,
                                      weight_name, weight.shape, options};
  const erased_tensor& gradient = of_weight ? weight : x;
  tensor_arguments all{on};
  all.input(out_gradient, "out_gradient", geometry.output_shape());
  all.input(of_weight ? x : weight, of_weight ? x_name : weight_name);
  all.output(gradient, of_weight ? weight_name : x_name, gradient.shape);
  if (gradient.empty()) return;
  convolution_job job = geometry.job(x, weight, {}, out_gradient, !of_weight);
  job.gives_weights = of_weight;
  run_convolution(on, job, T{});
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// The shape of `out` in `convolution`, from those of `x` and `weight`.
[[nodiscard]] inline per_axis<> convolution_shape(const per_axis<>& x, const per_axis<>& weight,
                                                  const convolution_options& options = {}) {
  return detail::convolution_geometry{"convolution_shape", "x", x, "weight", weight, options}
      .output_shape();
}

/// A shape for `out` in `transposed_convolution`. `output_padding` lengthens each axis at its far
/// end, by less than the greater of the stride and the dilation.
[[nodiscard]] inline per_axis<> transposed_convolution_shape(
    const per_axis<>& x, const per_axis<>& weight, const convolution_options& options = {},
    const per_axis<>& output_padding = {}) {
  constexpr const char* call = "transposed_convolution_shape";
  return detail::convolution_geometry{call, "x", x, "weight", weight, options}.input_shape(
      output_padding);
}

/// Overwrites `out` with what PyTorch's `conv1d`, `conv2d` or `conv3d` gives. The axes of `weight`
/// are out's channels, the channels of one group of `x`, and the taps. `bias` has an element for
/// each channel of `out`, which has `convolution_shape` and is apart from the inputs.
///
/// Bits:        the `matmul` of a patch and a filter, each in row-major order of channel and tap,
///              and then plus the bias.
/// Same across: schedule, instruction set, device, strides, the batch, and the other filters.
/// Edges:       padding counts as +0, so an infinite weight on it gives NaN. Without channels, the
///              sum is +0.
template <any_context Context, any_tensor X, any_tensor Weight, any_tensor Bias, any_tensor Out>
void convolution(const Context& ctx, X&& x, Weight&& weight, Bias&& bias, Out&& out,
                 const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, X, Weight, Bias, Out>());
  detail::convolve_tensors<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "convolution"}, detail::to_read(x),
      detail::to_read(weight), detail::to_read(bias), detail::to_write(out), options, false);
}

template <any_context Context, any_tensor X, any_tensor Weight, any_tensor Out>
void convolution(const Context& ctx, X&& x, Weight&& weight, Out&& out,
                 const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, X, Weight, Out>());
  detail::convolve_tensors<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "convolution"}, detail::to_read(x),
      detail::to_read(weight), {}, detail::to_write(out), options, false);
}

/// Overwrites `out` with what PyTorch's `conv_transpose1d`, `2d` or `3d` gives. The axes of
/// `weight` are x's channels, the channels of one group of `out`, and the taps. `out` has a
/// `transposed_convolution_shape`, with any `output_padding`, and is apart from the inputs.
///
/// Bits:        those of `convolution_input_gradient`, with `x` as the gradient, and then plus the
///              bias.
/// Same across: as `convolution`.
/// Edges:       an element that no tap reaches is +0 plus the bias.
template <any_context Context, any_tensor X, any_tensor Weight, any_tensor Bias, any_tensor Out>
void transposed_convolution(const Context& ctx, X&& x, Weight&& weight, Bias&& bias, Out&& out,
                            const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, X, Weight, Bias, Out>());
  detail::convolve_tensors<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "transposed_convolution"}, detail::to_read(x),
      detail::to_read(weight), detail::to_read(bias), detail::to_write(out), options, true);
}

template <any_context Context, any_tensor X, any_tensor Weight, any_tensor Out>
void transposed_convolution(const Context& ctx, X&& x, Weight&& weight, Out&& out,
                            const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, X, Weight, Out>());
  detail::convolve_tensors<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "transposed_convolution"}, detail::to_read(x),
      detail::to_read(weight), {}, detail::to_write(out), options, true);
}

/// Overwrites `x_gradient`, which has the shape of the convolution's `x` and is apart from the
/// inputs.
///
/// Bits:        for each element one `matmul` over the group's filters and then the taps that the
///              stride lets fall on it, from the last tap to the first.
/// Same across: as `convolution`.
/// Edges:       `out_gradient` counts as +0 beyond its ends. An element without taps is +0.
template <any_context Context, any_tensor DOut, any_tensor Weight, any_tensor DX>
void convolution_input_gradient(const Context& ctx, DOut&& out_gradient, Weight&& weight,
                                DX&& x_gradient, const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, DOut, Weight, DX>());
  detail::differentiate_convolution<detail::tensor_value_t<DOut>>(
      detail::executor_for<Context>{ctx.schedule(), "convolution_input_gradient"},
      detail::to_write(x_gradient), detail::to_read(weight), detail::to_read(out_gradient), options,
      false);
}

/// Overwrites `weight_gradient`, which has the shape of the convolution's `weight` and is apart
/// from the inputs.
///
/// Bits:        for each element one `matmul` over the samples and the positions of `out_gradient`,
///              in row-major order.
/// Same across: schedule, instruction set, device, strides, and the other channels and filters.
/// Edges:       padding counts as +0, and an empty batch gives +0.
template <any_context Context, any_tensor X, any_tensor DOut, any_tensor DWeight>
void convolution_weight_gradient(const Context& ctx, X&& x, DOut&& out_gradient,
                                 DWeight&& weight_gradient,
                                 const convolution_options& options = {}) {
  static_assert(detail::allowed_convolution<Context, X, DOut, DWeight>());
  detail::differentiate_convolution<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "convolution_weight_gradient"},
      detail::to_read(x), detail::to_write(weight_gradient), detail::to_read(out_gradient), options,
      true);
}

/// Overwrites `bias_gradient`, which has an element for each channel of `out_gradient` and is apart
/// from it. It serves `transposed_convolution` too.
///
/// Bits:        those of `axis_sum` over the samples and positions, under the context's reduction.
/// Same across: schedule, instruction set, device, strides, and the other channels.
/// Edges:       an empty batch gives +0.
template <any_context Context, any_tensor DOut, any_tensor DBias>
void convolution_bias_gradient(const Context& ctx, DOut&& out_gradient, DBias&& bias_gradient) {
  constexpr const char* call = "convolution_bias_gradient";
  const detail::erased_tensor dy = detail::to_read(out_gradient);
  per_axis<std::ptrdiff_t> axes{0};
  for (std::size_t i = detail::spatial_rank(call, "out_gradient", dy.shape); i != 0; --i) {
    axes.push_back(-static_cast<std::ptrdiff_t>(i));
  }
  const detail::executor_for<Context> on{ctx.schedule(), call};
  detail::tensor_arguments all{on};
  all.input(dy, "out_gradient");
  all.output(detail::to_write(bias_gradient), "bias_gradient", {dy.shape[1]});
  detail::fold_over<plus>(ctx, call, out_gradient, axes, bias_gradient);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
