// What the GPU's kernels for convolution share: where a row and a step of a product find their
// elements, and where a sum goes.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A position or a tap. The sum of one of each is an element of the source, if `at` is inside it.
struct alignas(16) gather_place {
  std::size_t source;
  std::size_t own;  ///< its offset in the cells, or in the weights
  unsigned at[3];
};

/// The positions or the taps of one phase.
struct place_grid {
  std::size_t size;
  unsigned counts[3];
  unsigned at_steps[3];
  std::size_t source_steps[4];
  std::size_t own_steps[4];
  gather_place first;

  /// By its number in row-major order.
  [[nodiscard]] __device__ __noinline__ gather_place operator[](std::size_t number) const {
    gather_place place = first;
#pragma unroll
    for (int i = 2; i >= 0; --i) {
      if (counts[i] == 1) continue;
      const std::size_t rest = number / counts[i];
      const auto index = static_cast<unsigned>(number - rest * counts[i]);
      place.source += index * source_steps[i + 1];
      place.own += index * own_steps[i + 1];
      place.at[i] += index * at_steps[i];
      number = rest;
    }
    place.source += number * source_steps[0];
    place.own += number * own_steps[0];
    return place;
  }
};

/// One product for each phase and group. Its runs are cut into `parts` subtrees of `part_runs`.
template <real T>
struct device_convolution : convolution_job {
  std::size_t most_rows;  ///< of a phase
  std::size_t part_runs;
  std::size_t parts;
  T* part_sums;  ///< null for one part

  /// Whether a row and a step meet in the source, and not in its padding.
  [[nodiscard]] __device__ SAMEBITS_INLINE bool is_inside(const gather_place& a,
                                                          const gather_place& b) const {
    bool inside = true;
#pragma unroll
    for (int i = 0; i < 3; ++i) inside &= a.at[i] + b.at[i] < static_cast<unsigned>(axes[i].source);
    return inside;
  }

  /// The sums of the parts of one element of the result.
  [[nodiscard]] __device__ SAMEBITS_INLINE T* parts_of(std::size_t phase, std::size_t row,
                                                       std::size_t channel) const {
    return part_sums + ((phase * most_rows + row) * groups * columns + channel) * parts;
  }

  /// `own` is the row's.
  __device__ SAMEBITS_INLINE void write_result(std::size_t own, std::size_t group,
                                               std::size_t column, T sum) const {
    if (bias.elements.is_given()) {
      const std::size_t at = group * bias.group_stride + column * bias.column_stride;
      sum = pinned::add(sum, bias.elements.template real_at<T>(at));
    }
    out.elements.set(own + group * out.group_stride + column * out.column_stride, sum);
  }

  /// `factor()` and `result()`, which as parameters of a kernel must have fixed addresses.
  convolution_array other;
  convolution_array out;
};

/// What a block works on, in shared memory: one part of one phase.
struct convolution_task {
  place_grid grids[2];  ///< the rows and the steps
  gather_place run[run_length];
  std::size_t phase;
  std::size_t part;
  std::size_t first_step;
  unsigned length;  ///< of the part, which may be empty

  /// For one thread.
  template <real T>
  __device__ SAMEBITS_INLINE void start(const device_convolution<T>& job, std::size_t number) {
    part = number % job.parts;
    phase = number / job.parts;
    describe_phase(job, phase, grids[job.gives_weights ? 1 : 0], grids[job.gives_weights ? 0 : 1]);
    first_step = smaller(part * job.part_runs * run_length, grids[1].size);
    length = static_cast<unsigned>(smaller(job.part_runs * run_length, grids[1].size - first_step));
  }

  /// For all threads, which have finished with the run before. It starts at step `k` of the part,
  /// and past its end repeats the last.
  __device__ SAMEBITS_INLINE void list_run(unsigned k) {
    static_assert(block_threads == run_length);
    run[threadIdx.x] = grids[1][first_step + smaller(k + threadIdx.x, length - 1)];
    __syncthreads();
  }

  /// Passes on a thread's sum for a row that exists. `own` is the row's.
  template <real T>
  __device__ SAMEBITS_INLINE void finish(const device_convolution<T>& job, std::size_t row,
                                         std::size_t own, std::size_t group, std::size_t column,
                                         T sum) const {
    if (job.parts == 1) {
      job.write_result(own, group, column, sum);
    } else {
      job.parts_of(phase, row, group * job.columns + column)[part] =
          length == 0 && part != 0 ? identity<plus, T>() : sum;
    }
  }

  __device__ SAMEBITS_INLINE static void describe_phase(const convolution_job& job,
                                                        std::size_t number, place_grid& positions,
                                                        place_grid& taps) {
    positions = {job.samples, {}, {}, {job.source.strides[0]}, {job.cells.strides[0]}, {}};
    taps = {job.channels, {}, {}, {job.source.column_stride}, {job.weights.strides[0]}, {}};
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const convolution_axis& axis = job.axes[i];
      const std::size_t shift = number % axis.phases();
      number /= axis.phases();
      const axis_phase own = axis.phase_of(shift);
      const std::size_t in_source = job.source.strides[i + 1];
      const std::size_t in_cells = job.cells.strides[i + 1];
      const std::size_t in_weights = job.weights.strides[i + 1];
      positions.counts[i] = static_cast<unsigned>(divide_up(axis.positions - shift, axis.spread));
      positions.size *= positions.counts[i];
      positions.at_steps[i] = static_cast<unsigned>(axis.stride);
      positions.source_steps[i + 1] = axis.stride * in_source;
      positions.own_steps[i + 1] = axis.spread * in_cells;
      positions.first.at[i] = static_cast<unsigned>(own.first_source);
      positions.first.source += to_uint64(own.first_source) * in_source;
      positions.first.own += shift * in_cells;
      taps.counts[i] = static_cast<unsigned>(own.taps);
      taps.size *= own.taps;
      taps.at_steps[i] = static_cast<unsigned>(axis.source_step);
      taps.source_steps[i + 1] = axis.source_step * in_source;
      taps.own_steps[i + 1] = (job.is_transposed ? 0 - axis.tap_step : 1) * in_weights;
      if (job.is_transposed) taps.first.own += (axis.taps - 1 - own.first_tap) * in_weights;
    }
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
