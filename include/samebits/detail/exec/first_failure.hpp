#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Makes tasks that run in any order fail as a plain loop would: every task below the lowest one
/// that throws still runs, and that one's exception is kept. Tasks above it may be skipped.
class first_failure {
 public:
  template <class Body>
  void run(std::size_t task, Body& body) noexcept {
#if defined(__cpp_exceptions)
    if (task > task_.load(std::memory_order_relaxed)) return;
    try {
      body(task);
    } catch (...) {
      const std::lock_guard lock{mutex_};
      if (task < task_.load(std::memory_order_relaxed)) {
        task_.store(task, std::memory_order_relaxed);
        exception_ = std::current_exception();
      }
    }
#else
    body(task);
#endif
  }

  /// Call when all tasks have returned.
  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<std::size_t> task_{highest<std::size_t>};
  std::mutex mutex_;
  std::exception_ptr exception_;
};

}  // namespace samebits::SAMEBITS_DETAIL
