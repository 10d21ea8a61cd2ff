// Workers who take tasks in order. Each has a number, which picks its scratch memory.
#pragma once

#include <atomic>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each worker starts with the task of its own number, and then takes those that are left.
class task_counter {
 public:
  explicit task_counter(std::size_t workers) noexcept : is_shared_(workers != 1), next_(workers) {}

  [[nodiscard]] std::size_t after(std::size_t task) noexcept {
    return is_shared_ ? next_.fetch_add(1, std::memory_order_relaxed) : task + 1;
  }

 private:
  bool is_shared_;
  std::atomic<std::size_t> next_;
};

/// Calls `body(worker, task)` for each task, in the default floating-point mode.
template <class Body>
void share_tasks(const executor& on, std::size_t workers, std::size_t tasks, const Body& body) {
  task_counter counter{workers};
  on.for_chunks(workers, 1, [&](std::size_t worker, std::size_t /*one*/) {
    for (std::size_t task = worker; task < tasks; task = counter.after(task)) body(worker, task);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
