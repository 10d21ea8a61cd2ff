// Resampling, padding and their gradients on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/resample/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/resample/copies.hpp>
#include <samebits/detail/ops/resample/passes.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <class Job>
void copy_mapped_on_host(const executor& on, const Job& job) {
  SAMEBITS_UNLESS_PREBUILT(copy_mapped_on_host, (Job), on, job) { copy_in_lines(on, job); }
}
SAMEBITS_PREBUILD(copy_mapped_on_host, every<types<map_job>>);

template <real T>
void sum_taps_on_host(const executor& on, const tap_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(sum_taps_on_host, (T), on, job) { sum_taps_in_tiles(on, job); }
}
SAMEBITS_PREBUILD(sum_taps_on_host, every<reals>);

template <class Job>
void run_copies(const executor& on, const Job& job) {
  copy_mapped_on_host(on, job);
}

template <real T>
void run_taps(const executor& on, const tap_job<T>& job) {
  sum_taps_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
