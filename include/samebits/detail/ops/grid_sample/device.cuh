// grid_sample and its gradients on cuda_grid.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/ops/grid_sample/points.cuh>
#include <samebits/detail/ops/grid_sample/scatter.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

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
