// Checks the arguments of a pooling call, and makes its job.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `sizes` from `first` on make a plane or a window, which has a limit so that positions are words.
inline void check_plane(const char* call, const char* name, const per_axis<>& sizes,
                        std::size_t first) {
  std::size_t count = 1;
  for (std::size_t i = first; i < sizes.size(); ++i) {
    count *= sizes[i];
    if (count > most_on_spatial_axis) {
      fail(call, name, " is ", shown(sizes), ", but a plane or window has at most ",
           most_on_spatial_axis, " elements");
    }
  }
}

/// The number of spatial axes of the input, or of its gradient.
inline std::size_t pooled_rank(const char* call, const char* name, const per_axis<>& shape) {
  const std::size_t rank = spatial_rank(call, name, shape);
  check_plane(call, name, shape, 2);
  for (std::size_t i = 2; i < shape.size(); ++i) {
    if (shape[i] == 0) fail(call, name, " is ", shown(shape), ", whose planes are empty");
  }
  return rank;
}

/// Fills in the windows that `pool_options` describe, and returns the output's shape.
template <class Options>
[[gnu::noinline]] per_axis<> place_windows(const char* call, const char* name, per_axis<> shape,
                                           const Options& options, pooling_layout& job) {
  const per_axis<> given = shape;
  const std::size_t rank = pooled_rank(call, name, given);
  if (options.size.size() == 0) fail(call, "the options give no size for the window");
  const per_axis<> size = spatial_option(call, "size", options.size, rank, 1, 1);
  const per_axis<> stride = spatial_option(
      call, "stride", options.stride.size() == 0 ? size : options.stride, rank, 1, 1);
  const per_axis<> padding = spatial_option(call, "padding", options.padding, rank, 0, 0);
  const per_axis<> dilation = spatial_option(call, "dilation", options.dilation, rank, 1, 1);
  check_plane(call, "size", size, 0);
  for (std::size_t i = 0; i < rank; ++i) {
    if (2 * padding[i] > size[i]) {
      fail(call, "padding is ", shown(padding), ", which is more than half of size ", shown(size));
    }
    if (dilation[i] != 1 &&
        (job.task == pooling::average || job.task == pooling::average_gradient)) {
      fail(call, "dilation is ", shown(dilation), ", but an average has none");
    }
    pooled_axis& a = job.axes[most_spatial_axes - rank + i];
    a = {{given[2 + i], 0, size[i], stride[i], dilation[i], padding[i]},
         false,
         options.count_include_pad};
    const std::size_t room = a.input + 2 * a.before + (options.ceil_mode ? a.stride - 1 : 0);
    if (room < a.reach()) {
      fail(call, name, " is ", shown(given), ", which with padding ", shown(padding),
           " is too small for size ", shown(size), " and dilation ", shown(dilation));
    }
    a.output = (room - a.reach()) / a.stride + 1;
    if (options.ceil_mode && (a.output - 1) * a.stride >= a.input + a.before) --a.output;
    shape[2 + i] = a.output;
    std::size_t common = a.dilation;
    for (std::size_t rest = a.stride; rest != 0;) common = std::exchange(rest, common % rest);
    a.period = a.dilation / common;
  }
  check_plane(call, "the output", shape, 2);
  job.divisor = options.divisor_override;
  return shape;
}

/// The same for windows that divide the input in proportion to an output of shape `wanted`.
inline per_axis<> adapt_windows(const char* call, const char* name, per_axis<> shape,
                                const char* out_name, const per_axis<>& wanted,
                                pooling_layout& job) {
  const std::size_t rank = pooled_rank(call, name, shape);
  if (spatial_rank(call, out_name, wanted) != rank) {
    fail(call, name, " is ", shown(shape), " but ", out_name, " is ", shown(wanted));
  }
  check_plane(call, out_name, wanted, 2);
  for (std::size_t i = 0; i < rank; ++i) {
    job.axes[most_spatial_axes - rank + i] = {{shape[2 + i], wanted[2 + i]}, true};
    shape[2 + i] = wanted[2 + i];
  }
  return shape;
}

template <class Void>
pooled_array<Void> pooled_array_of(stored_array<Void> elements, const erased_tensor& x) noexcept {
  pooled_array<Void> array{elements, 0, 0, {}};
  if (x.empty()) return array;
  array.batch_stride = x.strides[0];
  array.channel_stride = x.strides[x.shape[1] == 1 ? 0 : 1];
  for (std::size_t i = 2; i < x.rank(); ++i) {
    array.strides[most_spatial_axes - x.rank() + i] = x.strides[i];
  }
  return array;
}

/// Without `options`, the pooling is adaptive. Where strides allow, the batch joins the channels,
/// which fills the lanes.
template <class Executor, class Options>
[[gnu::noinline]] pooling_layout checked_pooling(const Executor& on, pooling task,
                                                 const erased_tensor& from, const erased_tensor& to,
                                                 const erased_tensor& positions,
                                                 const Options* options) {
  pooling_layout job{};
  job.task = task;
  const bool is_gradient = job.is_gradient();
  const char* const x_name = is_gradient ? "x_gradient" : "x";
  const char* const out_name = is_gradient ? "out_gradient" : "out";
  const per_axis<>& input = (is_gradient ? to : from).shape;
  const per_axis<> output =
      options != nullptr
          ? place_windows(on.call(), x_name, input, *options, job)
          : adapt_windows(on.call(), x_name, input, out_name, (is_gradient ? from : to).shape, job);
  tensor_arguments all{on};
  if (is_gradient) {
    all.input(positions, "positions", output);
    all.input(from, out_name, output);
    all.output(to, x_name, input);
  } else {
    all.input(from, x_name);
    all.output(to, out_name, output);
    all.output(positions, "positions", output);
  }
  job.batches = input[0];
  job.channels = input[1];
  job.from = pooled_array_of(from.to_read(), from);
  job.to = pooled_array_of(to.to_write(), to);
  job.positions = pooled_array_of(positions.to_write(), positions);
  const auto is_even = [&](const auto& x) {
    return x.batch_stride == job.channels * x.channel_stride;
  };
  if (is_even(job.from) && is_even(job.to) && is_even(job.positions)) {
    job.channels *= std::exchange(job.batches, 1);
  }
  return job;
}

}  // namespace samebits::SAMEBITS_DETAIL
