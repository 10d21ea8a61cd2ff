#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/algorithm/loop_options.hpp>
#include <samebits/algorithm/loop_state.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>

namespace samebits {

/// Calls `body(state)` while `condition(state)` holds, at most `options.max_iterations` times, and
/// returns the trip count. Either callable may take the iteration's index as a last argument. They
/// run on the calling thread, in the default floating-point mode, and may call any algorithm.
///
/// Edges: a tensor of the state that changes shape is an error, unless an invariant allows it.
template <any_context Context, class Condition, class Body, class State>
SAMEBITS_ABI_TAG std::size_t while_loop(const Context& /*ctx*/, Condition&& condition, Body&& body,
                                        State&& state, const loop_options& options = {}) {
  return detail::in_default_mode([&] {
    detail::loop_state loop{state, condition, body, options};
    while (loop.goes_on()) loop.advance(loop.trips());
    return loop.trips();
  });
}

}  // namespace samebits
