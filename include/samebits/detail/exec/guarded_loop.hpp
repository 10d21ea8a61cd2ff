#pragma once

#include <cstddef>

#include <samebits/detail/exec/first_failure.hpp>
#include <samebits/detail/exec/loop_depth.hpp>
#include <samebits/detail/exec/task_ref.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What every parallel schedule does around its runtime. `run(task_ref)` gets a form of `body` that
/// never throws, and the lowest index's exception is thrown once it has returned.
template <class Body, class Run>
void guarded_loop(Body& body, const Run& run) {
  const in_loop marker;
  first_failure failure;
  const auto guarded = [&](std::size_t task) noexcept { failure.run(task, body); };
  run(task_ref{guarded});
  failure.rethrow();
}

}  // namespace samebits::SAMEBITS_DETAIL
