// Pooling on cuda_grid. A thread takes a cell, and a warp or a block takes one with a large box.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/pooling/definition.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/team_tree.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    pool_by_threads(const pooling_job<T> job) {
  for (std::size_t i = grid_thread(); i < job.cell_count(); i += grid_threads()) {
    pooled_cell<T>{job, i}.compute();
  }
}

/// No box is empty.
template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    pool_by_teams(const pooling_job<T> job, unsigned team) {
  __builtin_assume(job.task < pooling::maximum_gradient);
  for (std::size_t i = grid_thread() / team; i < job.cell_count(); i += grid_threads() / team) {
    const pooled_cell<T> cell{job, i};
    const auto term = [&](std::size_t tap) { return cell.term(static_cast<std::uint32_t>(tap)); };
    const bool leads = threadIdx.x % team == 0;
    if (job.task == pooling::average) {
      T sum = team_tree<plus, T>(team, cell.size(), term);
      const bool is_zoomed = !is_finite(sum);
      if (is_zoomed) {
        sum = team_tree<plus, T>(team, cell.size(), [&](std::size_t tap) {
          return cell.zoomed_term(static_cast<std::uint32_t>(tap));
        });
      }
      if (leads) cell.write_average(sum, is_zoomed);
      continue;
    }
    const T peak = team_tree<maximum, T>(team, cell.size(), term);
    const auto best = team_tree<minimum, std::uint32_t>(team, cell.size(), [&](std::size_t tap) {
      const T x = term(tap);
      const bool is_peak = is_nan(peak) ? is_nan(x) : rank(x) == rank(peak);
      return is_peak ? static_cast<std::uint32_t>(tap) : highest<std::uint32_t>;
    });
    if (leads) cell.write_maximum(best);
  }
}

template <real T>
void run_pooling(const cuda_executor& on, const pooling_job<T>& job) {
  std::size_t window = 1;
  bool may_be_empty = false;
  for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
    const pooled_axis& a = job.axes[axis];
    window *= a.is_adaptive ? job.span_of(axis, 1) : smaller(a.taps, a.input);
    may_be_empty = may_be_empty || a.dilation > a.input;
  }
  const std::size_t cells = job.cell_count();
  const unsigned team = job.is_gradient() || may_be_empty
                            ? 1
                            : team_size_for(cells, window, job.from.channel_stride == 1);
  if (team == 1) {
    on.launch(pool_by_threads<T>, blocks_for(cells), job);
  } else {
    on.launch(pool_by_teams<T>, blocks_for(cells, block_threads / team), job, team);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
