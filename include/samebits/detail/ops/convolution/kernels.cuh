// The GPU's kernels for convolution: matmul's tiles with factors that are gathered, plain chains
// for groups with few columns, and the joining of parts.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/convolution/places.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/tiles.cuh>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Joins the sums of a leaf to the stack of subtrees. The last leaves them the whole tree.
template <real T, int Levels, int Count>
__device__ SAMEBITS_INLINE void join_leaf(T (&subtrees)[Levels][Count], T (&sums)[Count],
                                          std::size_t leaf, bool is_last) {
  const tree_step step = step_at(leaf, 1, is_last);
#pragma unroll 1
  for (std::size_t level = step.height; level-- > step.height - step.joins;) {
#pragma unroll
    for (int s = 0; s < Count; ++s) sums[s] = pinned::add(subtrees[level][s], sums[s]);
  }
  if (is_last) return;
#pragma unroll
  for (int s = 0; s < Count; ++s) {
    subtrees[step.height - step.joins][s] = sums[s];
    sums[s] = T{0};
  }
}

/// Four elements, for which the type is asked once. Those that do not exist are `absent`.
template <real T>
struct four_reads {
  std::size_t at[4];
  bool exists[4];

  __device__ SAMEBITS_INLINE void read(const stored_output& from, T absent, T (&to)[4]) const {
    if (std::same_as<T, double> || from.kind == element_kind::float32) {
#pragma unroll
      for (int i = 0; i < 4; ++i) to[i] = exists[i] ? from.element<T>(at[i]) : absent;
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) to[i] = exists[i] ? from.real_at<T>(at[i]) : absent;
    }
  }
};

/// A thread's four elements of a stage: of one line at four steps, or `along_k` of four lines at
/// one step. Neighbouring threads differ in the other index.
template <class Tile>
struct stage_share {
  unsigned line;
  unsigned step;
  unsigned line_gap;
  unsigned step_gap;

  __device__ SAMEBITS_INLINE explicit stage_share(bool along_k)
      : line(along_k ? threadIdx.x / Tile::depth : threadIdx.x % Tile::side),
        step(along_k ? threadIdx.x % Tile::depth : threadIdx.x / Tile::side),
        line_gap(along_k ? block_threads / Tile::depth : 0),
        step_gap(along_k ? 0 : block_threads / Tile::side) {}

  template <real T>
  __device__ SAMEBITS_INLINE void put(const T (&items)[4], typename Tile::stage& to) const {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) to.at[step + i * step_gap][line + i * line_gap] = items[i];
  }
};

template <class Tile, real T>
__global__ void __launch_bounds__(block_threads, Tile::each == 8 ? 1 : 2)
    convolution_tile_kernel(const device_convolution<T> job, std::size_t first_task) {
  constexpr int count = Tile::each * Tile::each;
  __shared__ typename Tile::stage a_stages[2];
  __shared__ typename Tile::stage b_stages[2];
  __shared__ gather_place rows[Tile::side];
  __shared__ convolution_task task;
  T subtrees[Tile::levels][count];

  const std::size_t number = first_task + blockIdx.x;
  const std::size_t across = divide_up(job.columns, Tile::side);
  const std::size_t down = divide_up(job.most_rows, Tile::side);
  const std::size_t column = number % across * Tile::side;
  const std::size_t row = number / across % down * Tile::side;
  const std::size_t group = number / across / down % job.groups;
  if (threadIdx.x == 0) task.start(job, number / across / down / job.groups);
  __syncthreads();
  if (row >= task.grids[0].size) return;
  // Lines past the end repeat the last.
  const auto height =
      static_cast<unsigned>(smaller<std::size_t>(task.grids[0].size - row, Tile::side));
  const auto width = static_cast<unsigned>(smaller<std::size_t>(job.columns - column, Tile::side));
  if (threadIdx.x < Tile::side) {
    rows[threadIdx.x] = task.grids[0][row + smaller(threadIdx.x, height - 1)];
  }
  __syncthreads();

  const stage_share<Tile> a{job.gives_weights != (job.source.column_stride == 1)};
  const stage_share<Tile> b{job.other.column_stride != 1};
  const std::size_t a_first = group * job.source.group_stride;
  std::size_t b_lines[4];
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    b_lines[i] = group * job.other.group_stride +
                 (column + smaller(b.line + i * b.line_gap, width - 1)) * job.other.column_stride;
  }
  // A warp is 4 threads by 8, as in matmul.
  const auto y = static_cast<int>(threadIdx.x / 64 * 4 + threadIdx.x / 8 % 4);
  const auto x = static_cast<int>(threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8);
  T sums[count]{};
  for (unsigned first = 0; first < task.length; first += run_length) {
    const unsigned length = smaller(task.length - first, unsigned{run_length});
    task.list_run(first);
    // Each turn fetches a stage while it multiplies the one before.
    for (unsigned k = 0; k < length + Tile::depth; k += Tile::depth) {
      const unsigned turn = k / Tile::depth % 2;
      T a_held[4]{};
      T b_held[4]{};
      if (k < length) {
        const gather_place* const steps = task.run + k;
        const gather_place fixed = *(a.line_gap == 0 ? rows + a.line : steps + a.step);
        const gather_place* const others = a.line_gap == 0 ? steps + a.step : rows + a.line;
        four_reads<T> of_a;
        four_reads<T> of_b;
#pragma unroll
        for (unsigned i = 0; i < 4; ++i) {
          const gather_place other = others[i * (a.line_gap + a.step_gap)];
          of_a.at[i] = a_first + fixed.source + other.source;
          of_a.exists[i] = job.is_inside(fixed, other) & (k + a.step + i * a.step_gap < length);
          of_b.at[i] = b_lines[i] + steps[b.step + i * b.step_gap].own;
          of_b.exists[i] = k + b.step + i * b.step_gap < length;
        }
        // Past the end the products are -0, which changes no sum.
        of_a.read(job.source.elements, T{0}, a_held);
        of_b.read(job.other.elements, identity<plus, T>(), b_held);
      }
      if (k != 0) multiply_stage<Tile, false>(a_stages[turn ^ 1], b_stages[turn ^ 1], y, x, sums);
      a.put(a_held, a_stages[turn]);
      b.put(b_held, b_stages[turn]);
      __syncthreads();
    }
    join_leaf(subtrees, sums, first / run_length, first + length == task.length);
  }

  // Through local memory, so that the code which writes a sum is built once.
#pragma unroll
  for (int s = 0; s < count; ++s) subtrees[0][s] = sums[s];
#pragma unroll 1
  for (int s = 0; s < count; ++s) {
    const auto i = static_cast<unsigned>(Tile::line(y, s / Tile::each));
    const auto j = static_cast<unsigned>(Tile::line(x, s % Tile::each));
    if (i >= height || j >= width) continue;
    task.finish(job, row + i, rows[i].own, group, column + j, subtrees[0][s]);
  }
}

/// How many channels of one row a thread of `convolution_chain_kernel` takes.
inline constexpr int chain_channels = 4;

/// Each thread reads its factors straight from global memory. `blocks` take one part of one phase.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    convolution_chain_kernel(const device_convolution<T> job, std::size_t blocks,
                             std::size_t first_task) {
  __shared__ convolution_task task;
  T subtrees[square_tile<T, 4>::levels][chain_channels];

  const std::size_t number = first_task + blockIdx.x;
  if (threadIdx.x == 0) task.start(job, number / blocks);
  __syncthreads();
  const std::size_t channels = job.groups * job.columns;
  const std::size_t across = divide_up(channels, chain_channels);
  const std::size_t thread = number % blocks * block_threads + threadIdx.x;
  const bool channels_last = job.source.column_stride == 1;
  const std::size_t row = channels_last ? thread / across : thread % job.most_rows;
  const std::size_t channel = channels_last ? thread % across : thread / job.most_rows;
  const bool exists = row < task.grids[0].size && channel < across;
  const gather_place place = task.grids[0][exists ? row : 0];
  std::size_t groups[chain_channels];
  std::size_t columns[chain_channels];
  std::size_t a_firsts[chain_channels];
  std::size_t b_firsts[chain_channels];
#pragma unroll
  for (int s = 0; s < chain_channels; ++s) {
    const std::size_t own = smaller(channel + to_uint64(s) * across, channels - 1);
    groups[s] = job.columns == 1 ? own : own / job.columns;
    columns[s] = own - groups[s] * job.columns;
    a_firsts[s] = place.source + groups[s] * job.source.group_stride;
    b_firsts[s] = groups[s] * job.other.group_stride + columns[s] * job.other.column_stride;
  }

  T sums[chain_channels]{};
  for (unsigned first = 0; first < task.length; first += run_length) {
    const unsigned length = smaller(task.length - first, unsigned{run_length});
    task.list_run(first);
#pragma unroll 1
    for (unsigned k = 0; exists && k < length; ++k) {
      const gather_place step = task.run[k];
      T a[chain_channels];
      T b[chain_channels];
      four_reads<T> of_a;
      four_reads<T> of_b;
#pragma unroll
      for (int s = 0; s < chain_channels; ++s) {
        of_a.at[s] = a_firsts[s] + step.source;
        of_a.exists[s] = job.is_inside(place, step);
        of_b.at[s] = b_firsts[s] + step.own;
        of_b.exists[s] = true;
      }
      of_a.read(job.source.elements, T{0}, a);
      of_b.read(job.other.elements, T{0}, b);
#pragma unroll
      for (int s = 0; s < chain_channels; ++s) {
        sums[s] = pinned::fused_multiply_add(a[s], b[s], sums[s]);
      }
    }
    __syncthreads();
    join_leaf(subtrees, sums, first / run_length, first + length == task.length);
  }
#pragma unroll
  for (int s = 0; s < chain_channels; ++s) {
    if (exists && channel + to_uint64(s) * across < channels) {
      task.finish(job, row, place.own, groups[s], columns[s], sums[s]);
    }
  }
}

/// `width` neighbouring threads, a power of two up to 32, join the parts of one element. Each takes
/// a subtree of `each` parts. `blocks` take one phase.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    convolution_join_kernel(const device_convolution<T> job, std::size_t blocks, unsigned width,
                            std::size_t each, std::size_t first_task) {
  __shared__ place_grid grids[2];
  T subtrees[56][1];

  const std::size_t number = first_task + blockIdx.x;
  const std::size_t phase = number / blocks;
  if (threadIdx.x == 0) convolution_task::describe_phase(job, phase, grids[0], grids[1]);
  __syncthreads();
  const place_grid& rows = grids[job.gives_weights ? 1 : 0];
  const std::size_t element = (number % blocks * block_threads + threadIdx.x) / width;
  const std::size_t row = element / (job.groups * job.columns);
  const std::size_t channel = element % (job.groups * job.columns);
  const std::size_t first = threadIdx.x % width * each;
  const std::size_t end = row < rows.size ? smaller(first + each, job.parts) : 0;
  T sum[] = {identity<plus, T>()};
  for (std::size_t part = first; part < end; ++part) {
    sum[0] = job.parts_of(phase, row, channel)[part];
    join_leaf(subtrees, sum, part - first, part + 1 == end);
  }
  for (unsigned step = 1; step < width; step *= 2) {
    sum[0] = pinned::add(sum[0], __shfl_down_sync(~0U, sum[0], step));
  }
  if (first != 0 || end == 0) return;
  job.write_result(rows[row].own, channel / job.columns, channel % job.columns, sum[0]);
}

}  // namespace samebits::SAMEBITS_DETAIL
