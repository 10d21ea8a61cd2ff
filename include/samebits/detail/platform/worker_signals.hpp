// Which signals the pool's workers take. Those sent to the process belong to the program's threads.
#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// These come from a thread's own instructions. If it blocks one, no crash handler runs.
inline constexpr int fault_signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

/// Threads that start during its lifetime have the asynchronous signals blocked from the outset.
class signals_blocked {
 public:
  signals_blocked() noexcept {
    sigset_t most;
    sigfillset(&most);
    // These stay as they are: a failed write raises the first two, and profilers the others.
    for (const int number : {SIGPIPE, SIGXFSZ, SIGPROF, SIGVTALRM}) sigdelset(&most, number);
    pthread_sigmask(SIG_BLOCK, &most, &before_);
  }

  ~signals_blocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  signals_blocked(const signals_blocked&) = delete;
  signals_blocked& operator=(const signals_blocked&) = delete;

 private:
  sigset_t before_{};
};

inline void accept_fault_signals() noexcept {
  sigset_t faults;
  sigemptyset(&faults);
  for (const int number : fault_signals) sigaddset(&faults, number);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

}  // namespace samebits::SAMEBITS_DETAIL
