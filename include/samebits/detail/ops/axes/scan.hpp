// Scans along an axis on a host schedule.
#pragma once

#include <concepts>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/axes/prefixes.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <class Op, class T>
void scan_lines(const executor& on, const axis_scan<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(scan_lines, (Op, T), on, job) {
#if !defined(SAMEBITS_ONLY_CALLS)
    if constexpr (real<T> && std::same_as<Op, plus>) {
      if (is_one_array(job)) return sum_prefixes_of_array(on, job);
    }
    scan_kernels<T> kernels{scan_across<Op, T>};
    if constexpr (real<T>) kernels.along = scan_array<Op, T>;
    if constexpr (real<T> && std::same_as<Op, plus>)
      kernels.short_rows = scan_within_vectors<Op, T>;
    scan_panels(on, job, kernels);
#endif
  }
}
SAMEBITS_PREBUILD(scan_lines, every<types<plus, multiplies, minimum, maximum>, axis_values>);

/// There are elements.
template <pinned_operator Op, number T>
void run_axis_scan(const executor& on, const axis_scan<T>& job) {
  scan_lines<Op>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
