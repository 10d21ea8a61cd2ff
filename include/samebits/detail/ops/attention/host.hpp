// Attention and its gradient on a host schedule.
#pragma once

#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/attention/definition.hpp>
#include <samebits/detail/ops/attention/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void run_attention(const executor& on, const attention_job<T>& job);

template <real T>
void run_attention(const executor& on, const attention_gradient_job<T>& job);

}  // namespace samebits::SAMEBITS_DETAIL
