// Pooling on a tape, with the bits of the calls of the same names and their gradients. `x` is
// (batch, channels, 1 to 3 spatial axes). nn.hpp does not include this header: see docs/nn.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/algorithm/pooling.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/detail/nn/spatial.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

using pool_positions = tensor_view<std::int32_t>;

SAMEBITS_NN_CALL(max_pool, tensor_view<const T>, tensor_view<T>, pool_positions, pool_options);
SAMEBITS_NN_DECLARE(max_pool_alone, samebits::max_pool, false, tensor_view<const T>, tensor_view<T>,
                    pool_options);
SAMEBITS_NN_CALL(max_pool_gradient, pool_positions, tensor_view<const T>, tensor_view<T>,
                 pool_options);
SAMEBITS_NN_CALL(average_pool, tensor_view<const T>, tensor_view<T>, pool_options);
SAMEBITS_NN_CALL(average_pool_gradient, tensor_view<const T>, tensor_view<T>, pool_options);
SAMEBITS_NN_CALL(adaptive_max_pool, tensor_view<const T>, tensor_view<T>, pool_positions);
SAMEBITS_NN_CALL(adaptive_max_pool_gradient, pool_positions, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(adaptive_average_pool, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(adaptive_average_pool_gradient, tensor_view<const T>, tensor_view<T>);

template <real T, class Forward, class Backward, class... Options>
nn::var<T> pool_maxima(operation<T, 1>& call, const per_axis<>& sizes, Forward forward,
                       Backward backward, const Options&... options) {
  const tensor_view<T> y = call.result(sizes);
  const pool_positions chosen = call.template keep<std::int32_t>(nn::shape{sizes});
  forward(call.on(), call[0], y, chosen, options...);
  call.ignores(0);
  return call.record([=](backward_pass<T, 1>& back) {
    backward(back.on(), chosen, back.dy(), back.gradient(0), options...);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// The first of a window's greatest elements gets its gradient.
template <real T>
[[nodiscard]] var<T> max_pool(const var<T>& x, const pool_options& options) {
  using namespace detail::net;
  operation call{"nn::max_pool", x};
  const per_axis<> sizes = pool_shape(x.shape(), options);
  if (call.needs(0))
    return pool_maxima(call, sizes, op::max_pool<T>, op::max_pool_gradient<T>, options);
  op::max_pool_alone<T>(call.on(), call[0], call.result(sizes), options);
  return call.record([](backward_pass<T, 1>& /*back*/) {});
}

template <real T>
[[nodiscard]] var<T> average_pool(const var<T>& x, const pool_options& options) {
  using namespace detail::net;
  operation call{"nn::average_pool", x};
  return linear_map(call, pool_shape(x.shape(), options), op::average_pool<T>,
                    op::average_pool_gradient<T>, options);
}

/// `sizes` are the result's: one for each spatial axis, or one for all.
template <real T>
[[nodiscard]] var<T> adaptive_max_pool(const var<T>& x, const per_axis<>& sizes) {
  using namespace detail::net;
  operation call{"nn::adaptive_max_pool", x};
  return pool_maxima(call, with_spatial_sizes(call.name(), x.shape(), sizes),
                     op::adaptive_max_pool<T>, op::adaptive_max_pool_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> adaptive_average_pool(const var<T>& x, const per_axis<>& sizes) {
  using namespace detail::net;
  operation call{"nn::adaptive_average_pool", x};
  return linear_map(call, with_spatial_sizes(call.name(), x.shape(), sizes),
                    op::adaptive_average_pool<T>, op::adaptive_average_pool_gradient<T>);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
