// Pooling in one to three dimensions, forwards and backwards. The axes of each tensor are batch,
// channels and the spatial ones, with any strides. All hold double, or any mixture of float, half
// and bfloat16, which are combined as float. Outputs are overwritten, and are apart from all else.
//
// Same across: schedule, reduction policy, instruction set, device, strides, and the other samples
//              and channels. On the GPU the calls do not wait.
//
// An input plane has from 1 to 2^31 - 1 elements, and positions have 32 or 64 bits. Of several NaNs
// a maximum reports the first, where PyTorch reports the last. Its gradient adds in turn, as
// PyTorch's does, so an input that n windows chose has up to n - 1 roundings.
#pragma once

#include <cstdint>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/pooling/arguments.hpp>
#include <samebits/detail/ops/pooling/host.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>

namespace samebits {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// A list has one value for each spatial axis, or one for all.
struct pool_options {
  /// Of the window.
  per_axis<> size{};
  /// By default the size.
  per_axis<> stride{};
  /// On both sides, and at most half the size.
  per_axis<> padding{};
  /// Only for a maximum.
  per_axis<> dilation{};
  /// A last window may pass the end of the padding, if it starts before the end of the input.
  bool ceil_mode = false;
  /// Whether padding counts in an average's divisor.
  bool count_include_pad = true;
  /// Unless it is 0, the divisor of every average.
  std::int64_t divisor_override = 0;
};
// NOLINTEND(readability-redundant-member-init)

namespace SAMEBITS_DETAIL {

template <class Positions>
consteval bool allowed_positions() noexcept {
  constexpr element_kind kind = element_kind_of<view_element_t<Positions>>;
  static_assert(kind == element_kind::int32 || kind == element_kind::int64,
                "samebits: positions are integers of 32 or 64 bits");
  return true;
}

template <class Context, class From, class To>
void pool_tensors(const Context& ctx, const char* call, pooling task, From& from, To& to,
                  const pool_options* options, const erased_tensor& positions = {}) {
  static_assert(
      alike_reals<From, To>,
      "samebits: pooling takes tensors of double, or any mixture of float, half and bfloat16");
  const executor_for<Context> on{ctx.schedule(), call};
  const pooling_job<tensor_value_t<From>> job{
      checked_pooling(on, task, to_read(from), to_write(to), positions, options)};
  if (job.cell_count() != 0) run_pooling(on, job);
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// The shape that `max_pool` and `average_pool` give to an input of this shape.
[[nodiscard]] inline per_axis<> pool_shape(const per_axis<>& input, const pool_options& options) {
  detail::pooling_layout unused{};
  return detail::place_windows("pool_shape", "the input", input, options, unused);
}

/// Bits:  the first of each window's greatest elements, in row-major order. The zeros are equal.
/// Edges: NaN is greatest. Padding is never chosen: a dilated window that has only that gives
///        -infinity.
template <any_context Context, any_tensor X, any_tensor Out>
void max_pool(const Context& ctx, X&& x, Out&& out, const pool_options& options) {
  detail::pool_tensors(ctx, "max_pool", detail::pooling::maximum, x, out, &options);
}

/// The same, and each chosen element's row-major number within its plane, or -1 if there is none.
/// `positions` has the shape of `out`.
template <any_context Context, any_tensor X, any_tensor Out, any_tensor Positions>
void max_pool(const Context& ctx, X&& x, Out&& out, Positions&& positions,
              const pool_options& options) {
  static_assert(detail::allowed_positions<Positions>());
  detail::pool_tensors(ctx, "max_pool", detail::pooling::maximum, x, out, &options,
                       detail::to_write(positions));
}

/// `positions` are those that `max_pool` gave with the same options.
///
/// Bits:  +0, to which the gradients of the outputs that chose the element are added in row-major
///        order.
/// Edges: an output whose position is not in its window adds nothing.
template <any_context Context, any_tensor Positions, any_tensor DOut, any_tensor DX>
void max_pool_gradient(const Context& ctx, Positions&& positions, DOut&& out_gradient,
                       DX&& x_gradient, const pool_options& options) {
  static_assert(detail::allowed_positions<Positions>());
  detail::pool_tensors(ctx, "max_pool_gradient", detail::pooling::maximum_gradient, out_gradient,
                       x_gradient, &options, detail::to_read(positions));
}

/// Bits:  the tree's sum of each window's elements in row-major order, over its divisor.
/// Edges: a sum that is not finite is taken again at a smaller scale, so an average overflows only
///        if its value does.
template <any_context Context, any_tensor X, any_tensor Out>
void average_pool(const Context& ctx, X&& x, Out&& out, const pool_options& options) {
  detail::pool_tensors(ctx, "average_pool", detail::pooling::average, x, out, &options);
}

/// Bits:  the tree's sum of gradient / divisor, for the windows that hold the element in row-major
///        order, or +0.
template <any_context Context, any_tensor DOut, any_tensor DX>
void average_pool_gradient(const Context& ctx, DOut&& out_gradient, DX&& x_gradient,
                           const pool_options& options) {
  detail::pool_tensors(ctx, "average_pool_gradient", detail::pooling::average_gradient,
                       out_gradient, x_gradient, &options);
}

// The adaptive calls are those above with other windows. On an axis of n inputs and m outputs,
// window i runs from floor(i n / m) to below ceil((i + 1) n / m).

template <any_context Context, any_tensor X, any_tensor Out>
void adaptive_max_pool(const Context& ctx, X&& x, Out&& out) {
  detail::pool_tensors(ctx, "adaptive_max_pool", detail::pooling::maximum, x, out, nullptr);
}

template <any_context Context, any_tensor X, any_tensor Out, any_tensor Positions>
void adaptive_max_pool(const Context& ctx, X&& x, Out&& out, Positions&& positions) {
  static_assert(detail::allowed_positions<Positions>());
  detail::pool_tensors(ctx, "adaptive_max_pool", detail::pooling::maximum, x, out, nullptr,
                       detail::to_write(positions));
}

template <any_context Context, any_tensor Positions, any_tensor DOut, any_tensor DX>
void adaptive_max_pool_gradient(const Context& ctx, Positions&& positions, DOut&& out_gradient,
                                DX&& x_gradient) {
  static_assert(detail::allowed_positions<Positions>());
  detail::pool_tensors(ctx, "adaptive_max_pool_gradient", detail::pooling::maximum_gradient,
                       out_gradient, x_gradient, nullptr, detail::to_read(positions));
}

template <any_context Context, any_tensor X, any_tensor Out>
void adaptive_average_pool(const Context& ctx, X&& x, Out&& out) {
  detail::pool_tensors(ctx, "adaptive_average_pool", detail::pooling::average, x, out, nullptr);
}

template <any_context Context, any_tensor DOut, any_tensor DX>
void adaptive_average_pool_gradient(const Context& ctx, DOut&& out_gradient, DX&& x_gradient) {
  detail::pool_tensors(ctx, "adaptive_average_pool_gradient", detail::pooling::average_gradient,
                       out_gradient, x_gradient, nullptr);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
