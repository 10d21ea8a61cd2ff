// grid_sample and its gradients as plain data.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/resampling_modes.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct grid_rule {
  interpolation mode;
  grid_padding padding;
  bool aligns_corners;
  std::size_t rank;
  std::size_t sizes[most_spatial_axes];  ///< of x

  /// The taps of a point on one axis.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t side() const noexcept {
    return mode == interpolation::nearest ? 1 : mode == interpolation::linear ? 2 : 4;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t taps() const noexcept {
    return side() * side() * (rank == 3 ? side() : 1);
  }
};

/// `part` is the stride between channels, or between the coordinates of a point.
template <class Void>
struct sampled_array {
  stored_array<Void> elements;
  std::size_t sample;
  std::size_t part;
};

/// An array that the call does not have is not `is_given`.
struct grid_layout {
  /// The views of `points`.
  static constexpr std::size_t in_grid = 0;
  static constexpr std::size_t in_out = 1;
  static constexpr std::size_t in_grid_gradient = 2;

  grid_rule rule;
  std::size_t samples;
  std::size_t channels;
  walk<3> points;  ///< of one sample
  walk<1> cells;   ///< of one channel of `x_gradient`
  std::size_t x_strides[most_spatial_axes];
  sampled_array<const void> x;
  sampled_array<const void> grid;
  sampled_array<const void> out_gradient;
  sampled_array<void> out;
  sampled_array<void> x_gradient;
  sampled_array<void> grid_gradient;
};

template <real T>
struct grid_job : grid_layout {};

}  // namespace samebits::SAMEBITS_DETAIL
