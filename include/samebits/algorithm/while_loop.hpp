// Loops whose iterations may overlap. The condition gets the state as const, and the work is called
// as const and returns any movable value. The plain form runs under any context, and allocates
// nothing.
//
// The width is at least 1, and above 2^18 counts as that. The window slides, with no barrier
// between batches, so at most a width of results exist at once. An iteration allocates nothing, and
// takes a lock twice. The call waits for work that has begun; without exceptions, an error in
// dropped work still aborts. Under `shuffled`, each width of work runs before any is committed.
//
// Under `fast_atomic`, the commit's index is the work's, and the condition's is the number of
// commits. A loop that its condition ends then favours quick iterations, and one that
// `max_iterations` ends commits each index once.
//
// On the GPU, commits are in order under every reduction. A __device__ lambda needs a trailing
// return type, and its result is trivially copyable and default-constructible. A workspace too
// small for a width of results narrows the loop. A bad argument stops the kernel, even in work past
// the loop's end.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/algorithm/loop_options.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/tasks.hpp>
#include <samebits/detail/ops/while_loop/host.hpp>
#include <samebits/detail/ops/while_loop/state.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/reduction/policies.hpp>
#include <samebits/reduction/reduction.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Calls `body(state)` while `condition(state)` holds, at most `options.max_iterations` times, and
/// returns the trip count. Either callable may take the iteration's index as a last argument. They
/// run on the calling thread, in the default floating-point mode, and may call any algorithm.
///
/// Edges: a tensor of the state that changes shape is an error, unless an invariant allows it.
template <any_context Context, class Condition, class Body, class State>
std::size_t while_loop(const Context& /*ctx*/, Condition&& condition, Body&& body, State&& state,
                       const loop_options& options = {}) {
  return detail::in_default_mode([&] {
    detail::loop_state loop{state, condition, body, options};
    while (loop.goes_on()) loop.advance(loop.trips());
    return loop.trips();
  });
}

/// The same loop, whose body is `commit(state, work(i, stream.child(i)))`. The work parts of up to
/// `options.parallel_iterations` iterations run at once, under the schedule. The condition and the
/// commits run one at a time and in order, on any of the schedule's host threads.
///
/// Bits:        the state and the trip count are those of the plain loop. Under `fast_atomic`,
///              results are committed as they arrive.
/// Same across: width, schedule and device.
/// Edges:       work may run ahead of the condition, but not of `max_iterations`. What it
///              returns or throws past the loop's end is dropped.
template <any_context Context, engine Engine, class Condition, class Work, class Commit,
          class State>
std::size_t while_loop(const Context& ctx, const rng<Engine>& stream, Condition&& condition,
                       const Work& work, Commit&& commit, State&& state,
                       const loop_options& options = {}) {
  using reduction_type = typename Context::reduction_type;
  static_assert(detail::allowed_reduction<reduction_type>());
  constexpr std::size_t widest = std::size_t{1} << 18;  // more than any device runs at once
  const detail::executor_for<Context> on{ctx.schedule(), detail::loop_call};
  const detail::in_loop marker;
  if (options.parallel_iterations == 0) {
    detail::fail(on.call(), "parallel_iterations is 0; it must be at least 1");
  }
  const auto width = detail::smaller<std::size_t>(options.parallel_iterations, widest);
  const bool on_arrival = std::same_as<reduction_type, fast_atomic> && !determinism_enabled();
  return detail::in_default_mode([&] {
    detail::loop_state loop{state, condition, commit, options};
    if (loop.goes_on()) {
      overlap(on, stream, work, loop, detail::smaller(width, loop.limit()), on_arrival);
    }
    return loop.trips();
  });
}

}  // namespace samebits::inline SAMEBITS_ABI
