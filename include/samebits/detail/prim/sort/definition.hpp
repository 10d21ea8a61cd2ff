// The library's one sort: stable, by unsigned keys, in linear time. host.hpp and device.cuh both
// have
//
//   sort_table_size(on, count)                 how many counters a sort of `count` entries needs
//   radix_sort(on, arrays, count, low, bits)   sorts by `bits` bits of the keys, from bit `low` up
//
// Signed, real or descending keys are first mapped to unsigned ones of the wanted order. keys.hpp
// does that for any type, and order.hpp and block.cuh add short rows and the first few of a row.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Key, class Item>
struct keyed {
  Key key;
  Item item;
};

/// An entry is a `keyed`, or an unsigned word whose other bits may hold an item.
template <class Entry>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE auto& sort_key(Entry& entry) noexcept {
  if constexpr (requires { entry.key; }) {
    return entry.key;
  } else {
    return entry;
  }
}

/// How many bits the numbers below `limit` need.
constexpr int bits_below(std::size_t limit) noexcept {
  return limit <= 1 ? 0 : floor_log2(limit - 1) + 1;
}

/// A sort overwrites all three, and may exchange the first two: its result is always at `entries`.
template <class Entry>
struct sort_arrays {
  Entry* entries;
  Entry* spare;  // as long
  std::size_t* table;
};

/// How much memory `sort_arrays_at` needs: a multiple of 8.
template <class Entry, class Executor>
std::size_t sort_bytes(const Executor& on, std::size_t count) noexcept {
  return 2 * count * sizeof(Entry) + sort_table_size(on, count) * sizeof(std::size_t);
}

template <class Entry>
sort_arrays<Entry> sort_arrays_at(std::byte* memory, std::size_t count) noexcept {
  static_assert(2 * sizeof(Entry) % alignof(std::size_t) == 0);
  auto* const entries = reinterpret_cast<Entry*>(memory);
  return {entries, entries + count, reinterpret_cast<std::size_t*>(entries + 2 * count)};
}

}  // namespace samebits::SAMEBITS_DETAIL
