// The schedule for the built-in pool.
//
// The CPU quota is the least of the process's control group and those above it, in cgroup v1 or v2,
// rounded up. Outside Linux, the default is the processors that are online.
//
// A worker blocks the signals that are sent to the process, but not faults such as SIGSEGV, so a
// crash handler runs. For SIGPIPE, SIGXFSZ, SIGPROF and SIGVTALRM it has the mask of the thread
// that started it, so failed writes and profilers behave as they do there.
// posix_spawnattr_setsigmask gives another mask to a process that a loop body starts.
//
// On Linux, a worker may run on the processors of the main thread and of the callers, so one pinned
// caller does not pin it. It has the main thread's niceness and scheduling policy; if a caller of
// low priority started it, the next caller of a higher one replaces it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <string_view>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/task_claims.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/exec/thread_pool.hpp>
#include <samebits/detail/platform/cpu_quota.hpp>
#include <samebits/detail/platform/environment.hpp>
#include <samebits/detail/platform/workers.hpp>
#include <samebits/schedule/schedule.hpp>
#include <samebits/schedule/sequential.hpp>

namespace samebits {
namespace program_state {

SAMEBITS_PROGRAM_WIDE std::atomic<int> default_threads{detail::not_yet_read};
SAMEBITS_PROGRAM_WIDE std::atomic<std::size_t> quota_in_processors{0};

}  // namespace program_state

namespace SAMEBITS_DETAIL {

inline int parse_thread_count(std::string_view text) {
  std::size_t count = 0;
  for (const char digit : text) {
    count = 10 * count + static_cast<std::size_t>(digit - '0');
    if (digit < '0' || digit > '9' || count > most_threads) {
      fail("threads", "SAMEBITS_THREADS is \"", text, "\"; use a whole number from 1 to ",
           most_threads, ", or 0 for one thread per processor");
    }
  }
  return static_cast<int>(count);
}

inline constexpr environment_setting default_threads{"SAMEBITS_THREADS", parse_thread_count,
                                                     &program_state::default_threads};

/// The processors of the caller's affinity mask, but no more than the quota at the first call.
inline std::size_t usable_processors() noexcept {
  std::size_t quota = program_state::quota_in_processors.load(std::memory_order_relaxed);
  if (quota == 0) {
    quota = cpu_quota(most_threads);
    program_state::quota_in_processors.store(quota, std::memory_order_relaxed);
  }
  return smaller(allowed_processors(), quota);
}

}  // namespace SAMEBITS_DETAIL

/// Runs the tasks on the calling thread and the library's pool, which starts on first need.
/// Calls may nest, come from several threads at once, and follow a fork.
class threads {
 public:
  /// As many threads as SAMEBITS_THREADS says, or else one per processor that the caller's affinity
  /// mask and the process's CPU quota allow.
  SAMEBITS_API threads() = default;

  /// At most `count` threads, the caller included. 0 asks for the default.
  template <integer Count>
  SAMEBITS_API constexpr explicit threads(Count count)
      : count_(detail::checked_size("threads", "the thread count", count)) {}

  /// If bodies throw, the lowest index's exception reaches the caller.
  template <std::invocable<std::size_t> Body>
  SAMEBITS_API void for_each(std::size_t tasks, Body&& body) const {
    const std::size_t team = tasks <= 1 ? 1 : detail::smaller(tasks, concurrency());
    if (team == 1) {
      sequential{}.for_each(tasks, body);
      return;
    }
    detail::guarded_loop(
        body, [&](detail::task_ref task) { detail::thread_pool::run(tasks, team, task); });
  }

  [[nodiscard]] SAMEBITS_API std::size_t concurrency() const {
    std::size_t count = count_;
    if (count == 0) count = static_cast<std::size_t>(detail::default_threads.get());
    if (count == 0) count = detail::usable_processors();
    return detail::smaller(count, detail::most_threads);
  }

 private:
  std::size_t count_ = 0;
};

}  // namespace samebits
