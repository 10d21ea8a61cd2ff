// grid_sample and its gradients on cuda_grid. For x's gradient, the taps are sorted by their cells.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/grid_sample/definition.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/groups/device.cuh>
#include <samebits/detail/prim/sort/device.cuh>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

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

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    sample_kernel(const __grid_constant__ grid_layout job, channel_threads threads) {
  constexpr std::size_t each = channel_threads::channels_each;
  for (std::size_t i = grid_thread(); i < threads.size(); i += grid_threads()) {
    const std::size_t sample = threads.item(i) / job.points.size();
    const device_point<T> point{job, sample, threads.item(i) - sample * job.points.size()};
    const std::size_t first = threads.channel(i);
    T sums[each]{};
#pragma unroll 1
    for (unsigned tap = 0; tap < job.rule.taps(); ++tap) {
      const std::size_t offset = point.offset(job.rule, tap, job.x_strides);
      if (offset == no_source) continue;
      const T weight = point.weight(job.rule, tap);
#pragma unroll
      for (std::size_t k = 0; k < each; ++k) {
        const std::size_t c = first + k * threads.slices;
        if (c >= job.channels) break;
        const T x = job.x.elements.real_at<T>(sample * job.x.sample + c * job.x.part + offset);
        sums[k] = pinned::fused_multiply_add(weight, x, sums[k]);
      }
    }
#pragma unroll 1
    for (std::size_t k = 0, c = first; c < job.channels; ++k, c += threads.slices) {
      job.out.elements.set(sample * job.out.sample + c * job.out.part + point.place.of[job.in_out],
                           sums[k]);
    }
  }
}

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    grid_gradient_kernel(const __grid_constant__ grid_layout job) {
  for (std::size_t i = grid_thread(); i < job.samples * job.points.size(); i += grid_threads()) {
    const std::size_t sample = i / job.points.size();
    const device_point<T> point{job, sample, i - sample * job.points.size()};
    const std::size_t first = sample * job.out_gradient.sample + point.place.of[job.in_out];
    T sums[most_spatial_axes]{};
#pragma unroll 1
    for (unsigned tap = 0; job.rule.side() != 1 && tap < job.rule.taps(); ++tap) {
      const std::size_t offset = point.offset(job.rule, tap, job.x_strides);
      if (offset == no_source) continue;
      const T dot = sum_in_runs<T>(job.channels, [&](std::size_t c, T sum) {
        return pinned::fused_multiply_add(
            job.out_gradient.elements.real_at<T>(first + c * job.out_gradient.part),
            job.x.elements.real_at<T>(sample * job.x.sample + c * job.x.part + offset), sum);
      });
#pragma unroll 1
      for (unsigned a = 0; a < job.rule.rank; ++a) {
        sums[a] = pinned::fused_multiply_add(point.weight(job.rule, tap, a), dot, sums[a]);
      }
    }
    const sampled_array<void>& to = job.grid_gradient;
#pragma unroll 1
    for (std::size_t a = 0; a < job.rule.rank; ++a) {
      to.elements.set(sample * to.sample + point.place.of[job.in_grid_gradient] + a * to.part,
                      sums[job.rule.rank - 1 - a]);
    }
  }
}

/// The taps of some samples, numbered by sample, point and tap. Those outside have the cell after
/// the last.
template <real T>
struct sorted_taps {
  std::size_t first_sample;
  std::size_t samples;
  sorted_items items;
  T* weights;   ///< by the taps' numbers
  T* run_sums;  ///< for each `tap_run` items, the channels of the full run that starts among them
};

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    list_taps_kernel(const __grid_constant__ grid_layout job, sorted_taps<T> taps,
                     std::uint64_t* words) {
  const std::size_t* const sizes = job.rule.sizes;
  const std::size_t inner = job.rule.rank == 3 ? sizes[2] : 1;
  const std::size_t strides[]{sizes[1] * inner, inner, 1};
  for (std::size_t i = grid_thread(); i < taps.samples * job.points.size(); i += grid_threads()) {
    const std::size_t sample = i / job.points.size();
    const device_point<T> point{job, taps.first_sample + sample, i - sample * job.points.size()};
#pragma unroll 1
    for (unsigned tap = 0; tap < job.rule.taps(); ++tap) {
      const std::size_t number = i * job.rule.taps() + tap;
      const std::size_t offset = point.offset(job.rule, tap, strides);
      const std::size_t cell = offset == no_source ? taps.samples * job.cells.size()
                                                   : sample * job.cells.size() + offset;
      words[number] = cell << taps.items.payload_bits | number;
      taps.weights[number] = point.weight(job.rule, tap);
    }
  }
}

/// One run of a cell's terms, which are the items from `first` to `end`.
template <real T>
__device__ __noinline__ T sum_taps(const grid_layout& job, const sorted_taps<T>& taps,
                                   std::size_t sample, std::size_t channel, std::size_t first,
                                   std::size_t end) {
  const sampled_array<const void>& from = job.out_gradient;
  const std::size_t start = (taps.first_sample + sample) * from.sample + channel * from.part;
  const int tap_bits = floor_log2(job.rule.taps());
  T sum = 0;
#pragma unroll 1
  for (std::size_t p = first; p < end; ++p) {
    const std::size_t number = taps.items.payload(p);
    const std::size_t point = (number >> tap_bits) - sample * job.points.size();
    const T x = from.elements.real_at<T>(start + job.points.at(point).of[job.in_out]);
    sum = pinned::fused_multiply_add(taps.weights[number], x, sum);
  }
  return sum;
}

/// So that a crowded cell has many threads. A full run that starts among `tap_run` items has the
/// last of them.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    full_runs_kernel(const __grid_constant__ grid_layout job,
                     const __grid_constant__ sorted_taps<T> taps) {
  const sorted_items& items = taps.items;
  for (std::size_t i = grid_thread(); i < items.count / tap_run * job.channels;
       i += grid_threads()) {
    const std::size_t last = i / job.channels * tap_run + tap_run - 1;
    const std::size_t cell = items.cell(last);
    const std::size_t sample = cell / job.cells.size();
    const std::size_t first = last - (last - items.search(0, last, cell)) % tap_run;
    const std::size_t end = first + tap_run;
    if (sample == taps.samples || end > items.count || items.cell(end - 1) != cell) continue;
    taps.run_sums[i] = sum_taps(job, taps, sample, i % job.channels, first, end);
  }
}

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    cells_kernel(const __grid_constant__ grid_layout job,
                 const __grid_constant__ sorted_taps<T> taps, channel_threads threads) {
  const sampled_array<void>& to = job.x_gradient;
  for (std::size_t i = grid_thread(); i < threads.size(); i += grid_threads()) {
    const std::size_t cell = threads.item(i);
    const std::size_t sample = cell / job.cells.size();
    const std::size_t first = taps.items.search(0, taps.items.count, cell);
    const std::size_t end = taps.items.search(first, taps.items.count, cell + 1);
    const std::size_t runs = first == end ? 0 : (end - first - 1) / tap_run;
    const std::size_t start = (taps.first_sample + sample) * to.sample +
                              job.cells.at(cell - sample * job.cells.size()).of[0];
#pragma unroll 1
    for (std::size_t c = threads.channel(i); c < job.channels; c += threads.slices) {
      T levels[most_run_levels];
#pragma unroll 1
      for (std::size_t r = 0; r < runs; ++r) {
        scalar::resampling::push_run(levels, r,
                                     taps.run_sums[(first / tap_run + r) * job.channels + c]);
      }
      const T last = sum_taps(job, taps, sample, c, first + runs * tap_run, end);
      to.elements.set(start + c * to.part, scalar::resampling::with_last_run(levels, runs, last));
    }
  }
}

/// Takes as many samples at once as have about 2^22 taps, and at least one.
template <real T>
void scatter_taps(const cuda_executor& on, const grid_layout& job) {
  const std::size_t each = job.points.size() * job.rule.taps();
  const std::size_t most = smaller(divide_up(1U << 22, larger<std::size_t>(each, 1)), job.samples);
  const int number_bits = bits_below(larger<std::size_t>(most * each, 1));
  const int cell_bits = bits_below(most * job.cells.size() + 1);
  if (number_bits + cell_bits > 64) {
    fail(on.call(), each, " taps and ", job.cells.size(),
         " cells are too many for the GPU, where a tap and a cell share 64 bits");
  }
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, most * each)};
  const scratch<T> weights{on, most * each};
  const scratch<T> run_sums{on, most * each / tap_run * job.channels};
  for (std::size_t first = 0; first < job.samples; first += most) {
    const std::size_t samples = smaller(most, job.samples - first);
    const std::size_t count = samples * each;
    auto arrays = sort_arrays_at<std::uint64_t>(memory.data(), count);
    sorted_taps<T> taps{
        first, samples, {nullptr, count, number_bits}, weights.data(), run_sums.data()};
    if (count != 0) {
      on.launch(list_taps_kernel<T>, blocks_for(samples * job.points.size()), job, taps,
                arrays.entries);
    }
    radix_sort(on, arrays, count, number_bits, cell_bits);
    taps.items.words = arrays.entries;
    if (count >= tap_run) {
      on.launch(full_runs_kernel<T>, blocks_for(count / tap_run * job.channels), job, taps);
    }
    const channel_threads threads{samples * job.cells.size(), job.channels, job.x_gradient.part};
    on.launch(cells_kernel<T>, blocks_for(threads.size()), job, taps, threads);
  }
}

}  // namespace resampling

template <real T>
void run_grid(const cuda_executor& on, const grid_job<T>& job) {
  const std::size_t points = job.samples * job.points.size();
  if (job.x_gradient.elements.is_given() && job.samples != 0 && job.channels != 0) {
    resampling::scatter_taps<T>(on, job);
  }
  if (job.grid_gradient.elements.is_given() && points != 0) {
    on.launch(resampling::grid_gradient_kernel<T>, blocks_for(points), job);
  }
  const resampling::channel_threads threads{points, job.channels, job.out.part};
  if (job.out.elements.is_given() && threads.size() != 0) {
    on.launch(resampling::sample_kernel<T>, blocks_for(threads.size()), job, threads);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
