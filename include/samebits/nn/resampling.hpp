// Resampling and padding on a tape, with the bits of the calls of the same names and their
// gradients. nn.hpp does not include this header: see docs/nn.md.
#pragma once

#include <samebits/algorithm/grid_sample.hpp>
#include <samebits/algorithm/pad.hpp>
#include <samebits/algorithm/resample.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/detail/nn/spatial.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(resample, tensor_view<const T>, tensor_view<T>, resample_options);
SAMEBITS_NN_CALL(resample_gradient, tensor_view<const T>, tensor_view<T>, resample_options);
SAMEBITS_NN_CALL(pad, tensor_view<const T>, tensor_view<T>, pad_options);
SAMEBITS_NN_CALL(pad_gradient, tensor_view<const T>, tensor_view<T>, pad_options);
SAMEBITS_NN_CALL(grid_sample, tensor_view<const T>, tensor_view<const T>, tensor_view<T>,
                 grid_sample_options);
SAMEBITS_NN_CALL(grid_sample_input_gradient, tensor_view<const T>, tensor_view<const T>,
                 tensor_view<T>, grid_sample_options);
SAMEBITS_NN_CALL(grid_sample_grid_gradient, tensor_view<const T>, tensor_view<const T>,
                 tensor_view<const T>, tensor_view<T>, grid_sample_options);

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// `x` is (batch, channels, 1 to 3 spatial axes). `sizes` are the result's: one for each of those,
/// or one for all.
template <real T>
[[nodiscard]] var<T> resample(const var<T>& x, const per_axis<>& sizes,
                              const resample_options& options = {}) {
  using namespace detail::net;
  operation call{"nn::resample", x};
  return linear_map(call, with_spatial_sizes(call.name(), x.shape(), sizes), op::resample<T>,
                    op::resample_gradient<T>, options);
}

/// To the `resampled_shape` of the option `scales`.
template <real T>
[[nodiscard]] var<T> resample(const var<T>& x, const resample_options& options) {
  using namespace detail::net;
  operation call{"nn::resample", x};
  return linear_map(call, resampled_shape(x.shape(), options), op::resample<T>,
                    op::resample_gradient<T>, options);
}

template <real T>
[[nodiscard]] var<T> pad(const var<T>& x, const pad_options& options) {
  using namespace detail::net;
  operation call{"nn::pad", x};
  return linear_map(call, padded_shape(x.shape(), options), op::pad<T>, op::pad_gradient<T>,
                    options);
}

/// Both `x` and `grid` get gradients.
template <real T>
[[nodiscard]] var<T> grid_sample(const var<T>& x, const var<T>& grid,
                                 const grid_sample_options& options = {}) {
  using namespace detail::net;
  operation call{"nn::grid_sample", x, grid};
  op::grid_sample<T>(call.on(), call[0], call[1],
                     call.result(grid_sample_shape(x.shape(), grid.shape())), options);
  if (!call.needs(1)) call.ignores(0);
  return call.record([=](backward_pass<T, 2>& back) {
    if (back.needs(0)) {
      op::grid_sample_input_gradient<T>(back.on(), back[1], back.dy(), back.gradient(0), options);
    }
    if (back.needs(1)) {
      op::grid_sample_grid_gradient<T>(back.on(), back[0], back[1], back.dy(), back.gradient(1),
                                       options);
    }
  });
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
