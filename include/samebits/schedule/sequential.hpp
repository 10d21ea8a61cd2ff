#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits {

/// Runs the tasks in order on the calling thread.
struct sequential {
  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    const detail::in_loop marker;
    for (std::size_t i = 0; i < tasks; ++i) body(i);
  }

  [[nodiscard]] SAMEBITS_API static constexpr std::size_t concurrency() noexcept { return 1; }
};

}  // namespace samebits
