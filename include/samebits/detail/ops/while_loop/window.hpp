// Schedules the overlapped while_loop on the host. It has no parameters, so it is built once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/threads.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A window that slides over the iterations. Each one in it has a slot for its result.
///
/// Every task of the schedule is a worker, which starts the next iteration whenever a slot is free.
/// Whoever delivers the result that is due commits it, and those that queue behind it. So one
/// worker can finish the loop alone, and a worker waits only for others that are running.
template <class Lazily = void>  // so that files without a loop do not instantiate its vectors
class loop_window {
 public:
  loop_window(const loop_window&) = delete;
  loop_window& operator=(const loop_window&) = delete;

  /// Returns when a commit has ended the loop, and all work that had begun has returned.
  void slide(const executor& on) {
    workers_.resize(smaller(on.concurrency(), width()));
    while (!ended_) {
      regroup_ = false;
      on.for_chunks(workers_.size(), 1, [this](std::size_t task, std::size_t) { serve(task); });
    }
  }

  /// For a hostile schedule: the whole window works in that schedule's order, and then commits.
  void step(const executor& on) {
    while (!ended_) {
      const std::size_t count = smaller(width(), limit_ - next_);
      for (std::size_t i = 0; i < count; ++i) claim();
      on.for_chunks(count, 1, [this](std::size_t slot, std::size_t) {
        work(slot, iteration_[slot]);
        const auto held = lock_eagerly(mutex_);
        deliver(slot);
      });
      auto held = lock_eagerly(mutex_);
      commit_due(held);
      free_all();
    }
  }

 protected:
  loop_window(std::size_t width, std::size_t limit, bool on_arrival)
      : limit_(limit), on_arrival_(on_arrival), iteration_(width), queue_(width, none) {
    free_all();
  }

  ~loop_window() = default;

  /// Fills the slot.
  virtual void work(std::size_t slot, std::size_t iteration) noexcept = 0;

  /// Empties the slot, and says whether the loop goes on. It says no at the limit.
  virtual bool commit(std::size_t slot, std::size_t iteration) noexcept = 0;

 private:
  static constexpr std::size_t none = highest<std::size_t>;

  [[nodiscard]] std::size_t width() const noexcept { return queue_.size(); }

  void free_all() {
    free_.resize(width());
    for (std::size_t i = 0; i < width(); ++i) free_[i] = width() - 1 - i;
  }

  std::size_t claim() noexcept {
    const std::size_t slot = free_.back();
    free_.pop_back();
    iteration_[slot] = next_++;
    return slot;
  }

  void deliver(std::size_t slot) noexcept {
    queue_[(on_arrival_ ? arrivals_++ : iteration_[slot]) % width()] = slot;
  }

  void commit_due(std::unique_lock<std::mutex>& held) noexcept {
    if (committing_) return;
    committing_ = true;
    while (!ended_ && queue_[commits_ % width()] != none) {
      const std::size_t slot = queue_[commits_ % width()];
      queue_[commits_ % width()] = none;
      held.unlock();
      const bool goes_on = commit(slot, iteration_[slot]);
      held = lock_eagerly(mutex_);
      ++commits_;
      ended_ = !goes_on;
      free_.push_back(slot);
      announce();
    }
    committing_ = false;
  }

  void announce() noexcept {
    news_.fetch_add(1, std::memory_order_relaxed);
    if (ended_ || regroup_) {
      changed_.notify_all();
    } else {
      changed_.notify_one();
    }
  }

  /// A work-stealing schedule may start a worker on top of a task that some work is waiting for.
  /// So no worker waits for ever: if this gives false, all return and are started afresh.
  bool await_news(std::unique_lock<std::mutex>& held) noexcept {
    const std::size_t seen = news_.load(std::memory_order_relaxed);
    const auto any = [this, seen] { return news_.load(std::memory_order_relaxed) != seen; };
    held.unlock();
    poll_briefly(any);
    held = lock_eagerly(mutex_);
    return changed_.wait_for(held, patience_, any);
  }

  void serve(std::size_t task) noexcept {
    auto held = lock_eagerly(mutex_);
    // A thread that steals this task from within its own work would come to wait for itself.
    for (const std::optional<thread_id>& worker : workers_) {
      if (worker.has_value() && is_this_thread(*worker)) return;
    }
    workers_[task] = this_thread();
    while (!ended_ && !regroup_ && next_ != limit_) {
      if (!free_.empty()) {
        const std::size_t slot = claim();
        held.unlock();
        const std::int64_t start = steady_nanoseconds();
        work(slot, iteration_[slot]);
        const std::int64_t took = steady_nanoseconds() - start;
        held = lock_eagerly(mutex_);
        if (!regroup_ && 8 * took > patience_) patience_ = 8 * took;
        deliver(slot);
        commit_due(held);
      } else if (!await_news(held)) {
        regroup_ = true;
        announce();
      }
    }
    workers_[task].reset();
  }

  std::size_t limit_;
  bool on_arrival_;
  std::mutex mutex_;  // for all below, except the iteration of a slot that is in use
  condition changed_;
  std::atomic<std::size_t> news_{0};
  std::vector<std::size_t> iteration_;  // of each slot
  std::vector<std::size_t> queue_;      // a ring: the filled slot for each coming commit, or none
  std::vector<std::size_t> free_;
  std::vector<std::optional<thread_id>> workers_;
  std::int64_t patience_ = 50'000'000;  // nanoseconds, or well above the longest work
  std::size_t next_ = 0;
  std::size_t arrivals_ = 0;
  std::size_t commits_ = 0;
  bool committing_ = false;
  bool regroup_ = false;
  bool ended_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL
