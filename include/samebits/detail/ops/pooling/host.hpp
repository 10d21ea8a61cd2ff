// Pooling on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/pooling/plan.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void pool_on_host(const executor& on, const pooling_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(pool_on_host, (T), on, job) { share_pooling(on, job); }
}
SAMEBITS_PREBUILD(pool_on_host, every<reals>);

template <real T>
void run_pooling(const executor& on, const pooling_job<T>& job) {
  pool_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
