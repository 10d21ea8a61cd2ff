// What all host schedules promise, alone and under for_each.
#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/for_each.hpp>

#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/schedules.hpp"

namespace schedule_test {
namespace {

namespace sb = samebits;
using test::message_of;

std::vector<std::size_t> order_of(std::uint64_t seed, std::size_t tasks) {
  std::vector<std::size_t> order;
  sb::shuffled{seed}.for_each(tasks, [&](std::size_t i) { order.push_back(i); });
  return order;
}

}  // namespace

TEST_CASE("each index runs once") {
  test::for_each_schedule([](const auto& ctx) {
    for (const std::size_t n : test::boundary_sizes(1 << 16)) {
      CAPTURE(n);
      std::vector<int> calls(n);
      ctx.schedule().for_each(n, [&](std::size_t i) { ++calls.at(i); });
      sb::for_each(ctx, n, [&](std::size_t i) { ++calls.at(i); });
      sb::for_each(ctx, 10, n + 10, [&](std::size_t i) { ++calls.at(i - 10); }, 7);
      CHECK(calls == std::vector<int>(n, 3));
    }
  });
}

TEST_CASE("indices and grains have 64 bits") {
  test::for_each_schedule([](const auto& ctx) {
    for (const std::uint64_t first : {std::uint64_t{UINT32_MAX - 50}, UINT64_MAX - 100}) {
      std::vector<int> calls(100);
      const auto body = [&](std::size_t i) { ++calls.at(i - first); };
      sb::for_each(ctx, first, first + 100, body);
      sb::for_each(ctx, first, first + 100, body, UINT64_MAX);
      CHECK(calls == std::vector<int>(100, 2));
    }
  });
}

TEST_CASE("a grain's indices run in order on one thread") {
  test::for_each_schedule([](const auto& ctx) {
    std::vector<std::thread::id> runner(1003);
    std::atomic<int> strays = 0;
    const auto body = [&](std::size_t i) {
      runner[i] = std::this_thread::get_id();
      if ((i - 3) % 10 != 0 && runner[i - 1] != runner[i]) ++strays;
    };
    sb::for_each(ctx, 3, runner.size(), body, 10);
    CHECK(strays == 0);
  });
}

/// Says how many tasks its last loop had.
struct counting_schedule {
  std::size_t threads;
  std::size_t* tasks;

  void for_each(std::size_t count, const auto& body) const {
    *tasks = count;
    for (std::size_t i = 0; i < count; ++i) body(i);
  }
  [[nodiscard]] std::size_t concurrency() const { return threads; }
};

TEST_CASE("a long loop has enough tasks for its threads, and not one for each index") {
  const auto tasks_of = [](std::size_t threads, std::size_t count) {
    std::size_t tasks = 1;
    const sb::context<sb::philox4x32, sb::fixed_tree, counting_schedule> ctx{0, {threads, &tasks}};
    sb::for_each(ctx, count, [](std::size_t /*i*/) {});
    return tasks;
  };
  CHECK(tasks_of(1, 16'384) == 1);
  CHECK(tasks_of(4, 16'384) == 256);
  CHECK(tasks_of(4, 100) == 100);
}

TEST_CASE("the lowest index's exception reaches the caller, and all below it ran") {
  test::dice roll{1};
  test::for_each_schedule([&](const auto& ctx) {
    for (int trial = 0; trial < 40; ++trial) {
      const std::size_t n = 1 + roll.size(16);
      const std::size_t lowest = roll.below(n);
      const std::size_t period = 1 + roll.size(10);
      std::vector<std::size_t> calls(n);
      const auto body = [&](std::size_t i) {
        if (i >= lowest && (i - lowest) % period == 0) throw std::range_error{std::to_string(i)};
        if (i < lowest) ++calls[i];
      };
      CHECK(message_of<std::range_error>([&] { ctx.schedule().for_each(n, body); }) ==
            std::to_string(lowest));
      CHECK(message_of<std::range_error>([&] { sb::for_each(ctx, n, body); }) ==
            std::to_string(lowest));
      CHECK(std::accumulate(calls.begin(), calls.end(), std::size_t{0}) == 2 * lowest);
    }
  });
}

TEST_CASE("shuffled has a hostile order that its seed fixes") {
  CHECK(order_of(1, 1000) == order_of(1, 1000));
  const std::vector<std::size_t> order = order_of(1, 1000);
  int rises = 0;
  for (std::size_t i = 1; i < order.size(); ++i) rises += order[i - 1] < order[i] ? 1 : 0;
  CHECK((450 < rises && rises < 550));

  std::set<std::vector<std::size_t>> orders;
  for (std::uint64_t seed = 0; seed < 300; ++seed) orders.insert(order_of(seed, 4));
  CHECK(orders.size() == 24);
}

TEST_CASE("for_each refuses bad bounds before any call") {
  const auto body = [](std::size_t) { FAIL_CHECK("the body ran"); };
  const sb::context<> ctx;
  CHECK(message_of([&] { sb::for_each(ctx, -1, body); }) ==
        "samebits::for_each: the count is negative: -1");
  CHECK(message_of([&] { sb::for_each(ctx, -1, 3, body); }) ==
        "samebits::for_each: first is negative: -1");
  CHECK(message_of([&] { sb::for_each(ctx, 0, -3, body); }) ==
        "samebits::for_each: last is negative: -3");
  CHECK(message_of([&] { sb::for_each(ctx, 5, 3, body); }) ==
        "samebits::for_each: last (3) is below first (5)");
  CHECK(message_of([&] { sb::for_each(ctx, 5, body, 0); }) ==
        "samebits::for_each: the grain is 0; it must be at least 1");
}

}  // namespace schedule_test
