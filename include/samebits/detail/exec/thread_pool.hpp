#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/task_claims.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/platform/threads.hpp>
#include <samebits/detail/platform/unloading.hpp>
#include <samebits/detail/platform/workers.hpp>

namespace samebits::program_state {

/// A `thread_pool`. Code from several releases may share it, so a new layout needs a new name.
SAMEBITS_PROGRAM_WIDE std::atomic<void*> running_pool{nullptr};
SAMEBITS_PROGRAM_WIDE std::atomic<bool> pool_watches_fork{false};

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// The program's worker threads.
///
/// A caller posts a job and works on it too, and idle workers join in. No job needs a worker to
/// finish, so nested and concurrent calls cannot deadlock. The pool is never destroyed, which
/// keeps it usable from static destructors.
///
/// All workers run the code of the library or program that made the pool. Such a library stays
/// loaded. It cannot tell when its user has closed it, so its workers end once they are idle.
class thread_pool {
 public:
  /// Calls `body(i)` for each i in [0, tasks) on up to `threads` threads, this included.
  static void run(std::size_t tasks, std::size_t threads, task_ref body) {
    thread_pool* const pool = instance();
    job work{{tasks, threads, body}, threads - 1};
    if (pool != nullptr) pool->post(work);
    work.claims.drain(0);
    if (pool != nullptr) pool->withdraw(work);
  }

 private:
  struct job {
    task_claims claims;
    std::size_t free_seats;  // under the mutex, as is `next_job`
    job* next_job = nullptr;
    std::atomic<std::size_t> helpers{0};
  };

  static constexpr std::int64_t library_patience = nanoseconds_per_second;

  explicit thread_pool(bool in_library) noexcept : in_library_(in_library) {}

  /// Null if there is none yet, and the calling code is being unloaded.
  static thread_pool* instance() {
    void* pool = program_state::running_pool.load(std::memory_order_acquire);
    if (pool != nullptr) return static_cast<thread_pool*>(pool);
    const code_holder holder = stay_loaded();
    if (holder == code_holder::closing_library) return nullptr;
    // Callers that race here may each register; that is harmless, and a late one would not be.
    if (!program_state::pool_watches_fork.load()) {
      call_in_forked_children(abandon);
      program_state::pool_watches_fork.store(true);
    }
    auto* fresh = new thread_pool{holder == code_holder::library};
    if (program_state::running_pool.compare_exchange_strong(pool, fresh)) return fresh;
    delete fresh;
    return static_cast<thread_pool*>(pool);
  }

  /// A forked child has none of the workers, and the mutex may be held: it starts a new pool.
  static void abandon() noexcept {
    [[gnu::used]] static thread_pool* abandoned = nullptr;  // so that leak checkers can reach them
    if (auto* pool = static_cast<thread_pool*>(program_state::running_pool.exchange(nullptr))) {
      pool->older_ = abandoned;
      abandoned = pool;
    }
  }

  void post(job& work) noexcept {
    const std::size_t seats = work.free_seats;
    {
      const auto held = lock_eagerly(mutex_);
      const bool replace = placement_.caller_outranks_workers();
      if (replace || worker_count_ < seats || placement_.too_narrow_for(seats + 1)) {
        staff(larger(seats, worker_count_), replace);
      }
      work.next_job = jobs_;
      jobs_ = &work;
      posts_.fetch_add(1, std::memory_order_relaxed);
    }
    for (std::size_t i = 0; i < seats; ++i) posted_.notify_one();
  }

  void withdraw(job& work) noexcept {
    // In the child of a body that forked, the helpers do not exist.
    if (program_state::running_pool.load(std::memory_order_relaxed) != this) return;
    auto held = lock_eagerly(mutex_);
    job** link = &jobs_;
    while (*link != &work) link = &(*link)->next_job;
    *link = work.next_job;
    held.unlock();

    const auto done = [&work] { return work.helpers.load(std::memory_order_acquire) == 0; };
    if (poll_briefly(done)) return;
    held.lock();
    left_.wait(held, done);
  }

  /// If the system refuses a thread, the job runs on those that there are.
  [[gnu::cold, gnu::noinline]] void staff(std::size_t wanted, bool replace) noexcept {
    if (replace) dismiss();
    const std::size_t first_new = worker_count_;
    while (worker_count_ < wanted && start_worker(workers_[worker_count_], worker_main_, this)) {
      ++worker_count_;
    }
    placement_.place({workers_, worker_count_}, first_new);
  }

  /// Each worker ends when it has finished its part of a job.
  void dismiss() noexcept {
    worker_count_ = 0;
    posts_.fetch_add(1, std::memory_order_relaxed);
    posted_.notify_all();
  }

  [[nodiscard]] bool employs_caller_at(std::size_t index) const noexcept {
    return index < worker_count_ && is_this_thread(workers_[index]);
  }

  [[nodiscard]] job* open_job() const noexcept {
    for (job* work = jobs_; work != nullptr; work = work->next_job) {
      if (work->free_seats != 0 && work->claims.any_left()) return work;
    }
    return nullptr;
  }

  static void* worker_main(void* pool) noexcept {
    accept_fault_signals();
    worker_placement::take_main_priority();
    const workspace_owner owner;
    static_cast<thread_pool*>(pool)->serve();
    return nullptr;
  }

  void serve() noexcept {
    auto held = lock_eagerly(mutex_);
    std::size_t index = 0;
    while (index < worker_count_ && !employs_caller_at(index)) ++index;
    while (employs_caller_at(index)) {
      if (job* work = open_job()) {
        --work->free_seats;
        work->helpers.fetch_add(1, std::memory_order_relaxed);
        held.unlock();
        work->claims.drain(index + 1);
        held = lock_eagerly(mutex_);
        // From here on the caller may return, and `work` is gone.
        if (work->helpers.fetch_sub(1, std::memory_order_release) == 1) left_.notify_all();
      } else {
        const std::uint64_t seen = posts_.load(std::memory_order_relaxed);
        const auto news = [this, seen] { return posts_.load(std::memory_order_relaxed) != seen; };
        held.unlock();
        poll_briefly(news);
        held = lock_eagerly(mutex_);
        if (!in_library_ || index != 0) {
          posted_.wait(held, news);
        } else if (!posted_.wait_for(held, library_patience, news) && jobs_ == nullptr) {
          dismiss();
        }
      }
    }
  }

  std::mutex mutex_;
  condition posted_;
  condition left_;
  std::atomic<std::uint64_t> posts_{0};
  job* jobs_ = nullptr;
  std::size_t worker_count_ = 0;
  worker_placement placement_;
  bool in_library_;
  void* (*worker_main_)(void*) = worker_main;
  thread_pool* older_ = nullptr;
  thread_id workers_[most_threads]{};
};

}  // namespace samebits::SAMEBITS_DETAIL
