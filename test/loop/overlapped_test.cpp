// The overlapped while_loop on the host.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/random/uniform.hpp>

#include "loop/schedules.hpp"
#include "reference/loop.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"

namespace loop_overlapped_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::message_of;

template <class Schedule, class Reduction = sb::fixed_tree>
using context = sb::context<sb::philox4x32, Reduction, Schedule>;

/// Waits for another thread. It gives up, where a faulty loop would otherwise hang the test.
bool eventually(const std::function<bool()>& ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// A loop that adds draws until they reach `target`. It watches itself, and has a hook in each
/// part.
struct experiment {
  using hook = std::function<void(std::size_t)>;

  struct leave {
    void operator()(experiment* owner) const { --owner->alive; }
  };

  /// It can only be moved, and counts itself.
  struct result {
    float draw;
    std::unique_ptr<experiment, leave> owner;
  };

  float target = 1e9F;
  hook in_work;
  hook in_commit;
  hook in_condition;

  float total = 0;
  std::vector<std::size_t> order;  // of the commits
  std::atomic<std::size_t> begun = 0;
  std::atomic<std::size_t> alive = 0;
  std::atomic<bool> too_wide = false;
  std::size_t asked = 0;

  template <class Context>
  std::size_t run(const Context& ctx, const sb::loop_options& options) {
    width_ = options.parallel_iterations;
    return sb::while_loop(ctx, ctx.rng("loop"), condition{this}, work{this}, commit{this}, total,
                          options);
  }

 private:
  struct condition {
    experiment* self;

    bool operator()(float sum, std::size_t i) const {
      if (self->in_condition) self->in_condition(i);
      ++self->asked;
      return sum < self->target;
    }
  };

  struct work {
    experiment* self;

    result operator()(std::size_t i, sb::rng<> stream) const {
      ++self->begun;
      if (++self->alive > self->width_) self->too_wide = true;
      result made{sb::uniform<float>{}(stream, i), std::unique_ptr<experiment, leave>{self}};
      if (self->in_work) self->in_work(i);
      return made;
    }
  };

  struct commit {
    experiment* self;

    void operator()(float& sum, const result& made, std::size_t i) const {
      if (self->in_commit) self->in_commit(i);
      sum += made.draw;
      self->order.push_back(i);
    }
  };

  std::size_t width_ = 0;
};

using runner = std::function<std::size_t(experiment&, const sb::loop_options&)>;

template <class Context>
runner with(const Context& ctx) {
  return [ctx](experiment& e, const sb::loop_options& options) { return e.run(ctx, options); };
}

runner on(const test::chosen_schedule& how) {
  return with(context<test::chosen_schedule>{42, how});
}

std::vector<runner> all_runners() {
  return {on(test::on_threads(1)),
          on(test::on_threads(2)),
          on(test::on_threads(5)),
          on(test::serially_backwards()),
          with(context<sb::shuffled>{42, sb::shuffled{1}}),
          with(context<sb::shuffled>{42, sb::shuffled{2}})};
}

std::vector<std::size_t> counting(std::size_t count) {
  std::vector<std::size_t> list(count);
  for (std::size_t i = 0; i < count; ++i) list[i] = i;
  return list;
}

void check_against_reference(const experiment& e, std::size_t trips, std::size_t limit) {
  float total = 0;
  const std::uint64_t expected = reference::while_loop(
      reference::stream<>::of_seed(42).child(std::string{"loop"}),
      [&](float sum) { return sum < e.target; },
      [](std::uint64_t i, const reference::stream<>& own) { return own.uniform<float>(i); },
      [](float& sum, float draw) { sum += draw; }, total, limit);
  CHECK(trips == expected);
  CHECK(bits_of(e.total) == bits_of(total));
  CHECK(e.order == counting(expected));
  CHECK(e.alive == 0);
  CHECK_FALSE(e.too_wide.load());
}

experiment::hook throw_from(std::size_t first, const char* part) {
  return [first, part](std::size_t i) {
    if (i >= first) throw std::runtime_error{part + std::to_string(i)};
  };
}

TEST_CASE("any width gives the bits and the trip count of the plain loop, in bounded memory") {
  test::dice roll{1};
  for (const runner& run : all_runners()) {
    for (const std::size_t width : {1U, 2U, 3U, 10U, 64U, 1000U}) {
      for (int trial = 0; trial < 6; ++trial) {
        const std::size_t limit = trial % 2 == 0 ? 1'000'000 : roll.size(8);
        CAPTURE(width);
        CAPTURE(limit);
        experiment e;
        e.target = static_cast<float>(trial == 0 ? 0 : roll.size(7));
        e.in_work = [](std::size_t i) {
          if (i % 16 == 5) std::this_thread::yield();
        };
        const std::size_t trips = run(e, {.max_iterations = limit, .parallel_iterations = width});
        check_against_reference(e, trips, limit);
        CHECK(e.asked == (trips == limit ? trips : trips + 1));
        CHECK(e.begun <= (trips == 0 ? 0 : std::min(limit, trips + width - 1)));
      }
    }
  }
}

TEST_CASE("exceptions surface as in the plain loop, and those past its end are dropped") {
  for (const runner& run : all_runners()) {
    for (const auto part :
         {&experiment::in_work, &experiment::in_commit, &experiment::in_condition}) {
      experiment e;
      e.in_work = throw_from(14, "later work ");
      e.*part = throw_from(13, "part ");
      CHECK(message_of<std::runtime_error>([&] { run(e, {}); }) == "part 13");
      check_against_reference(e, 13, 13);
    }
    experiment e;
    e.target = 6;
    const std::size_t trips = run(e, {});
    experiment again;
    again.target = 6;
    again.in_work = throw_from(trips, "work ");
    check_against_reference(again, run(again, {.parallel_iterations = 50}), 1000);
  }
}

TEST_CASE("by default ten work parts run at once") {
  experiment e;
  std::atomic<std::size_t> met = 0;
  e.in_work = [&](std::size_t) { met += eventually([&] { return e.begun >= 10; }) ? 1 : 0; };
  e.in_commit = [&](std::size_t i) { CHECK(e.begun <= i + 10); };
  check_against_reference(e, on(test::on_threads(12))(e, {.max_iterations = 30}), 30);
  CHECK(met == 30);
}

TEST_CASE("the window slides past a slow iteration, with no barrier") {
  // Each third iteration lasts until the last one that the window allows has begun.
  experiment e;
  std::atomic<bool> stalled = false;
  e.in_work = [&](std::size_t i) {
    if (i % 3 == 0 && !eventually([&] { return e.begun >= std::min<std::size_t>(i + 4, 9); }))
      stalled = true;
  };
  check_against_reference(
      e, on(test::on_threads(2))(e, {.max_iterations = 9, .parallel_iterations = 4}), 9);
  CHECK_FALSE(stalled.load());
}

TEST_CASE("a schedule may start a worker from within a work part, on any thread") {
  for (const bool same_thread : {true, false}) {
    std::function<void()> steal;
    const test::chosen_schedule stealing{2, [&](std::size_t, const auto& body) {
                                           steal = [&] { body(1); };
                                           body(0);
                                           if (steal) steal();
                                         }};
    experiment e;
    e.in_work = [&](std::size_t i) {
      if (i != 0) return;
      const auto stolen = std::exchange(steal, nullptr);
      if (same_thread) {
        stolen();
      } else {
        std::thread{stolen}.join();
      }
    };
    check_against_reference(e, on(stealing)(e, {.max_iterations = 40}), 40);
  }
}

TEST_CASE("loops nest, and every part runs in the default floating-point mode") {
  const test::in_mode scope{test::fp_modes[3]};
  const runner run = on(test::on_threads(3));
  std::atomic<int> faults = 0;
  const auto check_mode = [&](std::size_t) {
    if (test::current_mode() != test::fp_modes[0]) ++faults;
  };
  experiment e;
  e.in_commit = e.in_condition = check_mode;
  e.in_work = [&](std::size_t i) {
    check_mode(i);
    experiment inner;
    if (run(inner, {.max_iterations = i}) != i) ++faults;
  };
  CHECK(run(e, {.max_iterations = 30}) == 30);
  CHECK(faults == 0);
  CHECK(test::current_mode() == test::fp_modes[3]);
}

TEST_CASE("fast_atomic commits in the order of arrival, unless determinism is on") {
  experiment e;
  std::atomic<std::size_t> commits = 0;
  e.in_commit = [&](std::size_t) { ++commits; };
  e.in_work = [&](std::size_t i) {
    static_cast<void>(i != 0 || eventually([&] { return commits >= 5; }));
  };
  const runner run = with(context<test::chosen_schedule, sb::fast_atomic>{42, test::on_threads(2)});
  CHECK(run(e, {.max_iterations = 6, .parallel_iterations = 2}) == 6);
  CHECK(e.order == std::vector<std::size_t>{1, 2, 3, 4, 5, 0});
  CHECK_FALSE(e.too_wide.load());

  const runner hostile = with(context<sb::shuffled, sb::fast_atomic>{42, sb::shuffled{1}});
  experiment loose;
  CHECK(hostile(loose, {.max_iterations = 95}) == 95);
  CHECK(loose.order != counting(95));
  CHECK(std::is_permutation(loose.order.begin(), loose.order.end(), counting(95).begin()));

  sb::enable_determinism();
  experiment ordered;
  const std::size_t trips = hostile(ordered, {.max_iterations = 95});
  sb::enable_determinism(false);
  check_against_reference(ordered, trips, 95);
}

TEST_CASE("the overlapped loop checks its width and its shapes") {
  const runner run = on(test::on_threads(3));
  experiment e;
  CHECK(message_of([&] { run(e, {.parallel_iterations = 0}); }) ==
        "samebits::while_loop: parallel_iterations is 0; it must be at least 1");
  CHECK(e.asked == 0);

  struct {
    const std::vector<std::size_t>* list;
    [[nodiscard]] std::array<std::size_t, 1> shape() const { return {list->size() / 8}; }
  } eighths{&e.order};
  CHECK(message_of([&] { run(e, {.shape_invariants = {{"x", eighths}}}); }) ==
        "samebits::while_loop: iteration 7 changed the shape of \"x\" from (0) to (1), but its "
        "invariant is (0)");
  CHECK(e.alive == 0);
}

TEST_CASE("the overlapped loop allocates nothing per iteration") {
  const runner run = on(test::on_threads(2));
  const auto allocations = [&](std::size_t trips) {
    experiment e;
    e.order.reserve(trips);
    return test::allocations_in([&] { run(e, {.max_iterations = trips}); });
  };
  allocations(20);  // starts the pool
  CHECK(allocations(2000) == allocations(20));
}

}  // namespace
}  // namespace loop_overlapped_test
