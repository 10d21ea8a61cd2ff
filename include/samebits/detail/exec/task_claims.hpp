#pragma once

#include <atomic>
#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/tasks.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Hands the tasks of a loop out to a team, any member of which can finish it alone.
///
/// Each member starts on a range of its own, and then helps with the others'. So it finds in its
/// cache what it worked on in the last loop, and members seldom write to one counter.
class task_claims {
 public:
  task_claims(std::size_t tasks, std::size_t team, task_ref body) noexcept
      : body_(body),
        batch_(divide_up(tasks, team * most_claims)),
        count_(smaller(team, most_ranges)) {
    for (std::size_t r = 0, first = 0; r < count_; ++r) {
      ranges_[r].next.store(first, std::memory_order_relaxed);
      ranges_[r].end = first += (tasks - first) / (count_ - r);
    }
  }

  /// Returns when every task has been started, and those of this member have returned.
  void drain(std::size_t member) noexcept {
    for (std::size_t turn = 0; turn < count_; ++turn) {
      range& some = ranges_[(member + turn) % count_];
      while (some.any_left()) {
        const std::size_t first = some.next.fetch_add(batch_, std::memory_order_relaxed);
        for (std::size_t task = first; task < smaller(first + batch_, some.end); ++task)
          body_(task);
      }
    }
  }

  [[nodiscard]] bool any_left() const noexcept {
    for (std::size_t r = count_; r-- != 0;) {
      if (ranges_[r].any_left()) return true;
    }
    return false;
  }

 private:
  /// How often a member comes back for more tasks, at most, when the load is even.
  static constexpr std::size_t most_claims = 256;
  static constexpr std::size_t most_ranges = 32;

  struct range {
    std::atomic<std::size_t> next;
    std::size_t end;
    char apart[48];  // a cache line each

    [[nodiscard]] bool any_left() const noexcept {
      return next.load(std::memory_order_relaxed) < end;
    }
  };

  task_ref body_;
  std::size_t batch_;
  std::size_t count_;
  alignas(64) range ranges_[most_ranges];
};

}  // namespace samebits::SAMEBITS_DETAIL
