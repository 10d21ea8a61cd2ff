// The least or greatest term of each line, on a host schedule.
#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/axes/ranks.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <number T>
extreme_goal goal_for(const axis_job<T>& job, bool greatest, bool locates = false) noexcept {
  const bool is_signed = integer<T> && job.x.is_signed;
  return {is_signed ? ranking<std::int64_t>::of(greatest).flip : ranking<T>::of(greatest).flip,
          locates};
}

template <class T>
void rank_over_axes(const executor& on, const axis_job<T>& job, const extreme_goal& goal) {
  SAMEBITS_UNLESS_PREBUILT(rank_over_axes, (T), on, job, goal) {
#if !defined(SAMEBITS_ONLY_CALLS)
    fold_panels<panel_ranks<T>>(on, job, goal);
#endif
  }
}
SAMEBITS_PREBUILD(rank_over_axes, every<axis_values>);

/// There are lines, and they have elements.
template <number T>
void find_axis_extremes(const executor& on, const axis_job<T>& job, const extreme_goal& goal) {
  rank_over_axes(on, job, goal);
}

}  // namespace samebits::SAMEBITS_DETAIL
