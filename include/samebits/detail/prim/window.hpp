// A window that slides over the spatial axes of a tensor, as in convolution and pooling.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The axes after the batch and the channels. Kernels see this many, and the first have size 1 if
/// a tensor has fewer.
inline constexpr std::size_t most_spatial_axes = 3;

/// The greatest size or option on a spatial axis, so that a product of two fits in 64 bits.
inline constexpr std::size_t most_on_spatial_axis = highest<std::int32_t>;

/// How many spatial axes a tensor of this shape has.
inline std::size_t spatial_rank(const char* call, const char* name, const per_axis<>& shape) {
  if (shape.size() < 3 || shape.size() > 2 + most_spatial_axes) {
    fail(call, name, " is ", shown(shape), " but needs a batch, channels and 1 to 3 more axes");
  }
  for (std::size_t i = 2; i < shape.size(); ++i) {
    if (shape[i] > most_on_spatial_axis) {
      fail(call, name, " is ", shown(shape), ", but the limit on a spatial axis is ",
           most_on_spatial_axis);
    }
  }
  return shape.size() - 2;
}

/// An option as one value for each of `rank` spatial axes. It may also have one for all, or none
/// for `usual`.
inline per_axis<> spatial_option(const char* call, const char* name, const per_axis<>& given,
                                 std::size_t rank, std::size_t least, std::size_t usual) {
  if (given.size() > 1 && given.size() != rank) {
    fail(call, name, " is ", shown(given), ", but needs one value, or one for each of ", rank,
         " spatial axes");
  }
  per_axis<> each;
  for (std::size_t i = 0; i < rank; ++i) {
    each.push_back(given.size() == 0 ? usual : given[given.size() == 1 ? 0 : i]);
    if (each[i] < least || each[i] > most_on_spatial_axis) {
      fail(call, name, " is ", shown(given), ", but must be from ", least, " to ",
           most_on_spatial_axis);
    }
  }
  return each;
}

/// Positions [first, end), of which there may be none.
struct position_span {
  std::size_t first;
  std::size_t end;

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t size() const noexcept { return end - first; }
};

/// The window on one axis. The default is an axis that the tensors lack.
struct window_axis {
  std::size_t input = 1;
  std::size_t output = 1;
  std::size_t taps = 1;
  std::size_t stride = 1;
  std::size_t dilation = 1;
  std::size_t before = 0;  ///< padding

  /// From the first tap to the last, both included.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t reach() const noexcept {
    return (taps - 1) * dilation + 1;
  }

  /// The input under a tap of an output. In the padding it is `input` or more, by wrapping.
  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t source(std::size_t at,
                                                        std::size_t tap) const noexcept {
    return at * stride + tap * dilation - before;
  }

  /// The taps of an output that are not in the padding.
  [[nodiscard]] SAMEBITS_HOST_DEVICE position_span taps_inside(std::size_t at) const noexcept {
    const auto below = [&](std::size_t limit) {
      return smaller(divide_up(limit - smaller(at * stride, limit), dilation), taps);
    };
    return {below(before), below(before + input)};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
