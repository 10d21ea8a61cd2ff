// The stable order of keys on a host schedule, and its first few.
//
// A key's leading bits and its position share a word. Short rows of such words go through a
// network, side by side in the lanes of vectors, and long ones through the radix sort. Keys that
// those bits do not tell apart are then ordered among themselves. Each such round settles at least
// 21 bits, so the time is linear in a long row's length, whatever the keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/sort/definition.hpp>
#include <samebits/detail/prim/sort/host.hpp>
#include <samebits/detail/prim/sort/keys.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Key, std::size_t Bytes = sizeof(Key)>
bool fill_keys(const void* from, std::size_t count, key_format format, Key* keys) {
  SAMEBITS_DISPATCH(
      ordering::fill_keys<Key, Bytes>(static_cast<const std::byte*>(from), count, format, keys));
}

template <class Key>
std::size_t list_within(const Key* keys, std::size_t first, std::size_t count,
                        key_bounds<Key> wanted, std::size_t most, std::uint32_t* list) {
  SAMEBITS_DISPATCH(ordering::list_within(keys, first, count, wanted, most, list));
}

template <class Key>
key_bounds<Key> key_bounds_of(const Key* keys, std::size_t count) {
  SAMEBITS_DISPATCH(ordering::bounds_of(keys, count));
}

template <class Key>
key_bounds<Key> key_bounds_of(const executor& on, const Key* keys, std::size_t count) {
  key_bounds<Key> all{keys[0], keys[0]};
  std::mutex mutex;
  on.for_chunks(count, on.chunk_size(count, 4 * kernel_grain),
                [&](std::size_t first, std::size_t n) {
                  const key_bounds<Key> mine = key_bounds_of(keys + first, n);
                  const std::lock_guard lock{mutex};
                  all = {smaller(all.least, mine.least), larger(all.greatest, mine.greatest)};
                });
  return all;
}

/// Whether the network is quicker than the radix sort. It takes as long for one row as for a
/// vector of them.
constexpr bool suits_network(std::size_t rows, std::size_t length) noexcept {
  return length <= (rows < 4 ? 192 : 1024);
}

/// `order` gets the positions of `count` keys, of which there is at least one.
template <class Key>
void order_keys(const executor& on, const Key* keys, std::size_t count, std::uint32_t* order);

/// Reorders `count` positions by their keys, and keeps the order of those with equal keys.
template <class Key>
void order_among(const executor& on, const Key* keys, std::uint32_t* positions, std::size_t count) {
  if (count <= 16) {
    for (std::size_t i = 1; i < count; ++i) {
      const std::uint32_t next = positions[i];
      std::size_t j = i;
      for (; j > 0 && keys[next] < keys[positions[j - 1]]; --j) positions[j] = positions[j - 1];
      positions[j] = next;
    }
    return;
  }
  std::size_t ordered = 1;
  while (ordered < count && keys[positions[ordered - 1]] <= keys[positions[ordered]]) ++ordered;
  if (ordered == count) return;
  const scratch<Key> theirs{on, count};
  const scratch<std::uint32_t> order{on, count};
  for (std::size_t i = 0; i < count; ++i) theirs[i] = keys[positions[i]];
  order_keys(on, theirs.data(), count, order.data());
  for (std::size_t i = 0; i < count; ++i) order[i] = positions[order[i]];
  __builtin_memcpy(positions, order.data(), count * sizeof *positions);
}

/// Orders each run of `order[first..last)` whose places have the same `leading(place)`.
template <class Key, class Leading>
void order_ties(const executor& on, const Key* keys, std::uint32_t* order, std::size_t first,
                std::size_t last, Leading leading) {
  for (std::size_t i = first + 1; i < last; ++i) {
    const auto shared = leading(i - 1);
    if (leading(i) != shared) continue;
    const std::size_t start = i - 1;
    while (i < last && leading(i) == shared) ++i;
    order_among(on, keys, order + start, i - start);
  }
}

/// `order_keys` of each of `rows` rows, which follow each other and suit the network.
template <class Key>
void order_short_rows(const executor& on, const Key* keys, std::size_t rows, std::size_t length,
                      std::uint32_t* order) {
  const key_bounds<Key> bounds = key_bounds_of(keys, rows * length);
  const int shift = larger(bounds.width() + bits_below(length) - 32, 0);
  const scratch<std::uint32_t> tile{on, most_key_lanes * length};
  const scratch<bool> has_ties{on, rows};
  [&] {
    SAMEBITS_DISPATCH(ordering::order_in_lanes(keys, rows, length, bounds, shift, tile.data(),
                                               order, has_ties.data()));
  }();
  for (std::size_t r = 0; shift != 0 && r < rows; ++r, keys += length, order += length) {
    if (!has_ties[r]) continue;
    order_ties(on, keys, order, 0, length,
               [=](std::size_t i) { return bounds.above_least(keys[order[i]]) >> shift; });
  }
}

/// How many leading bits of `count` keys are worth passes of the radix sort.
constexpr int leading_bits(std::size_t count) noexcept {
  return (bits_below(count) <= 21 ? 3 : 4) * widest_digit;
}

/// For `words` that are sorted by their bits from `low` up: sets `order[i]` to `position(i)`. Then,
/// unless `keys` is null, orders those whose words tie.
template <class Key, class Position>
void order_after_radix(const executor& on, const std::uint64_t* words, std::size_t count, int low,
                       const Key* keys, std::uint32_t* order, Position position) {
  on.for_chunks(count, on.chunk_size(count, kernel_grain), [=](std::size_t first, std::size_t n) {
    const auto leading = [=](std::size_t i) { return words[i] >> low; };
    std::size_t last = first + n;
    if (keys != nullptr) {  // a run belongs to the task in which it starts
      while (first != 0 && first < last && leading(first) == leading(first - 1)) ++first;
      while (first < last && last < count && leading(last) == leading(last - 1)) ++last;
    }
    for (std::size_t i = first; i < last; ++i) order[i] = static_cast<std::uint32_t>(position(i));
    if (keys != nullptr) order_ties(on.alone(), keys, order, first, last, leading);
  });
}

template <class Key>
void order_keys(const executor& on, const Key* keys, std::size_t count, std::uint32_t* order) {
  if (suits_network(1, count)) return order_short_rows(on.alone(), keys, 1, count, order);
  const key_bounds<Key> bounds = key_bounds_of(on, keys, count);
  const int low = bits_below(count);
  const int shift = larger(bounds.width() - smaller(leading_bits(count), 64 - low), 0);
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, count)};
  auto arrays = sort_arrays_at<std::uint64_t>(memory.data(), count);
  on.for_chunks(count, on.chunk_size(count, kernel_grain), [=](std::size_t first, std::size_t n) {
    for (std::size_t i = first; i < first + n; ++i) {
      arrays.entries[i] = std::uint64_t{bounds.above_least(keys[i]) >> shift} << low | i;
    }
  });
  radix_sort(on, arrays, count, low, bounds.width() - shift);
  order_after_radix(on, arrays.entries, count, low, shift == 0 ? nullptr : keys, order,
                    [words = arrays.entries, position = (std::uint64_t{1} << low) - 1](
                        std::size_t i) { return words[i] & position; });
}

/// Into how many groups `order_least` deals the keys.
constexpr std::size_t groups_to_select(std::size_t wanted) noexcept {
  return divide_up(2 * wanted, most_key_lanes) * most_key_lanes;
}

/// Whether it pays to order only some of the keys.
constexpr bool suits_selection(std::size_t count, std::size_t wanted) noexcept {
  return count > 64 && count >= 2 * groups_to_select(wanted);
}

/// The first `wanted` positions of `order_keys`, which are at least one. `order` has room for all.
template <class Key>
void order_least(const executor& on, const Key* keys, std::size_t count, std::size_t wanted,
                 std::uint32_t* order) {
  if (!suits_selection(count, wanted)) return order_keys(on, keys, count, order);
  const scratch<Key> least{on, groups_to_select(wanted)};
  const Key bar = [&] {
    SAMEBITS_DISPATCH(ordering::bar_for(keys, count, wanted, least.data(), least.size()));
  }();
  std::size_t found = list_within(keys, 0, count, {lowest<Key>, bar}, wanted, order);
  if (bar != lowest<Key>) {  // later keys at the bar lose their ties
    found += list_within(keys, order[found - 1] + std::size_t{1}, count, {lowest<Key>, bar - 1},
                         count, order + found);
  }
  order_among(on, keys, order, found);
}

}  // namespace samebits::SAMEBITS_DETAIL
