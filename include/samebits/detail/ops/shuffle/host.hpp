// Writes a permutation, or elements in its order, on a host schedule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/simd/isa.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// out[i] = value(order[offset + i]).
template <class Out, class Value>
void write_in_order(const executor& on, const permutation& order, std::uint64_t offset,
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

template <class Out>
void write_order(const executor& on, const permutation& order, std::uint64_t offset,
                 const range_view<Out>& out) {
  write_in_order(on, order, offset, out,
                 [](std::uint64_t e) { return static_cast<std::iter_value_t<Out>>(e); });
}

template <class In, class Out>
void gather_in_order(const executor& on, const permutation& order, const range_view<In>& x,
                     const range_view<Out>& out) {
  write_in_order(on, order, 0, out, [x](std::uint64_t e) -> decltype(auto) { return x[e]; });
}

template <class Iterator>
void put_in_order(const executor& on, const permutation& order, const range_view<Iterator>& x) {
  using value = std::iter_value_t<Iterator>;
  if constexpr (!std::is_trivially_copyable_v<value>) {
    // These may throw on first use, and must do so before the elements are moved out.
    static_cast<void>(active_isa());
    static_cast<void>(on.concurrency());
  }
  const scratch_objects<value> held{on, x.size(),
                                    [x](std::size_t i) { return value(std::move(x[i])); }};
  write_in_order(on, order, 0, x,
                 [from = held.data()](std::uint64_t e) { return value(std::move(from[e])); });
}

}  // namespace samebits::SAMEBITS_DETAIL
