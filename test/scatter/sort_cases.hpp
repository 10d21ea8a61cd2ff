// The library's sort beside the standard library's stable one, for the host and the device.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <list>
#include <type_traits>
#include <vector>

#include <samebits/detail/prim/sort/definition.hpp>

#include "support/data.hpp"

namespace test {

/// `sort(entries, low, bits)` sorts a vector. The keys are drawn from `distinct` values in the bits
/// that count, and the other bits and the items tell equal ones apart.
template <class Entry, class Sort>
void check_sort(const Sort& sort, std::size_t count, std::size_t distinct, int low, int bits) {
  using samebits::detail::sort_key;
  CAPTURE(count);
  CAPTURE(distinct);
  CAPTURE(low);
  CAPTURE(bits);
  const std::uint64_t mask = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits) << low;
  std::vector<std::uint64_t> keys = order_sensitive<std::uint64_t>(distinct, count);
  keys.front() = 0;
  keys.back() = mask;
  dice roll{distinct};
  std::vector<Entry> entries(count);
  for (Entry& entry : entries) {
    auto& key = sort_key(entry);
    key = static_cast<std::remove_reference_t<decltype(key)>>((keys[roll.below(distinct)] & mask) |
                                                              (roll.next() & ~mask));
    if constexpr (std::is_class_v<Entry>)
      entry.item = static_cast<decltype(entry.item)>(roll.next());
  }
  // A list's sort is stable too. Clang 19 warns inside the std::stable_sort of libstdc++ 12.
  std::list<Entry> in_order(entries.begin(), entries.end());
  in_order.sort(
      [=](const Entry& a, const Entry& b) { return (sort_key(a) & mask) < (sort_key(b) & mask); });
  const std::vector<Entry> expected(in_order.begin(), in_order.end());
  sort(entries, low, bits);
  static_assert(std::has_unique_object_representations_v<Entry>);
  CHECK((count == 0 || std::memcmp(entries.data(), expected.data(), count * sizeof(Entry)) == 0));
}

/// Words, and keys of 32 and 64 bits with items, by all of their bits and by some.
template <class Sort>
void check_sorts(const Sort& sort, std::size_t count, std::size_t distinct) {
  using samebits::detail::keyed;
  check_sort<std::uint64_t>(sort, count, distinct, 48, 16);
  check_sort<std::uint64_t>(sort, count, distinct, 20, 0);
  check_sort<keyed<std::uint32_t, std::uint32_t>>(sort, count, distinct, 0, 32);
  check_sort<keyed<std::uint32_t, std::uint32_t>>(sort, count, distinct, 5, 13);
  check_sort<keyed<std::uint64_t, std::uint64_t>>(sort, count, distinct, 0, 64);
}

}  // namespace test
