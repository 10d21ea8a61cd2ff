// What the executor and the schedules wrap a loop's tasks in.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <exception>
#include <mutex>
#include <new>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::program_state {

/// How many unordered loops the calling thread has started and not finished. It lets a trace tell
/// calls in program order from those in a loop, even when the loop happens to run on one thread.
SAMEBITS_PROGRAM_WIDE thread_local int loop_depth = 0;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

class in_loop {
 public:
  in_loop() noexcept { ++program_state::loop_depth; }
  ~in_loop() { --program_state::loop_depth; }

  in_loop(const in_loop&) = delete;
  in_loop& operator=(const in_loop&) = delete;
};

/// Refers to a task body of any type, which does not throw and outlives the reference.
class task_ref {
 public:
  using function = void(const void* body, std::size_t task) noexcept;

  template <class Body>
  static void call(const void* body, std::size_t task) noexcept {
    (*static_cast<const Body*>(body))(task);
  }

  task_ref(function* run, const void* body) noexcept : body_(body), call_(run) {}

  template <std::invocable<std::size_t> Body>
  explicit task_ref(const Body& body) noexcept : task_ref(call<Body>, &body) {}

  void operator()(std::size_t task) const noexcept { call_(body_, task); }

 private:
  const void* body_;
  function* call_;
};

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

/// Runs `quick`, and if that runs out of memory, `frugal`, which does the same without allocating.
/// This is for the steps of a call that has begun to overwrite its input, and so must finish.
template <class Quick, class Frugal>
void unless_out_of_memory(const Quick& quick, [[maybe_unused]] const Frugal& frugal) {
#if defined(__cpp_exceptions)
  try {
    quick();
  } catch (const std::bad_alloc&) {
    frugal();
  }
#else
  quick();
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL
