// How the device's threads find their points, taps and channels in grid_sample.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/grid_sample/definition.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>

namespace samebits::SAMEBITS_DETAIL::resampling {

/// The taps of one point.
template <real T>
struct device_point {
  scalar::resampling::axis_taps<T> sides[most_spatial_axes];
  std::int32_t indices[most_spatial_axes][4];  ///< -1 outside
  walk<3>::offsets place;

  __device__ __noinline__ device_point(const grid_layout& job, std::size_t sample,
                                       std::size_t point)
      : place(job.points.at(point)) {
    const std::size_t first = sample * job.grid.sample + place.of[job.in_grid];
#pragma unroll 1
    for (std::size_t a = 0; a < job.rule.rank; ++a) {
      const auto axis = scalar::resampling::axis_of<T>(job.rule, a);
      scalar::resampling::find_taps<T>(
          job.grid.elements.real_at<T>(first + (job.rule.rank - 1 - a) * job.grid.part), axis,
          job.rule, sides[a]);
#pragma unroll 1
      for (std::size_t k = 0; k < job.rule.side(); ++k) {
        const auto inside = scalar::resampling::is_inside<T>(sides[a].places[k], axis.last);
        const auto index = scalar::resampling::index_of<T>(sides[a].places[k], inside);
        indices[a][k] = inside.bits ? static_cast<std::int32_t>(index) : -1;
      }
    }
  }

  /// The element of a tap under these strides, or `no_source`.
  [[nodiscard]] __device__ std::size_t offset(const grid_rule& rule, unsigned tap,
                                              const std::size_t* strides) const {
    std::size_t sum = 0;
    bool is_inside = true;
#pragma unroll
    for (unsigned a = 0; a < most_spatial_axes; ++a) {
      if (a == rule.rank) break;
      const std::int32_t index = indices[a][on_axis(rule, tap, a)];
      is_inside = is_inside && index >= 0;
      sum += static_cast<std::uint32_t>(index) * strides[a];
    }
    return is_inside ? sum : no_source;
  }

  /// For `sloped`, if that is an axis, it takes the slope.
  [[nodiscard]] __device__ T weight(const grid_rule& rule, unsigned tap,
                                    unsigned sloped = most_spatial_axes) const {
    T product = 1;
#pragma unroll
    for (unsigned a = 0; a < most_spatial_axes; ++a) {
      if (a == rule.rank) break;
      const T factor = (a == sloped ? sides[a].slopes : sides[a].weights)[on_axis(rule, tap, a)];
      product = a == 0 ? factor : pinned::multiply(product, factor);
    }
    return product;
  }

 private:
  __device__ static unsigned on_axis(const grid_rule& rule, unsigned tap, unsigned a) {
    const auto side = static_cast<unsigned>(rule.side());
    return tap >> (static_cast<unsigned>(rule.rank) - 1 - a) * (side / 2) & (side - 1);
  }
};

/// Gives each of some items `slices` threads, which stride over its channels. Neighbouring threads
/// take neighbouring channels if those are adjacent, and else neighbouring items.
struct channel_threads {
  static constexpr std::size_t channels_each = 4;

  std::size_t items;
  std::size_t slices;
  bool are_adjacent;

  channel_threads(std::size_t count, std::size_t channels, std::size_t stride) noexcept
      : items(count), slices(divide_up(channels, channels_each)), are_adjacent(stride == 1) {}

  [[nodiscard]] __host__ __device__ std::size_t size() const noexcept { return items * slices; }
  [[nodiscard]] __device__ std::size_t item(std::size_t thread) const noexcept {
    return are_adjacent ? thread / slices : thread % items;
  }
  [[nodiscard]] __device__ std::size_t channel(std::size_t thread) const noexcept {
    return are_adjacent ? thread % slices : thread / items;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::resampling
