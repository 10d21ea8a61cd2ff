#pragma once

#include <cstddef>
#include <new>

#include <samebits/detail/exec/task_ref.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// No algorithm makes more tasks than this for up to 1,024 threads. A user's loop may.
inline constexpr std::size_t most_recorded_tasks = 8192;

/// `how.for_each(tasks, body)`. If the schedule runs out of memory for its own needs, this thread
/// runs the tasks that are left, since those that have run may have overwritten the input.
template <class Schedule>
void run_every_task(const Schedule& how, std::size_t tasks, task_ref body) {
#if defined(__cpp_exceptions)
  if (tasks <= most_recorded_tasks) {
    bool has_run[most_recorded_tasks];
    __builtin_memset(has_run, 0, tasks);
    const auto recorded = [&has_run, body](std::size_t task) noexcept {
      has_run[task] = true;
      body(task);
    };
    try {
      how.for_each(tasks, task_ref{recorded});
    } catch (const std::bad_alloc&) {
      for (std::size_t task = 0; task < tasks; ++task) {
        if (!has_run[task]) body(task);
      }
    }
    return;
  }
#endif
  how.for_each(tasks, body);
}

}  // namespace samebits::SAMEBITS_DETAIL
