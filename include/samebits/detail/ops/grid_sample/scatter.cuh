// The gradient of grid_sample's x on cuda_grid. Taps are sorted by their cells, a piece at a time,
// and each cell's runs of terms carry on from piece to piece.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/ops/grid_sample/points.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/groups/device.cuh>
#include <samebits/detail/prim/sort/device.cuh>

namespace samebits::SAMEBITS_DETAIL::resampling {

/// A cell's terms so far, and the row of its second run. The later ones follow that.
struct cell_tally {
  unsigned long long terms;
  unsigned long long second_row;
};

/// Some cells of x's gradient, which are numbered through all samples, with a row of sums for each
/// of their runs. The first run of the band's cell i has row i.
template <real T>
struct cell_band {
  std::size_t first;
  std::size_t count;
  cell_tally* tallies;  ///< the one after the last counts the rows of later runs
  T* sums;
  std::size_t row_stride;
  std::size_t channel_stride;

  [[nodiscard]] __device__ T& sum(std::size_t cell, std::size_t run, std::size_t channel) const {
    const std::size_t row = run == 0 ? cell : tallies[cell].second_row + run - 1;
    return sums[row * row_stride + channel * channel_stride];
  }
};

/// The taps of some points, numbered by point and tap. Those outside the band have the cell after
/// its last.
template <real T>
struct sorted_taps {
  std::size_t first_point;  ///< numbered through all samples
  std::size_t points;
  sorted_items items;
  T* weights;  ///< by the taps' numbers
};

/// Without `words`, it only counts each cell's terms.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    list_taps_kernel(const __grid_constant__ grid_layout job, cell_band<T> band,
                     sorted_taps<T> taps, std::uint64_t* words) {
  const std::size_t* const sizes = job.rule.sizes;
  const std::size_t inner = job.rule.rank == 3 ? sizes[2] : 1;
  const std::size_t strides[]{sizes[1] * inner, inner, 1};
  for (std::size_t i = grid_thread(); i < taps.points; i += grid_threads()) {
    const std::size_t sample = (taps.first_point + i) / job.points.size();
    const device_point<T> point{job, sample, taps.first_point + i - sample * job.points.size()};
#pragma unroll 1
    for (unsigned tap = 0; tap < job.rule.taps(); ++tap) {
      const std::size_t offset = point.offset(job.rule, tap, strides);
      const std::size_t cell =
          smaller(offset == no_source ? offset : sample * job.cells.size() + offset - band.first,
                  band.count);
      if (words != nullptr) {
        const std::size_t number = i * job.rule.taps() + tap;
        words[number] = cell << taps.items.payload_bits | number;
        taps.weights[number] = point.weight(job.rule, tap);
      } else if (cell != band.count) {
        atomicAdd(&band.tallies[cell].terms, 1ULL);
      }
    }
  }
}

/// Gives rows to a cell whose terms are counted. Which rows it gets changes no sum.
struct row_dealer {
  cell_tally* tallies;
  std::size_t cells;

  __device__ void operator()(std::size_t cell) const {
    const unsigned long long terms = tallies[cell].terms;
    tallies[cell] = {0, terms <= tap_run
                            ? 0
                            : cells + atomicAdd(&tallies[cells].second_row, (terms - 1) / tap_run)};
  }
};

/// Takes the place of a cell's first item from its tally, so that item p is term `terms + p`. With
/// `closes`, it adds the place after its last.
struct tally_mover {
  cell_tally* tallies;
  sorted_items items;
  bool closes;

  __device__ void operator()(std::size_t p) const {
    const std::size_t neighbour = closes ? p + 1 : p - 1;
    if (neighbour < items.count && items.cell(neighbour) == items.cell(p)) return;
    tallies[items.cell(p)].terms += closes ? p + 1 : 0 - p;
  }
};

/// The threads of an item that starts a run, or takes one up again, add that run's terms.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    add_taps_kernel(const __grid_constant__ grid_layout job, cell_band<T> band, sorted_taps<T> taps,
                    channel_threads threads) {
  constexpr std::size_t each = channel_threads::channels_each;
  const sorted_items& items = taps.items;
  const sampled_array<const void>& from = job.out_gradient;
  const int tap_bits = floor_log2(job.rule.taps());
  for (std::size_t i = grid_thread(); i < threads.size(); i += grid_threads()) {
    std::size_t p = threads.item(i);
    const std::size_t cell = items.cell(p);
    if (cell == band.count) continue;
    const std::size_t term = band.tallies[cell].terms + p;
    if (term % tap_run != 0 && p != 0 && items.cell(p - 1) == cell) continue;
    const std::size_t end = smaller(p + tap_run - term % tap_run, items.count);
    const std::size_t sample = (band.first + cell) / job.cells.size();
    const std::size_t first = threads.channel(i);
    T sums[each]{};
#pragma unroll
    for (std::size_t k = 0; k < each; ++k) {
      const std::size_t c = first + k * threads.slices;
      if (c < job.channels && term % tap_run != 0) sums[k] = band.sum(cell, term / tap_run, c);
    }
#pragma unroll 1
    for (; p < end && items.cell(p) == cell; ++p) {
      const std::size_t number = items.payload(p);
      const std::size_t point =
          taps.first_point + (number >> tap_bits) - sample * job.points.size();
      const std::size_t start = sample * from.sample + job.points.at(point).of[job.in_out];
#pragma unroll
      for (std::size_t k = 0; k < each; ++k) {
        const std::size_t c = first + k * threads.slices;
        if (c >= job.channels) break;
        sums[k] = pinned::fused_multiply_add(
            taps.weights[number], from.elements.real_at<T>(start + c * from.part), sums[k]);
      }
    }
#pragma unroll
    for (std::size_t k = 0; k < each; ++k) {
      const std::size_t c = first + k * threads.slices;
      if (c < job.channels) band.sum(cell, term / tap_run, c) = sums[k];
    }
  }
}

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    join_runs_kernel(const __grid_constant__ grid_layout job, cell_band<T> band,
                     channel_threads threads) {
  const sampled_array<void>& to = job.x_gradient;
  for (std::size_t i = grid_thread(); i < threads.size(); i += grid_threads()) {
    const std::size_t cell = threads.item(i);
    const std::size_t sample = (band.first + cell) / job.cells.size();
    const std::size_t terms = band.tallies[cell].terms;
    const std::size_t runs = terms == 0 ? 0 : (terms - 1) / tap_run;
    const std::size_t start =
        sample * to.sample + job.cells.at(band.first + cell - sample * job.cells.size()).of[0];
#pragma unroll 1
    for (std::size_t c = threads.channel(i); c < job.channels; c += threads.slices) {
      T levels[most_run_levels];
#pragma unroll 1
      for (std::size_t r = 0; r < runs; ++r) {
        scalar::resampling::push_run(levels, r, band.sum(cell, r, c));
      }
      const T last = terms == 0 ? T{0} : band.sum(cell, runs, c);
      to.elements.set(start + c * to.part, scalar::resampling::with_last_run(levels, runs, last));
    }
  }
}

/// Sorts the taps of the band's samples, `most_taps` at a time.
template <real T>
void scatter_band(const cuda_executor& on, const grid_layout& job, std::size_t first_cell,
                  std::size_t cells, std::size_t most_taps) {
  const std::size_t first = first_cell / job.cells.size() * job.points.size();
  const std::size_t end = divide_up(first_cell + cells, job.cells.size()) * job.points.size();
  const std::size_t side_by_side = smaller(most_taps / job.rule.taps(), end - first);
  const std::size_t rows = cells + (end - first) * job.rule.taps() / tap_run;
  const scratch<cell_tally> tallies{on, cells + 1};
  const scratch<T> sums{on, rows * job.channels};
  const scratch<T> weights{on, side_by_side * job.rule.taps()};
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, weights.size())};
  const bool are_adjacent = job.x_gradient.part == 1;
  const cell_band<T> band{first_cell,
                          cells,
                          tallies.data(),
                          sums.data(),
                          are_adjacent ? job.channels : 1,
                          are_adjacent ? 1 : rows};
  on.clear(tallies.data(), tallies.size());
  if (first != end) {
    on.launch(list_taps_kernel<T>, blocks_for(end - first), job, band,
              sorted_taps<T>{first, end - first, {}, nullptr},
              static_cast<std::uint64_t*>(nullptr));
    run_indices(on, 0, cells, 1, row_dealer{band.tallies, cells});
  }
  for (std::size_t point = first; point < end; point += side_by_side) {
    const std::size_t points = smaller(side_by_side, end - point);
    const std::size_t count = points * job.rule.taps();
    auto arrays = sort_arrays_at<std::uint64_t>(memory.data(), count);
    sorted_taps<T> taps{point, points, {nullptr, count, bits_below(count)}, weights.data()};
    on.launch(list_taps_kernel<T>, blocks_for(points), job, band, taps, arrays.entries);
    radix_sort(on, arrays, count, taps.items.payload_bits, bits_below(cells + 1));
    taps.items.words = arrays.entries;
    const channel_threads threads{count, job.channels, job.out_gradient.part};
    run_indices(on, 0, count, 1, tally_mover{band.tallies, taps.items, false});
    on.launch(add_taps_kernel<T>, blocks_for(threads.size()), job, band, taps, threads);
    run_indices(on, 0, count, 1, tally_mover{band.tallies, taps.items, true});
  }
  const channel_threads threads{cells, job.channels, job.x_gradient.part};
  on.launch(join_runs_kernel<T>, blocks_for(threads.size()), job, band, threads);
}

/// A band takes the memory of x's gradient, or `least_bytes` if that is more. So no sample is cut
/// into more than about ten. Later runs take at most half that of out's gradient.
template <real T>
void scatter_taps(const cuda_executor& on, const grid_layout& job,
                  std::size_t least_bytes = std::size_t{32} << 20,
                  std::size_t most_taps = std::size_t{1} << 21) {
  const std::size_t all = job.samples * job.cells.size();
  const std::size_t bytes =
      larger(least_bytes, all * job.channels * real_bytes(job.x_gradient.elements.kind));
  std::size_t most =
      larger<std::size_t>(bytes / (sizeof(cell_tally) + job.channels * sizeof(T)), 1);
  if (most > job.cells.size()) most -= most % job.cells.size();
  for (std::size_t first = 0; first < all; first += most) {
    scatter_band<T>(on, job, first, smaller(most, all - first), most_taps);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL::resampling
