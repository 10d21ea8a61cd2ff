#pragma once

#include <doctest/doctest.h>

#include <string>

#include <samebits/context.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/schedule/sequential.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

namespace test {

/// Calls `body(ctx)` with a context of seed 42 for each host schedule, which a failure then names.
template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32, class Body>
void for_each_schedule(const Body& body) {
  const auto run = [&]<class Schedule>(const std::string& schedule, Schedule how) {
    CAPTURE(schedule);
    body(samebits::context<Engine, Reduction, Schedule>{42, how});
  };
  run("sequential", samebits::sequential{});
  run("threads{2}", samebits::threads{2});
  run("threads{5}", samebits::threads{5});
  run("shuffled{1}", samebits::shuffled{1});
  run("shuffled{2}", samebits::shuffled{2});
}

/// One type of context for every host schedule, so that each call is compiled once.
using any_host =
    samebits::context<samebits::philox4x32, samebits::fixed_tree, samebits::detail::executor>;

/// It refers to `how`.
template <class Schedule>
any_host context_on(const Schedule& how) {
  return any_host{0, {how, ""}};
}

/// One thread and one task, so that a kernel gets the whole input.
template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32>
inline constexpr samebits::context<Engine, Reduction, samebits::sequential> alone{42};

}  // namespace test
