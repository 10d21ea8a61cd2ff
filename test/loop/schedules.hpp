// One schedule type for many ways to run tasks, so that the loop's tests are built once.
#pragma once

#include <cstddef>
#include <functional>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

namespace test {

struct chosen_schedule {
  using task = std::function<void(std::size_t)>;

  std::size_t team = 1;
  std::function<void(std::size_t, const task&)> run;

  void for_each(std::size_t tasks, const task& body) const { run(tasks, body); }
  [[nodiscard]] std::size_t concurrency() const { return team; }
};

inline chosen_schedule on_threads(std::size_t count) {
  return {count, [count](std::size_t tasks, const chosen_schedule::task& body) {
            samebits::threads{count}.for_each(tasks, body);
          }};
}

/// Claims many threads, and then runs the tasks one after another, the last first.
inline chosen_schedule serially_backwards() {
  return {8, [](std::size_t tasks, const chosen_schedule::task& body) {
            while (tasks != 0) body(--tasks);
          }};
}

}  // namespace test
