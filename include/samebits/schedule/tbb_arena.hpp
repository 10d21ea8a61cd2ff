#pragma once

#if !__has_include(<oneapi/tbb/task_arena.h>)
#error \
    "samebits: the tbb_arena schedule needs oneTBB; install it, and link -ltbb or CMake's TBB::tbb"
#endif

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <concepts>
#include <cstddef>

#include <samebits/detail/exec/tasks.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits {

/// Runs the tasks in a oneTBB arena. It may be used from within TBB's own tasks and algorithms.
class tbb_arena {
 public:
  /// The arena that the calling thread is in at the time of each call.
  SAMEBITS_API tbb_arena() = default;

  /// `arena` must outlive the schedule and its copies.
  SAMEBITS_API explicit tbb_arena(oneapi::tbb::task_arena& arena) noexcept : arena_(&arena) {}

  /// If bodies throw, the lowest index's exception reaches the caller.
  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    if (tasks <= 1) {
      sequential{}.for_each(tasks, body);
      return;
    }
    detail::guarded_loop(body, [&](detail::task_ref task) { run(tasks, task); });
  }

  [[nodiscard]] SAMEBITS_API std::size_t concurrency() const {
    return static_cast<std::size_t>(arena_ != nullptr
                                        ? arena_->max_concurrency()
                                        : oneapi::tbb::this_task_arena::max_concurrency());
  }

 private:
  SAMEBITS_API void run(std::size_t tasks, detail::task_ref body) const {
    const auto in_this_arena = [&] {
      // A waiting thread must not take up another of the user's tasks, which may want a lock or a
      // thread-local value that the caller is using.
      oneapi::tbb::this_task_arena::isolate([&] {
        // Cancelling the user's group must not skip tasks, and so leave a wrong result.
        oneapi::tbb::task_group_context own{oneapi::tbb::task_group_context::isolated};
        oneapi::tbb::parallel_for(std::size_t{0}, tasks, body, own);
      });
    };
    if (arena_ != nullptr) {
      arena_->execute(in_this_arena);
    } else {
      in_this_arena();
    }
  }

  oneapi::tbb::task_arena* arena_ = nullptr;
};

}  // namespace samebits
