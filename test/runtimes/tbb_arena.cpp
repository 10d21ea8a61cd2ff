#include <doctest/doctest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>
#include <utility>

#include <samebits/schedule/tbb_arena.hpp>

#include "runtimes/cases.hpp"
#include "support/fp_modes.hpp"

namespace test::runtimes {
namespace {

/// Lets TBB start more threads than there are processors.
const tbb::global_control many{tbb::global_control::max_allowed_parallelism, 8};

}  // namespace

TEST_CASE("tbb_arena runs in the arena that it is given, or else in the caller's") {
  tbb::task_arena arena{3};
  CHECK(sb::tbb_arena{arena}.concurrency() == 3);
  CHECK(runs_together(sb::tbb_arena{arena}, 3));
  std::atomic<int> inside{0};
  const auto count = [&](std::size_t /*task*/) {
    if (tbb::this_task_arena::max_concurrency() == 3) ++inside;
  };
  sb::tbb_arena{arena}.for_each(50, count);
  arena.execute([&] {
    CHECK(sb::tbb_arena{}.concurrency() == 3);
    sb::tbb_arena{}.for_each(50, count);
  });
  CHECK(inside == 100);
  check_contract(sb::tbb_arena{arena});
  check_contract(sb::tbb_arena{});
  CHECK_FALSE(pool_has_started());
}

TEST_CASE("tbb_arena works within the user's loop, whatever mode the arena was made in") {
  const in_mode mode{fp_modes[3]};
  tbb::task_arena outer{4};
  tbb::task_arena other{2};
  std::atomic<int> right{0};
  outer.execute([&] {
    tbb::parallel_for(0, 24, [&](int i) {
      const sb::tbb_arena hows[]{{}, sb::tbb_arena{outer}, sb::tbb_arena{other}};
      right += sums_right(hows[i % 3]) ? 1 : 0;
    });
  });
  CHECK(right == 24);
  CHECK(current_mode() == fp_modes[3]);
  CHECK_FALSE(pool_has_started());
}

TEST_CASE("a thread that waits in a call takes up no other task of the user's") {
  thread_local bool in_a_call = false;
  std::atomic<int> intrusions{0};
  tbb::task_arena{4}.execute([&] {
    tbb::parallel_for(0, 60, [&](int /*i*/) {
      if (std::exchange(in_a_call, true)) ++intrusions;
      sb::tbb_arena{}.for_each(4, [](std::size_t task) {
        std::this_thread::sleep_for(std::chrono::microseconds{100 * task});
      });
      in_a_call = false;
    });
  });
  CHECK(intrusions == 0);
}

TEST_CASE("a call finishes although the user's group is cancelled") {
  bool right = false;
  tbb::task_arena{2}.execute([&] {
    tbb::task_group group;
    group.run_and_wait([&] {
      group.cancel();
      right = sums_right(sb::tbb_arena{});
    });
  });
  CHECK(right);
}

}  // namespace test::runtimes
