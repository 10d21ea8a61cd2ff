// Telling threads apart, and waiting for them, in the headers that samebits.hpp reaches. Other
// headers use std::thread and std::condition_variable. Here the standard's do not serve:
//
//   <thread>, <chrono>,    Each is slow to parse, in every file of a user's.
//   <condition_variable>
//   std::atomic::wait      It has no time limit, which a plugin's idle workers and while_loop need.
//   std::thread            It cannot say that the system refused a thread, except by throwing.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <cstdint>
#include <ctime>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/processor.hpp>

namespace samebits::SAMEBITS_DETAIL {

using thread_id = pthread_t;

inline thread_id this_thread() noexcept { return pthread_self(); }
inline bool is_this_thread(thread_id thread) noexcept {
  return pthread_equal(thread, pthread_self()) != 0;
}

inline void call_in_forked_children(void (*function)()) noexcept {
  pthread_atfork(nullptr, nullptr, function);
}

/// Sleeping and waking cost more than a short job, so every wait starts by polling briefly.
template <class Condition>
bool poll_briefly(Condition ready) noexcept {
  for (int attempt = 1; attempt <= 2048; ++attempt) {
    if (ready()) return true;
    if (attempt % 64 == 0) sched_yield();  // there may be more threads than processors
    pause_processor();
  }
  return false;
}

[[gnu::noinline]] inline std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex) noexcept {
  if (!poll_briefly([&mutex] { return mutex.try_lock(); })) mutex.lock();
  return {mutex, std::adopt_lock};
}

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

inline std::int64_t nanoseconds_on(clockid_t clock) noexcept {
  timespec now{};
  static_cast<void>(clock_gettime(clock, &now));
  return now.tv_sec * nanoseconds_per_second + now.tv_nsec;
}

inline std::int64_t steady_nanoseconds() noexcept { return nanoseconds_on(CLOCK_MONOTONIC); }

/// What the library needs of std::condition_variable.
class condition {
 public:
  condition() = default;
  condition(const condition&) = delete;
  condition& operator=(const condition&) = delete;
  ~condition() { pthread_cond_destroy(&handle_); }

  void notify_one() noexcept { pthread_cond_signal(&handle_); }
  void notify_all() noexcept { pthread_cond_broadcast(&handle_); }

  template <class Ready>
  void wait(std::unique_lock<std::mutex>& held, Ready ready) noexcept {
    while (!ready()) pthread_cond_wait(&handle_, held.mutex()->native_handle());
  }

  /// Gives up after about that many nanoseconds, and returns whether it is ready.
  template <class Ready>
  bool wait_for(std::unique_lock<std::mutex>& held, std::int64_t patience, Ready ready) noexcept {
    const std::int64_t end = nanoseconds_on(CLOCK_REALTIME) + patience;
    const timespec deadline{end / nanoseconds_per_second, end % nanoseconds_per_second};
    while (!ready()) {
      if (pthread_cond_timedwait(&handle_, held.mutex()->native_handle(), &deadline) != 0) {
        return ready();
      }
    }
    return true;
  }

 private:
  pthread_cond_t handle_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace samebits::SAMEBITS_DETAIL
