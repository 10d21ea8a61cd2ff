// On cuda_grid, the updates of many parameters share a launch.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/updates/definition.hpp>
#include <samebits/detail/prim/batch.cuh>
#include <samebits/detail/prim/lanewise/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Job>
struct element_updater {
  Job job;

  __device__ SAMEBITS_INLINE void operator()(std::size_t i) const {
    apply(job, scalar::lanewise::place<1>{{{i}}, 1});
  }
};

template <class JobAt>
void run_updates(const cuda_executor& on, std::size_t count, const JobAt& job_at) {
  using updates = indices_job<element_updater<decltype(job_at(count))>>;
  job_batch<updates> batch;
  for (std::size_t i = 0; i < count; ++i) {
    const auto job = job_at(i);
    const updates each{{job}, job.views.size()};
    batch.add(on, each, each.blocks());
  }
  batch.enqueue(on);
}

}  // namespace samebits::SAMEBITS_DETAIL
