#pragma once

#include <pthread.h>

#include <mutex>

namespace samebits::detail {

/// What the pool needs of std::condition_variable, whose header is slow to compile.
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

 private:
  pthread_cond_t handle_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace samebits::detail
