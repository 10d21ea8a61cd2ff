// Scans along an axis on cuda_grid.
//
// A block takes a tile of some lines and some of their elements, in the order of memory. If lines
// are longer than that, a first launch finds the tiles' trees, and the next ones join those.
#pragma once

#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/scan.hpp>
#include <samebits/detail/ops/axes/sum.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr unsigned axis_scan_items = 8;
inline constexpr unsigned axis_scan_tile = axis_scan_items * block_threads;

/// A tile has `span` elements of each line, which are `2^log_unit` apart in it. Its lines are
/// `2^log_spacing` apart.
template <number T>
struct scan_tiling {
  unsigned span;
  int log_unit;
  int log_spacing;
  std::size_t panels;
  T* subtrees;  ///< row k - 1 has each line's greatest subtree that ends where tile k starts
  bool finds_trees;
};

template <pinned_operator Op, number T>
__global__ void __launch_bounds__(block_threads)
    axis_scan_kernel(axis_scan<T> job, scan_tiling<T> tiling, std::size_t first_task) {
  __shared__ T prefixes[axis_scan_tile];
  const std::size_t task = first_task + blockIdx.x;
  const std::size_t tile = task / tiling.panels;
  const unsigned width = axis_scan_tile / tiling.span;
  const std::size_t first_line = task % tiling.panels * width;
  const auto line_of = [&](unsigned e) {
    return first_line + (e >> tiling.log_spacing & (width - 1));
  };
  const auto place_of = [&](unsigned e) { return e >> tiling.log_unit & (tiling.span - 1); };
  const auto flipped = [&](T value) {
    if constexpr (integer<T>) value ^= job.flip;
    return value;
  };
  const std::size_t lines = job.kept.size();
  const std::size_t first = tile * tiling.span;

#pragma unroll 2
  for (unsigned e = threadIdx.x; e < axis_scan_tile; e += block_threads) {
    const std::size_t i = first + place_of(e);
    T item{};
    if (line_of(e) < lines && i < job.reduced.size()) {
      item = job.x.template get<T>(job.kept.at(line_of(e)).of[in_x] + i * job.reduced.step(in_x));
    }
    prefixes[e] = flipped(item);
  }
  __syncthreads();
  // At each level, right halves take in the end of their left half, which does not change.
  for (unsigned half = 1U << tiling.log_unit; half < tiling.span << tiling.log_unit; half *= 2) {
    const unsigned within = half - (1U << tiling.log_unit);
#pragma unroll
    for (unsigned pair = threadIdx.x, k = 0; k < axis_scan_items / 2; ++k, pair += block_threads) {
      const unsigned left = pair + (pair & (0 - half));
      prefixes[left + half] = Op::apply(prefixes[left | within], prefixes[left + half]);
    }
    __syncthreads();
  }
#pragma unroll 1
  for (unsigned e = threadIdx.x; e < axis_scan_tile; e += block_threads) {
    const std::size_t line = line_of(e);
    const std::size_t i = first + place_of(e);
    if (line >= lines || i >= job.reduced.size()) continue;
    if (tiling.finds_trees) {
      if (place_of(e) + 1 == tiling.span) tiling.subtrees[tile * lines + line] = prefixes[e];
      continue;
    }
    T prefix = !job.is_exclusive  ? prefixes[e]
               : place_of(e) == 0 ? identity<Op, T>()
                                  : prefixes[e - (1U << tiling.log_unit)];
    for (std::size_t k = tile; k != 0; k &= k - 1) {
      prefix = Op::apply(tiling.subtrees[(k - 1) * lines + line], prefix);
    }
    if (job.is_exclusive) prefix = Op::apply(flipped(job.init), prefix);
    const std::size_t at = job.kept.at(line).of[in_y] + i * job.reduced.step(in_y);
    if (job.is_exclusive && i == 0 && job.out.template holds<T>()) {
      static_cast<T*>(job.out.data)[at] = job.init;  // a copy, which keeps a NaN's payload
    } else {
      job.out.set(at, flipped(prefix));
    }
  }
}

/// Joins the subtrees of `half` tiles in pairs.
template <pinned_operator Op, number T>
struct subtree_joiner {
  T* subtrees;
  std::size_t lines;
  std::size_t half;

  __device__ void operator()(std::size_t i) const {
    T* const right = subtrees + ((i / lines + 1) * 2 * half - 1) * lines + i % lines;
    *right = Op::apply(*(right - half * lines), *right);
  }
};

template <pinned_operator Op, number T>
void run_axis_scan(const cuda_executor& on, const axis_scan<T>& job) {
  const std::size_t lines = job.kept.size();
  const std::size_t length = job.reduced.size();
  const bool across = lines_of(job).suit_crossing();
  const std::size_t least_width =
      across ? smaller<std::size_t>(warp_size, ceil_power_of_two(lines)) : 1;
  const std::size_t span = smaller(ceil_power_of_two(length), axis_scan_tile / least_width);
  const std::size_t width = axis_scan_tile / span;
  const std::size_t before_last = divide_up(length, span) - 1;
  const scratch<T> subtrees{on, before_last * lines};
  scan_tiling<T> tiling{static_cast<unsigned>(span),
                        across ? floor_log2(width) : 0,
                        across ? 0 : floor_log2(span),
                        divide_up(lines, width),
                        subtrees.data(),
                        true};
  launch_each(on, axis_scan_kernel<Op, T>, before_last * tiling.panels, job, tiling);
  for (std::size_t half = 1; 2 * half <= before_last; half *= 2) {
    run_indices(on, 0, before_last / (2 * half) * lines, 1,
                subtree_joiner<Op, T>{subtrees.data(), lines, half});
  }
  tiling.finds_trees = false;
  launch_each(on, axis_scan_kernel<Op, T>, (before_last + 1) * tiling.panels, job, tiling);
}

}  // namespace samebits::SAMEBITS_DETAIL
