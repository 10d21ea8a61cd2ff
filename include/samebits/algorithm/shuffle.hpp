#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/backend.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/rng.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// out[i] = value(order[offset + i]).
template <host_schedule S, class Out, class Value>
void write_in_order(const backend<S>& on, const permutation& order, std::uint64_t offset,
                    const range_view<Out>& out, const Value& value) {
  on.for_chunks(out.size(), on.output_chunk_size(out, callable_grain),
                [&](std::size_t first, std::size_t count) {
                  permutation_kernel<permutation>::each(
                      order, offset + first, count,
                      [&value, to = out.subview(first, count)](std::size_t i, std::uint64_t e) {
                        to[i] = value(e);
                      });
                });
}

template <host_schedule S, class Out>
void write_order(const backend<S>& on, const permutation& order, std::uint64_t offset,
                 const range_view<Out>& out) {
  write_in_order(on, order, offset, out,
                 [](std::uint64_t e) { return static_cast<std::iter_value_t<Out>>(e); });
}

template <host_schedule S, class In, class Out>
void gather_in_order(const backend<S>& on, const permutation& order, const range_view<In>& x,
                     const range_view<Out>& out) {
  write_in_order(on, order, 0, out, [x](std::uint64_t e) -> decltype(auto) { return x[e]; });
}

template <host_schedule S, class Iterator>
void put_in_order(const backend<S>& on, const permutation& order, const range_view<Iterator>& x) {
  using value = std::iter_value_t<Iterator>;
  if constexpr (!std::is_trivially_copyable_v<value>) {
    // These may throw on first use, and must do so before the elements are moved out.
    static_cast<void>(active_isa());
    static_cast<void>(on.concurrency());
  }
  std::vector<value> held;
  held.reserve(x.size());
  if constexpr (std::is_pointer_v<Iterator>) {
    held.assign(std::make_move_iterator(x.begin()), std::make_move_iterator(x.end()));
  } else {
    for (std::size_t i = 0; i < x.size(); ++i) held.push_back(std::move(x[i]));
  }
  write_in_order(on, order, 0, x, [&held](std::uint64_t e) { return value(std::move(held[e])); });
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// out[i] = order[offset + i], for any integer type that holds the elements. On the GPU the call
/// does not wait.
template <any_context Context, writable_range Out, integer Offset = int>
  requires integer<element_t<Out>>
void generate(const Context& ctx, const permutation& order, Out&& out, Offset offset = 0) {
  const detail::backend_for<Context> on{ctx.schedule(), "generate"};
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
  const detail::backend_for<Context> on{ctx.schedule(), "shuffle"};
  const auto elements = on.view(x, "x");
  put_in_order(on, permutation{stream, elements.size()}, elements);
}

/// The same as a copy, out[i] = x[order[i]], without scratch memory. `out` is apart from `x`, or
/// else `x` itself, which is the call above.
template <any_context Context, engine Engine, indexed_range X, writable_range Out>
void shuffle(const Context& ctx, const rng<Engine>& stream, X&& x, Out&& out) {
  static_assert(std::same_as<element_t<X>, element_t<Out>>,
                "samebits: x and out must have the same element type");
  const detail::backend_for<Context> on{ctx.schedule(), "shuffle"};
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
