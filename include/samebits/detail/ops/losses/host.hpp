// The losses on a host schedule.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/losses/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/losses/binary.hpp>
#include <samebits/detail/ops/losses/classes.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <class Rule>
[[gnu::noinline]] void check_elements(const executor& on, const Rule& rule) {
  const walk<1>& rows = rule.array.rows;
  on.for_chunks(rows.size(), on.chunk_size(rows.size(), kernel_grain),
                [&](std::size_t first, std::size_t count) {
                  const std::size_t step = rows.step(0);
                  for (auto line = rows.lines(first, count); line.length() != 0; line.next()) {
                    const std::size_t length = line.length();
                    for (std::size_t i = 0, at = line.start(0); i < length; ++i, at += step) {
                      if (rule.is_bad(at)) rule.fault_at(first + i).raise(on.call());
                    }
                    first += length;
                  }
                });
}

template <class Job>
void loss_on_host(const executor& on, const Job& job) {
  SAMEBITS_UNLESS_PREBUILT(loss_on_host, (Job), on, job) { share_loss(on, job); }
}
SAMEBITS_PREBUILD(loss_on_host, every<types<class_loss_job<float>, class_loss_job<double>,
                                            binary_loss_job<float>, binary_loss_job<double>>>);

template <real T>
void run_loss(const executor& on, const class_loss_job<T>& job) {
  if (job.has_labels) check_elements(on, label_rule{job.targets, job.classes, job.ignored});
  loss_on_host(on, job);
}

template <real T>
void run_loss(const executor& on, const binary_loss_job<T>& job) {
  if (!job.takes_logits && !job.is_gradient()) {
    check_elements(on, probability_rule<T>{job.x, "probabilities"});
    check_elements(on, probability_rule<T>{job.targets, "targets"});
  }
  loss_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
