// Group normalisation and its gradient. The axes of `x` are samples, channels and any others, with
// any strides. All tensors hold double, or any mixture of float, half and bfloat16, which are
// combined as float. Sums take the tree under any context. On the GPU the calls do not wait.
#pragma once

#include <cstddef>

#include <samebits/algorithm/normalization_options.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/job.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

template <real T, class Executor>
void run_group_norm(const Executor& on, const erased_tensor& x, std::size_t groups,
                    const erased_tensor& dy, const erased_tensor& out,
                    const normalization_gradients* gradients,
                    const normalization_options& options) {
  norm_call call{norm_kind::group, x, dy, out, options.epsilon.value_or(usual_epsilon), 0, groups};
  add_options(call, on.call(), options);
  if (gradients != nullptr) add_gradients(call, on.call(), *gradients);
  run_norm(on, checked_request<T>(on, call));
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Normalises each of a sample's `groups` equal runs of channels. With a group for each channel, it
/// is instance normalisation. `out` has the shape of `x`, and is the same elements or apart.
///
/// Bits:        `layer_norm` of each group, whose sum is the tree of its channels' trees.
/// Same across: schedule, instruction set, device, strides and the batch.
/// Edges:       a group may be huge, tiny or constant.
template <any_context Context, any_tensor X, integer Groups, any_tensor Out>
void group_norm(const Context& ctx, X&& x, Groups groups, Out&& out,
                const normalization_options& options = {}) {
  static_assert(detail::allowed_norm<Context, X, Out>());
  const detail::executor_for<Context> on{ctx.schedule(), "group_norm"};
  detail::run_group_norm<detail::tensor_value_t<X>>(
      on, detail::to_read(x), detail::checked_size(on.call(), "groups", groups), {},
      detail::to_write(out), nullptr, options);
}

/// Bits:        in docs/specification.md.
/// Same across: as `group_norm`, and with or without saved statistics. The gradients of the weight
///              and the bias are sums over the batch.
/// Edges:       without elements those are +0.
template <any_context Context, any_tensor X, integer Groups, any_tensor DOut>
void group_norm_gradient(const Context& ctx, X&& x, Groups groups, DOut&& out_gradient,
                         const normalization_gradients& gradients,
                         const normalization_options& options = {}) {
  static_assert(detail::allowed_norm<Context, X, DOut>());
  const detail::executor_for<Context> on{ctx.schedule(), "group_norm_gradient"};
  detail::run_group_norm<detail::tensor_value_t<X>>(
      on, detail::to_read(x), detail::checked_size(on.call(), "groups", groups),
      detail::to_read(out_gradient), {}, &gradients, options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
