// Starts the pool's workers, and says which signals they take, where they run and how urgently. A
// new thread would take all that from whichever caller happens to start it.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <initializer_list>
#include <span>

#include <samebits/core/number.hpp>
#include <samebits/detail/platform/threads.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// False if the system refuses. Signals that are sent to the process belong to the program's own
/// threads, so the worker has them blocked from the outset.
inline bool start_worker(thread_id& worker, void* (*run)(void*), void* argument) noexcept {
  sigset_t most;
  sigset_t before;
  sigfillset(&most);
  // These stay as they are: a failed write raises the first two, and profilers the others.
  for (const int number : {SIGPIPE, SIGXFSZ, SIGPROF, SIGVTALRM}) sigdelset(&most, number);
  pthread_sigmask(SIG_BLOCK, &most, &before);
  const bool started = pthread_create(&worker, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(worker);
  return started;
}

/// These come from a thread's own instructions. If it blocks one, no crash handler runs.
inline void accept_fault_signals() noexcept {
  sigset_t faults;
  sigemptyset(&faults);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigaddset(&faults, number);
  }
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

inline std::size_t online_processors() noexcept {
  return static_cast<std::size_t>(larger(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

#if defined(__linux__)

class processor_set {
 public:
  /// Those that the thread may run on: 0 names the caller, and the process's id its main thread.
  static processor_set of(pid_t thread) noexcept {
    processor_set set;
    sched_getaffinity(thread, sizeof set.bits_, set.bits_);
    return set;
  }

  static processor_set of_worker(thread_id worker) noexcept {
    processor_set set;
    pthread_getaffinity_np(worker, sizeof set.bits_, set.bits_);
    return set;
  }

  void give_to(thread_id worker) const noexcept {
    pthread_setaffinity_np(worker, sizeof bits_, bits_);
  }

  processor_set& add(const processor_set& more) noexcept {
    CPU_OR_S(sizeof bits_, bits_, bits_, more.bits_);
    return *this;
  }

  [[nodiscard]] bool has(int processor) const noexcept {
    return CPU_ISSET_S(static_cast<std::size_t>(processor), sizeof bits_, bits_);
  }

  [[nodiscard]] std::size_t size() const noexcept {
    return static_cast<std::size_t>(CPU_COUNT_S(sizeof bits_, bits_));
  }

 private:
  cpu_set_t bits_[most_threads / CPU_SETSIZE]{};
};

/// The processors that the calling thread may run on.
inline std::size_t allowed_processors() noexcept {
  const std::size_t count = processor_set::of(0).size();
  return count != 0 ? count : online_processors();
}

/// Workers may run wherever the main thread or a caller may, and so stay within the binding that
/// taskset or an MPI launcher gave to the process. They get the main thread's priority if they can.
class worker_placement {
 public:
  /// Called by each new worker. Any thread may lower its priority.
  static void take_main_priority() noexcept {
    const pid_t main = getpid();
    const int policy = sched_getscheduler(main) & ~SCHED_RESET_ON_FORK;
    const sched_param ordinary{};
    if (policy != SCHED_FIFO && policy != SCHED_RR) sched_setscheduler(0, policy, &ordinary);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, static_cast<id_t>(main)));
  }

  /// Raising a priority takes privileges, so the workers of a nicer caller must be replaced.
  [[nodiscard]] bool caller_outranks_workers() const noexcept {
    return held_back_to_ != not_held_back && niceness(0) < held_back_to_;
  }

  /// Whether the caller has processors that the workers lack, and which a team of that size would
  /// miss. It makes no system call unless there is a sign of that.
  [[nodiscard]] bool too_narrow_for(std::size_t team) const noexcept {
    if (everywhere_ || (team <= count_ && allowed_.has(sched_getcpu()))) return false;
    return processor_set::of(0).add(allowed_).size() != count_;
  }

  /// Places all workers, of which the caller has just started those from `first_new` on.
  [[gnu::cold]] void place(std::span<const thread_id> workers, std::size_t first_new) noexcept {
    allowed_ = processor_set::of(0).add(processor_set::of(getpid()));
    // Not from memory: someone may have moved the whole process since.
    if (first_new != 0) allowed_.add(processor_set::of_worker(workers[0]));
    for (const thread_id worker : workers) allowed_.give_to(worker);
    count_ = allowed_.size();
    everywhere_ = count_ >= online_processors();

    if (first_new == 0) held_back_to_ = not_held_back;
    if (first_new != workers.size() && niceness(0) > niceness(getpid())) {
      held_back_to_ = larger(held_back_to_, niceness(0));
    }
  }

 private:
  static constexpr int not_held_back = PRIO_MIN;

  static int niceness(pid_t thread) noexcept {
    const bool idle = (sched_getscheduler(thread) & ~SCHED_RESET_ON_FORK) == SCHED_IDLE;
    return idle ? PRIO_MAX : getpriority(PRIO_PROCESS, static_cast<id_t>(thread));
  }

  bool everywhere_ = false;
  int held_back_to_ = not_held_back;
  std::size_t count_ = 0;
  processor_set allowed_;
};

#else

inline std::size_t allowed_processors() noexcept { return online_processors(); }

struct worker_placement {
  static void take_main_priority() noexcept {}
  static bool caller_outranks_workers() noexcept { return false; }
  static bool too_narrow_for(std::size_t /*team*/) noexcept { return false; }
  static void place(std::span<const thread_id> /*workers*/, std::size_t /*first_new*/) noexcept {}
};

#endif

}  // namespace samebits::SAMEBITS_DETAIL
