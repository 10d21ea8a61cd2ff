// What pooling and resampling share.
#pragma once

#include <cstddef>

#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// `sizes` has one value for each spatial axis of `x`, or one for all.
inline per_axis<> with_spatial_sizes(const char* call, per_axis<> x, const per_axis<>& sizes) {
  if (sizes.size() == 0) fail(call, "sizes is empty");
  const per_axis<> each = spatial_option(call, "sizes", sizes, spatial_rank(call, "x", x), 0, 0);
  for (std::size_t i = 0; i < each.size(); ++i) x[2 + i] = each[i];
  return x;
}

/// An operation whose gradient needs no value.
template <real T, class Forward, class Backward, class... Options>
nn::var<T> linear_map(operation<T, 1>& call, const per_axis<>& sizes, Forward forward,
                      Backward backward, const Options&... options) {
  forward(call.on(), call[0], call.result(sizes), options...);
  call.ignores(0);
  return call.record([=](backward_pass<T, 1>& back) {
    backward(back.on(), back.dy(), back.gradient(0), options...);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL::net
