// grid_sample and its gradients on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/grid_sample/blocks.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void sample_grid_on_host(const executor& on, const grid_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(sample_grid_on_host, (T), on, job) { sample_in_blocks(on, job); }
}
SAMEBITS_PREBUILD(sample_grid_on_host, every<reals>);

template <real T>
void run_grid(const executor& on, const grid_job<T>& job) {
  sample_grid_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
