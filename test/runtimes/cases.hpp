// What must hold under a schedule over another runtime.
#pragma once

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/sum.hpp>
#include <samebits/context.hpp>
#include <samebits/detail/exec/workspace.hpp>

#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace test::runtimes {

namespace sb = samebits;

inline bool pool_has_started() { return sb::program_state::running_pool.load() != nullptr; }

/// Whether a sum of many tasks has the reference's bits. It holds the thread's scratch memory
/// meanwhile, as a product does, and any thread may call it.
template <class Schedule>
bool sums_right(const Schedule& how) {
  static const auto x = order_sensitive<float>(300'007);
  static const float expected = [] {
    const sb::fp_scope scope;
    return reference::tree_sum(x);
  }();
  static std::atomic<std::size_t> calls{0};
  const sb::detail::scratch<std::size_t> held{sb::detail::executor{}, 8};
  const std::size_t mark = held[0] = ++calls;
  const float total = sb::sum(sb::context<sb::philox4x32, sb::fixed_tree, Schedule>{how}, x);
  return bits_of(total) == bits_of(expected) && held[0] == mark;
}

/// Whether `team` tasks all run at once. Each waits for the others, for at most half a minute.
template <class Schedule>
bool runs_together(const Schedule& how, std::size_t team, std::atomic<std::size_t>& arrived) {
  std::atomic<bool> met{true};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{30};
  how.for_each(team, [&](std::size_t /*task*/) {
    for (++arrived; arrived < team && met;) {
      std::this_thread::sleep_for(std::chrono::microseconds{200});
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
  });
  return met;
}

template <class Schedule>
bool runs_together(const Schedule& how, std::size_t team) {
  std::atomic<std::size_t> arrived{0};
  return runs_together(how, team, arrived);
}

template <class Schedule>
void check_contract(const Schedule& how) {
  for (const std::size_t tasks : {0U, 1U, 2U, 7U, 5003U}) {
    std::vector<int> visits(tasks);
    how.for_each(tasks, [&](std::size_t i) { ++visits[i]; });
    CHECK(visits == std::vector<int>(tasks, 1));
  }
  CHECK(message_of<std::runtime_error>([&] {
          how.for_each(100, [](std::size_t i) {
            if (i >= 40) throw std::runtime_error{std::to_string(i)};
          });
        }) == "40");
  CHECK(sums_right(how));
  std::atomic<int> right{0};
  how.for_each(6, [&](std::size_t /*task*/) { right += sums_right(how) ? 1 : 0; });
  CHECK(right == 6);
}

}  // namespace test::runtimes
