// The sort on a host schedule. Each pass is a counting sort, which also serves alone. Neither
// allocates.
#pragma once

#include <cstddef>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/sort/definition.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many parts of a chunk may be read in turns. Each has counters of its own, so the updates of
/// a frequent digit do not all wait for each other.
inline constexpr std::size_t sort_ways = 4;
inline constexpr std::size_t few_digits = 512;

/// Takes the next number from the counter of `digit(i)` and calls `use(i, number)`, for `count`
/// positions from `first`, in ascending order within each of `ways` parts, which is 1 or
/// `sort_ways`. The callables are copies, which their stores cannot change.
template <class Digit, class Use>
SAMEBITS_INLINE void number_parts(std::size_t first, std::size_t count, std::size_t ways,
                                  std::size_t* counters, std::size_t digits, Digit digit, Use use) {
  static_assert(sort_ways == 4);
  const std::size_t rounds = count / sort_ways;
  const std::size_t gap = ways == 1 ? 1 : rounds;
  const std::size_t step = ways == 1 ? sort_ways : 1;
  const std::size_t pitch = ways == 1 ? 0 : digits;
  for (std::size_t i = first; i < first + rounds * step; i += step) {
    // A load waits for the addresses of earlier stores, so those of `use` come after all four.
    const std::size_t a = counters[digit(i)]++;
    const std::size_t b = counters[pitch + digit(i + gap)]++;
    const std::size_t c = counters[2 * pitch + digit(i + 2 * gap)]++;
    const std::size_t d = counters[3 * pitch + digit(i + 3 * gap)]++;
    use(i, a);
    use(i + gap, b);
    use(i + 2 * gap, c);
    use(i + 3 * gap, d);
  }
  for (std::size_t i = first + sort_ways * rounds; i < first + count; ++i) {
    use(i, counters[3 * pitch + digit(i)]++);
  }
}

/// No counting sort of up to `count` items by up to `digits` digits needs a longer table.
constexpr std::size_t longest_table(std::size_t count, std::size_t digits) noexcept {
  return count / 4 + larger(digits, sort_ways * smaller(digits, few_digits)) + 1;
}

/// A stable sort by `digit(i)` < `digits`, which calls `move(i, place)` for each i < `count`,
/// which is not 0. Returns the `digits` + 1 places at which the digits start, which lie in `table`.
template <class Digit, class Move>
const std::size_t* counting_sort(const executor& on, std::size_t count, std::size_t digits,
                                 std::size_t* table, const Digit& digit, const Move& move) {
  std::size_t chunk = larger(on.chunk_size(count, kernel_grain), 4 * digits);
  // One thread adds up all the chunks' counters.
  if (chunk < smaller(count, 64 * digits)) {
    chunk = larger(chunk, smaller(64 * digits, divide_up(count, on.concurrency())));
  }
  const std::size_t ways = digits <= few_digits && chunk >= 32 * digits ? sort_ways : 1;
  const std::size_t parts = divide_up(count, chunk) * ways;
  std::size_t* const places = table + 1;
  on.for_chunks(count, chunk, [=](std::size_t first, std::size_t n) {
    std::size_t* const mine = places + first / chunk * ways * digits;
    __builtin_memset(mine, 0, ways * digits * sizeof *mine);
    number_parts(first, n, ways, mine, digits, digit,
                 [](std::size_t /*i*/, std::size_t /*rank*/) {});
  });
  std::size_t next = 0;
  if (parts == 1) {
    for (std::size_t d = 0; d < digits; ++d) next += std::exchange(places[d], next);
  } else {
    for (std::size_t d = 0; d < digits; ++d) {
      for (std::size_t p = 0; p < parts; ++p) next += std::exchange(places[p * digits + d], next);
    }
  }
  on.for_chunks(count, chunk, [=](std::size_t first, std::size_t n) {
    std::size_t* const mine = places + first / chunk * ways * digits;
    // With a constant, the loop has registers enough.
    if (ways == 1) {
      number_parts(first, n, 1, mine, digits, digit, move);
    } else {
      number_parts(first, n, sort_ways, mine, digits, digit, move);
    }
  });
  std::size_t* const starts = places + (parts - 1) * digits - 1;  // the last part's are the ends
  starts[0] = 0;
  return starts;
}

/// Stores to one of many ascending streams, more than the processor would follow by itself.
template <class T>
SAMEBITS_INLINE void put_in_stream(T* place, T value, std::size_t ahead = cache_line) noexcept {
  *place = value;
  prefetch(place, ahead);
}

/// The most bits that a pass sorts by.
inline constexpr int widest_digit = 11;

constexpr std::size_t sort_table_size(const executor& /*on*/, std::size_t count) noexcept {
  return longest_table(count, std::size_t{1} << widest_digit);
}

template <class Entry>
void radix_sort(const executor& on, sort_arrays<Entry>& arrays, std::size_t count, int low,
                int bits) {
  if (count <= 1 || bits == 0) return;
  const int widest = smaller(larger(floor_log2(count) + 1, 4), widest_digit);
  const int passes = (bits + widest - 1) / widest;
  const int width = (bits + passes - 1) / passes;
  const bool exceeds_cache = count * sizeof(Entry) > std::size_t{1} << 21;
  for (int shift = low; shift < low + bits; shift += width) {
    const std::size_t mask = (std::size_t{1} << smaller(width, low + bits - shift)) - 1;
    const Entry* const from = arrays.entries;
    Entry* const to = arrays.spare;
    counting_sort(
        on, count, mask + 1, arrays.table,
        [=](std::size_t i) { return sort_key(from[i]) >> shift & mask; },
        [=](std::size_t i, std::size_t place) {
          to[place] = from[i];
          if (exceeds_cache) prefetch(to + place, cache_line);
        });
    std::swap(arrays.entries, arrays.spare);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
