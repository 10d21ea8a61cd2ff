// Convolution and its gradients as plain data, for the host and the device.
//
// Three arrays meet. A *position* (sample, z, y, x) picks a cell, a *tap* (channel, z, y, x) picks
// a weight, and the two together pick an element of the source. Each group is a matrix product that
// sums over the taps to give the cells, or over the positions to give the weights' gradient. The
// columns of both are the cells' channels.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The taps that a position has on one axis. They are the same `spread` positions further on.
struct axis_phase {
  std::size_t first_tap;
  std::size_t taps;
  std::int64_t first_source;  ///< under the first tap
};

/// Tap t of position p lies on the source's element (p stride + t dilation - before) / spread, and
/// exists only where that is whole. A transposed convolution has its stride in `spread`, and counts
/// its taps from the filter's end.
struct convolution_axis {
  std::size_t source = 1;
  std::size_t positions = 1;
  std::size_t taps = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::int64_t before = 0;
  std::size_t spread = 1;
  std::size_t tap_step = 1;     ///< between the taps of a phase
  std::size_t source_step = 1;  ///< between the elements under them
  std::size_t inverse = 0;      ///< of `source_step`, modulo `tap_step`

  static convolution_axis of(const window_axis& w) noexcept {
    const auto before = static_cast<std::int64_t>(w.before);
    return {w.input, w.output, w.taps, w.stride, w.dilation, before, 1, 1, w.dilation, 0};
  }

  static convolution_axis transposed(const window_axis& w) noexcept {
    // Euclid's algorithm. Modulo the stride, `factor` times the dilation is `common`.
    auto common = static_cast<std::int64_t>(w.stride);
    auto rest = static_cast<std::int64_t>(w.dilation);
    std::int64_t factor = 0;
    for (std::int64_t next = 1; rest != 0;) {
      const std::int64_t times = common / rest;
      const std::int64_t last[] = {common - times * rest, factor - times * next};
      common = rest;
      factor = next;
      rest = last[0];
      next = last[1];
    }
    const std::size_t tap_step = w.stride / to_uint64(common);
    return {w.output,
            w.input,
            w.taps,
            1,
            w.dilation,
            static_cast<std::int64_t>(w.reach() - 1 - w.before),
            w.stride,
            tap_step,
            w.dilation / to_uint64(common),
            (to_uint64(factor) + tap_step) % tap_step};
  }

  /// The source's index times `spread`.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::int64_t under(std::size_t position,
                                                        std::size_t tap) const noexcept {
    return static_cast<std::int64_t>(position * stride + tap * dilation) - before;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t phases() const noexcept {
    return smaller(spread, positions);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE axis_phase phase_of(std::size_t position) const noexcept {
    if (spread == 1) return {0, taps, under(position, 0)};
    const auto period = static_cast<std::int64_t>(spread);
    const std::size_t missing = to_uint64(period - under(position, 0) % period) % spread;
    const std::size_t common = spread / tap_step;
    const std::size_t first = missing / common * inverse % tap_step;
    if (missing % common != 0 || first >= taps) return {0, 0, 0};
    return {first, divide_up(taps - first, tap_step), under(position, first) / period};
  }
};

/// `elements` are written only if they are the result.
struct convolution_array {
  stored_output elements;
  std::size_t group_stride;
  std::size_t column_stride;  ///< between the channels of a group
  std::size_t strides[4];     ///< of a position, or for the weights of a tap
};

struct convolution_job {
  std::size_t samples;
  std::size_t groups;
  std::size_t channels;  ///< of a group of the source
  std::size_t columns;   ///< the channels of a group of the cells
  convolution_axis axes[most_spatial_axes];
  convolution_array source;
  convolution_array weights;
  convolution_array cells;
  convolution_array bias;
  bool is_transposed;
  bool gives_weights;

  [[nodiscard]] SAMEBITS_HOST_DEVICE const convolution_array& factor() const noexcept {
    return gives_weights ? cells : weights;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE const convolution_array& result() const noexcept {
    return gives_weights ? weights : cells;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
