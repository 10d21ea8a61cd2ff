// Batch normalisation and its gradient. The axes of `x` are samples, channels and any others, with
// any strides. All tensors hold double, or any mixture of float, half and bfloat16, which are
// combined as float. Sums take the tree under any context. On the GPU the calls do not wait.
//
// Training moves the running statistics towards the batch's mean and unbiased variance. An empty
// batch saves NaN as its statistics.
#pragma once

#include <samebits/algorithm/normalization_options.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/job.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// Each array has an element for each channel. A gradient takes the options of its forward pass.
struct batch_norm_options {
  optional_tensor<float, double, half, bfloat16> weight{};
  optional_tensor<float, double, half, bfloat16> bias{};
  /// Inference needs both. Training takes both or neither, and `batch_norm` then updates them.
  optional_tensor<float, double, half, bfloat16> running_mean{};
  optional_tensor<float, double, half, bfloat16> running_variance{};
  /// Whether to use the batch's own statistics.
  bool training = false;
  /// The batch's share in the new running statistics.
  double momentum = 0.1;
  double epsilon = detail::usual_epsilon;
  /// Contiguous. The forward pass writes them, and they save the gradient the time to find them.
  optional_tensor<float, double> mean{};
  optional_tensor<float, double> inverse_deviation{};
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

template <real T, class Executor>
void run_batch_norm(const Executor& on, const erased_tensor& x, const erased_tensor& dy,
                    const erased_tensor& out, const normalization_gradients* gradients,
                    const batch_norm_options& options) {
  const char* const name = on.call();
  norm_call call{norm_kind::batch, x, dy, out, options.epsilon, options.momentum, 1,
                 !options.training};
  const bool updates = options.training && gradients == nullptr;
  call.running_mean = option_to_use(name, options.running_mean, "running_mean", updates);
  call.running_variance =
      option_to_use(name, options.running_variance, "running_variance", updates);
  add_options(call, name, options);
  if (gradients != nullptr) add_gradients(call, name, *gradients);
  run_norm(on, checked_request<T>(on, call));
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// `out` has the shape of `x`, and is the same elements or apart.
///
/// Bits:        `layer_norm` of each channel, whose sum is the tree of its samples' trees; or in
///              inference ((x - running_mean) * r) * weight + bias. See docs/specification.md.
/// Same across: schedule, instruction set, device and strides; in inference, also the batch.
/// Edges:       a channel may be huge, tiny or constant. One element in all makes the running
///              variance NaN, and none leaves the running statistics alone.
template <any_context Context, any_tensor X, any_tensor Out>
void batch_norm(const Context& ctx, X&& x, Out&& out, const batch_norm_options& options) {
  static_assert(detail::allowed_norm<Context, X, Out>());
  detail::run_batch_norm<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "batch_norm"}, detail::to_read(x), {},
      detail::to_write(out), nullptr, options);
}

/// Bits:        in docs/specification.md.
/// Same across: as `batch_norm`, and with or without saved statistics. The gradients of the weight
///              and the bias are sums over the batch.
/// Edges:       without elements those are +0.
template <any_context Context, any_tensor X, any_tensor DOut>
void batch_norm_gradient(const Context& ctx, X&& x, DOut&& out_gradient,
                         const normalization_gradients& gradients,
                         const batch_norm_options& options) {
  static_assert(detail::allowed_norm<Context, X, DOut>());
  detail::run_batch_norm<detail::tensor_value_t<X>>(
      detail::executor_for<Context>{ctx.schedule(), "batch_norm_gradient"}, detail::to_read(x),
      detail::to_read(out_gradient), {}, &gradients, options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
