// Pooling and its gradients as one kind of job: each cell of `to` gathers a box of `from`.
//
// Forwards, the box is the cell's window without its padding. Backwards, it is the outputs whose
// windows hold the cell.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/stored_array.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class pooling : std::uint8_t { maximum, average, maximum_gradient, average_gradient };

using any_int64 [[gnu::may_alias]] = std::int64_t;  // or `long long`

/// Where a window's sum is not finite, it is taken again of the elements times this.
template <real T>
inline constexpr T window_zoom = 0x1p-32F;

/// One side of a box: `count` places from `first` on, a `step` of the axis apart.
struct box_side {
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t share;  ///< an output's factor in the divisor of an average
};

struct pooled_axis : window_axis {
  bool is_adaptive = false;
  bool counts_padding = false;
  std::size_t period = 1;  ///< between the outputs whose windows hold one input

  [[nodiscard]] SAMEBITS_HOST_DEVICE box_side window_of(std::size_t at) const noexcept {
    if (is_adaptive) return in_proportion(at, input, output);
    const std::size_t start = at * stride;
    if (dilation != 1) {
      const position_span inside = taps_inside(at);
      return side(source(at, inside.first), inside.size(), 0);
    }
    const std::size_t first = larger(start, before);
    const std::size_t count = smaller(start + taps, before + input) - first;
    return side(first - before, count,
                counts_padding ? smaller(taps, input + 2 * before - start) : count);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE box_side outputs_over(std::size_t at) const noexcept {
    if (is_adaptive) return in_proportion(at, output, input);
    at += before;
    const std::size_t end = smaller(at / stride + 1, output);
    std::size_t first = at < reach() ? 0 : (at - reach()) / stride + 1;
    if (dilation == 1) return side(first, end - smaller(first, end), 0);
    for (std::size_t tap = smaller(taps, at / dilation + 1); tap-- > 0;) {
      if ((at - tap * dilation) % stride != 0) continue;
      first = (at - tap * dilation) / stride;
      return side(first, divide_up(end - smaller(first, end), period), 0);
    }
    return {};
  }

 private:
  SAMEBITS_HOST_DEVICE static box_side side(std::size_t first, std::size_t count,
                                            std::size_t share) noexcept {
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(count),
            static_cast<std::uint32_t>(share)};
  }

  SAMEBITS_HOST_DEVICE static box_side in_proportion(std::size_t at, std::size_t sources,
                                                     std::size_t cells) noexcept {
    const std::size_t first = at * sources / cells;
    const std::size_t count = divide_up((at + 1) * sources, cells) - first;
    return side(first, count, count);
  }
};

template <class Void>
struct pooled_array {
  stored_array<Void> elements;
  std::size_t batch_stride;
  std::size_t channel_stride;
  std::size_t strides[most_spatial_axes];

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t plane(std::size_t batch,
                                                       std::size_t channel) const noexcept {
    return batch * batch_stride + channel * channel_stride;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t place(std::size_t i, std::size_t j,
                                                       std::size_t k) const noexcept {
    return i * strides[0] + j * strides[1] + k * strides[2];
  }
};

/// A plane of the input or the output has at most `most_on_spatial_axis` elements.
struct pooling_layout {
  pooling task;
  std::size_t batches;
  std::size_t channels;
  pooled_axis axes[most_spatial_axes];
  std::int64_t divisor;  ///< of every average, unless it is 0
  pooled_array<const void> from;
  pooled_array<void> to;
  pooled_array<void> positions;  ///< in the output's shape; a gradient only reads them

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_gradient() const noexcept {
    return task >= pooling::maximum_gradient;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t cells(std::size_t axis) const noexcept {
    return is_gradient() ? axes[axis].input : axes[axis].output;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t sources(std::size_t axis) const noexcept {
    return is_gradient() ? axes[axis].output : axes[axis].input;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t step(std::size_t axis) const noexcept {
    return is_gradient() ? axes[axis].period : axes[axis].dilation;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE box_side side_of(std::size_t axis,
                                                      std::size_t cell) const noexcept {
    return is_gradient() ? axes[axis].outputs_over(cell) : axes[axis].window_of(cell);
  }

  /// At most how far the boxes of `count` neighbouring cells reach on an axis.
  [[nodiscard]] std::size_t span_of(std::size_t axis, std::size_t count) const noexcept {
    const pooled_axis& a = axes[axis];
    return smaller(sources(axis), a.is_adaptive ? divide_up(count * sources(axis), cells(axis)) + 1
                                  : is_gradient() ? (count + a.reach() - 2) / a.stride + 1
                                                  : (count - 1) * a.stride + a.reach());
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t cell_count() const noexcept {
    return batches * channels * cells(0) * cells(1) * cells(2);
  }

  /// The number of an input within its plane.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t position(std::size_t i, std::size_t j,
                                                          std::size_t k) const noexcept {
    return (i * axes[1].input + j) * axes[2].input + k;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::int64_t divisor_of(box_side a, box_side b,
                                                             box_side c) const noexcept {
    return divisor != 0 ? divisor : std::int64_t{a.share} * b.share * c.share;
  }
};

template <real T>
struct pooling_job : pooling_layout {};

}  // namespace samebits::SAMEBITS_DETAIL
