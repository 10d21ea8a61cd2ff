// Attention and its gradient on a host schedule.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/attention/backward.hpp>
#include <samebits/detail/ops/attention/forward.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline void check_attention_indices(const executor& on, const attention_layout& job) {
  const attention_rule rule{job};
  for (std::size_t at = 0, end = rule.size(); at < end; ++at) {
    if (rule.broken_at(at)) rule.fault_at(at).raise(on.call());
  }
}

template <real T>
void attend_on_host(const executor& on, const attention_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(attend_on_host, (T), on, job) {
    check_attention_indices(on, job);
    if (job.batches * job.heads * job.queries * job.value_width == 0) return;
    attention_work<T>{on, job}.run(on);
  }
}
SAMEBITS_PREBUILD(attend_on_host, every<reals>);

template <real T>
void attend_backwards_on_host(const executor& on, const attention_gradient_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(attend_backwards_on_host, (T), on, job) {
    check_attention_indices(on, job);
    attention_gradient_work<T>{on, job}.run(on);
  }
}
SAMEBITS_PREBUILD(attend_backwards_on_host, every<reals>);

template <real T>
void run_attention(const executor& on, const attention_job<T>& job) {
  attend_on_host(on, job);
}

template <real T>
void run_attention(const executor& on, const attention_gradient_job<T>& job) {
  attend_backwards_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
