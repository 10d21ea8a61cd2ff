// On cuda_grid, each element of a job has a thread, which runs the host's kernel at one lane.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Job>
__global__ void __launch_bounds__(block_threads) lanewise_kernel(const Job job) {
  for (std::size_t i = grid_thread(); i < job.views.size(); i += grid_threads()) {
    const auto start = job.views.at(i);
    apply(job, scalar::lanewise::place<sizeof start / sizeof i>{start, 1});
  }
}

template <class Job>
void run_lanewise(const cuda_executor& on, const Job& job) {
  if (job.views.size() != 0) on.launch(lanewise_kernel<Job>, blocks_for(job.views.size()), job);
}

}  // namespace samebits::SAMEBITS_DETAIL
