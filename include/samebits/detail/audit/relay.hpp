#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/tasks.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Real threads that take turns: each runs its share of the tasks, and then wakes the next. State
/// that is kept per thread is split as a pool would split it, but the same way every time, and
/// state that is shared is never raced for.
class relay {
 public:
  explicit relay(std::size_t size) : turns_(size) {}

  ~relay() {
    {
      const std::lock_guard held{mutex_};
      stopping_ = true;
    }
    for (std::condition_variable& turn : turns_) turn.notify_one();
    for (std::thread& runner : runners_) runner.join();
  }

  relay(const relay&) = delete;
  relay& operator=(const relay&) = delete;

  /// The tasks run in ascending order. A call during another keeps to its own thread.
  void run(std::size_t tasks, task_ref body) {
    std::unique_lock held{mutex_};
    if (body_ != nullptr || tasks <= 1) {
      held.unlock();
      for (std::size_t task = 0; task < tasks; ++task) body(task);
      return;
    }
    team_ = smaller(tasks, turns_.size());
    while (runners_.size() + 1 < team_) {
      runners_.emplace_back([this, seat = runners_.size() + 1] { serve(seat); });
    }
    body_ = &body;
    tasks_ = tasks;
    take_turn(0, held);
    turns_[0].wait(held, [this] { return seat_ == 0; });
    body_ = nullptr;
  }

 private:
  void take_turn(std::size_t seat, std::unique_lock<std::mutex>& held) {
    const auto start = [this](std::size_t of) {
      return of * (tasks_ / team_) + smaller(of, tasks_ % team_);
    };
    held.unlock();
    for (std::size_t task = start(seat); task < start(seat + 1); ++task) (*body_)(task);
    held.lock();
    seat_ = (seat + 1) % team_;
    turns_[seat_].notify_one();
  }

  void serve(std::size_t seat) {
    std::unique_lock held{mutex_};
    for (;;) {
      turns_[seat].wait(held, [&] { return stopping_ || seat_ == seat; });
      if (stopping_) return;
      take_turn(seat, held);
    }
  }

  std::mutex mutex_;
  std::vector<std::condition_variable> turns_;  // the caller has seat 0
  std::vector<std::thread> runners_;
  const task_ref* body_ = nullptr;
  std::size_t tasks_ = 0;
  std::size_t team_ = 1;
  std::size_t seat_ = 0;
  bool stopping_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL
