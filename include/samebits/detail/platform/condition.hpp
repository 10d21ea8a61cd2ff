#pragma once

#include <pthread.h>

#include <cstdint>
#include <ctime>
#include <mutex>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

inline std::int64_t nanoseconds_on(clockid_t clock) noexcept {
  timespec now{};
  static_cast<void>(clock_gettime(clock, &now));
  return now.tv_sec * nanoseconds_per_second + now.tv_nsec;
}

/// What the library needs of std::condition_variable, whose header is slow to compile.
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
