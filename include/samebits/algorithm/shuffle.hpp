#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/shuffle/host.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// out[i] = order[offset + i], for any integer type that holds the elements. On the GPU the call
/// does not wait.
template <any_context Context, writable_range Out, integer Offset = int>
  requires integer<element_t<Out>>
void generate(const Context& ctx, const permutation& order, Out&& out, Offset offset = 0) {
  const detail::executor_for<Context> on{ctx.schedule(), "generate"};
  const auto to = on.view(out, "out");
  const std::uint64_t first = detail::checked_offset(on.call(), offset, to.size());
  if (first + to.size() > order.size()) {
    detail::fail(on.call(), "offset ", first, " plus size ", to.size(),
                 " is past the end of the permutation, whose size is ", order.size());
  }
  constexpr std::uint64_t greatest = detail::to_uint64(detail::highest<element_t<Out>>);
  if (order.size() != 0 && order.size() - 1 > greatest) {
    detail::fail(on.call(), "the permutation's elements go up to ", order.size() - 1,
                 ", but out's type only to ", greatest);
  }
  write_order(on, order, first, to);
}

/// Moves the element at order[i] to position i, where `order` is `permutation{stream, size}`, so
/// ranges of one size that are shuffled with one stream stay in step. It takes scratch memory for
/// all of `x`. On the GPU the call does not wait.
template <any_context Context, engine Engine, writable_range X>
void shuffle(const Context& ctx, const rng<Engine>& stream, X&& x) {
  const detail::executor_for<Context> on{ctx.schedule(), "shuffle"};
  const auto elements = on.view(x, "x");
  put_in_order(on, permutation{stream, elements.size()}, elements);
}

/// The same as a copy, out[i] = x[order[i]], without scratch memory. `out` is apart from `x`, or
/// else `x` itself, which is the call above.
template <any_context Context, engine Engine, indexed_range X, writable_range Out>
void shuffle(const Context& ctx, const rng<Engine>& stream, X&& x, Out&& out) {
  static_assert(std::same_as<element_t<X>, element_t<Out>>,
                "samebits: x and out must have the same element type");
  const detail::executor_for<Context> on{ctx.schedule(), "shuffle"};
  const auto to = on.view(out, "out");
  const auto from = detail::input_for(on, x, "x", to);
  const permutation order{stream, to.size()};
  if constexpr (detail::addressed<decltype(from.begin())> &&
                detail::addressed<decltype(to.begin())>) {
    if (detail::overlap(detail::footprint_of(from), detail::footprint_of(to))) {
      put_in_order(on, order, to);
      return;
    }
  } else if constexpr (requires { from.begin() == to.begin(); }) {
    if (from.begin() == to.begin()) {
      put_in_order(on, order, to);
      return;
    }
  }
  gather_in_order(on, order, from, to);
}

}  // namespace samebits::inline SAMEBITS_ABI
