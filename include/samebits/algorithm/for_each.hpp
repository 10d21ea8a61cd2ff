#pragma once

#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/elementwise.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Calls `body(i)` once for each std::size_t i in [first, last), in any order and in the default
/// floating-point mode. Each run of `grain` indices from `first` on goes to one host thread, in
/// order. If bodies throw, all lower indices run and the lowest one's exception reaches the caller.
/// On the GPU each index has a thread, and the call does not wait.
template <any_context Context, integer First, integer Last, class Body, integer Grain = int>
  requires(!integer<Body>)
void for_each(const Context& ctx, First first, Last last, const Body& body, Grain grain = 1) {
  const detail::executor_for<Context> on{ctx.schedule(), "for_each"};
  const std::size_t from = detail::checked_size(on.call(), "first", first);
  const std::size_t to = detail::checked_size(on.call(), "last", last);
  if (to < from) detail::fail(on.call(), "last (", to, ") is below first (", from, ")");
  if (grain < 1) detail::fail(on.call(), "the grain is ", grain, "; it must be at least 1");
  run_indices(on, from, to - from, detail::to_uint64(grain), body);
}

/// The same over [0, count).
template <any_context Context, integer Count, class Body, integer Grain = int>
  requires(!integer<Body>)
void for_each(const Context& ctx, Count count, const Body& body, Grain grain = 1) {
  samebits::for_each(ctx, 0, detail::checked_size("for_each", "the count", count), body, grain);
}

}  // namespace samebits::inline SAMEBITS_ABI
