// The host's kernels for grid_sample, and the data that they work on.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/grid_sample/definition.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Some points of one sample. Kernels work in whole vectors of them.
template <real T>
struct alignas(cache_line) point_block {
  static constexpr std::size_t most_points = 128;
  static constexpr std::size_t most_taps = 1024;  ///< of all the points
  static constexpr std::size_t most_channels = 32;

  /// The taps on one axis.
  struct side_taps {
    bits_t<T> offsets[4][most_points];
    bits_t<T> inside[4][most_points];  ///< 1 or 0
    T weights[4][most_points];
    T slopes[4][most_points];
  };

  T coordinates[most_spatial_axes][most_points];  ///< the last axis first
  side_taps sides[most_spatial_axes];

  /// For each tap, a row of `pitch` points.
  bits_t<T> offsets[most_taps];
  bits_t<T> inside[most_taps];
  T weights[most_taps];
  T dots[most_taps];

  T values[most_channels * most_points];  ///< of out, or of its gradient
  grid_rule rule;
  std::size_t pitch;
  std::size_t count;
};

/// A few channels of one sample of x.
struct channel_group {
  stored_input first;
  std::size_t stride;
  std::size_t count;
};

/// A full run of a cell's terms. Its sums are row `number` of `cell_sums::run_sums`.
struct finished_run {
  std::size_t cell;
  std::size_t number;
};

/// For each cell of x, a row of `width` channels with the sums of its open run.
template <real T>
struct cell_sums {
  std::size_t width;
  T* sums;
  std::uint8_t* terms;  ///< how many that run has
  finished_run* runs;
  T* run_sums;
  std::size_t run_count;
};

/// What one instruction set offers. kernel.inl describes them.
template <real T>
struct grid_kernels {
  void (*locate)(point_block<T>&, const std::size_t*) noexcept;
  void (*weigh)(point_block<T>&, std::size_t) noexcept;
  void (*sample)(point_block<T>&, const channel_group&) noexcept;
  void (*add_dots)(point_block<T>&, const channel_group&) noexcept;
  void (*sum_dots)(const point_block<T>&, T*) noexcept;
  void (*scatter)(const point_block<T>&, cell_sums<T>&) noexcept;
  void (*make_canonical)(T*, std::size_t) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/grid_sample/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
grid_kernels<T> active_grid_kernels() {
  SAMEBITS_DISPATCH(resampling::kernels_for_grids<T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
