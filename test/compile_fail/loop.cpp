// Mistakes with while_loop and the input pipeline, each with the start of its message.
#define SAMEBITS_REQUIRE_DETERMINISM
#include <cstddef>

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/nn/pipeline.hpp>

namespace sb = samebits;

void mistakes(int& state, const int& fixed) {
  const sb::context<> ctx;
  const sb::context<sb::philox4x32, sb::fast_atomic> loose;
  const auto small = [](int x) { return x < 10; };
  const auto next = [](int x) { return x + 1; };
  const auto look = [](int) {};
  const auto work = [](std::size_t, sb::rng<>) { return 1; };
  const auto silent = [](std::size_t, sb::rng<>) {};
  const auto counting = [n = 0](std::size_t, sb::rng<>) mutable { return ++n; };
  const auto add = [](int& x, int y) { x += y; };
  const auto tally = [n = 0](std::size_t, std::size_t, sb::rng<>) mutable { ++n; };
  // error: a loop's body or commit takes the state by reference
  sb::while_loop(ctx, small, next, state);
  // error: while_loop updates the state in place
  sb::while_loop(ctx, small, look, fixed);
  // error: the work part must return a movable value
  sb::while_loop(ctx, ctx.rng(), small, silent, add, state);
  // error: the work part must take a std::size_t index and an rng, and be const
  sb::while_loop(ctx, ctx.rng(), small, counting, add, state);
  // error: SAMEBITS_REQUIRE_DETERMINISM forbids this reduction
  sb::while_loop(loose, ctx.rng(), small, work, add, state);
  // error: map_samples calls body(row, sample, rng) as const
  sb::nn::map_samples(ctx, sb::nn::pipeline{ctx, 10, 2}.next(), tally);
}
