// Convolution and its gradients on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/convolution/work.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void convolve_on_host(const executor& on, const convolution_job& job) {
  SAMEBITS_UNLESS_PREBUILT(convolve_on_host, (T), on, job) { share_convolution(on, job, T{}); }
}
SAMEBITS_PREBUILD(convolve_on_host, every<reals>);

/// The result has elements. The last argument only gives the type of the arithmetic.
template <real T>
void run_convolution(const executor& on, const convolution_job& job, T /*type*/) {
  convolve_on_host<T>(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
