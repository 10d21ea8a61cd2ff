// Brings together the items that are aimed at one cell, in source order, in linear time.
//
// Few cells take one counting sort. Otherwise the high bits of the cells first split the items into
// buckets that fit in cache, and each bucket is sorted and handed over alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/host/crew.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/scratch_array.hpp>
#include <samebits/reduction/line_tree.hpp>
#include <samebits/simd/simd.hpp>

namespace samebits::detail {

/// Group g is aimed at cells[g], and has the items from offsets[g] to below offsets[g + 1]. No
/// group is empty, the cells ascend, and kernels may read `short_line` items from any group's
/// start.
template <class Item>
struct cell_groups {
  std::size_t count;
  const std::size_t* cells;
  const std::size_t* offsets;
  const Item* items;

  [[nodiscard]] std::size_t size(std::size_t g) const noexcept {
    return offsets[g + 1] - offsets[g];
  }
  [[nodiscard]] std::size_t item_count() const noexcept { return offsets[count] - offsets[0]; }
  [[nodiscard]] const Item* items_of(std::size_t g) const noexcept { return items + offsets[g]; }
  [[nodiscard]] cell_groups slice(std::size_t first, std::size_t n) const noexcept {
    return {n, cells + first, offsets + first, items};
  }
};

/// Takes groups, from several threads at once but never two for one cell.
template <class Item>
class group_sink {
 public:
  group_sink() = default;
  group_sink(const group_sink&) = delete;
  group_sink& operator=(const group_sink&) = delete;

  /// `team` is alone, unless there is one group that is worth sharing.
  virtual void take(const crew& team, const cell_groups<Item>& some) const = 0;

 protected:
  ~group_sink() = default;
};

/// The first of `count` ascending values that is at least `bound`, or `count`.
inline std::size_t first_at_least(const std::size_t* values, std::size_t count,
                                  std::size_t bound) noexcept {
  std::size_t first = 0;
  while (first < count) {
    const std::size_t middle = first + (count - first) / 2;
    if (values[middle] < bound) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

/// Shares out `count` runs, of which run r lies from offsets[r] to offsets[r + 1]. A task calls
/// `use(alone, first, n)` for short runs. Each long one then gets `use(team, r, 1)`.
template <class Use>
void share_runs(const crew& team, const std::size_t* offsets, std::size_t count, std::size_t grain,
                const Use& use) {
  const std::size_t total = offsets[count] - offsets[0];
  const std::size_t chunk = team.chunk_size(total, grain);
  if (chunk >= total) {
    use(team.alone(), 0, count);
    return;
  }
  // Only the last run that starts in a chunk can be long.
  std::vector<std::size_t> long_runs(divide_up(total, chunk), count);
  team.for_chunks(total, chunk, [&](std::size_t from, std::size_t n) {
    const std::size_t first = first_at_least(offsets, count, offsets[0] + from);
    std::size_t last = first_at_least(offsets, count, offsets[0] + from + n);
    if (first < last && offsets[last] - offsets[last - 1] > 2 * chunk) {
      long_runs[from / chunk] = --last;
    }
    if (first < last) use(team.alone(), first, last - first);
  });
  for (const std::size_t run : long_runs) {
    if (run != count) use(team, run, 1);
  }
}

/// How many parts of a chunk may be read in turns. Each has counters of its own, so the updates of
/// a frequent digit do not all wait for each other.
inline constexpr std::size_t sort_ways = 4;

/// Calls `visit(i, counters)` for `count` positions from `first`, in ascending order within each of
/// `ways` parts, which is 1 or `sort_ways`. `visit` is a copy, which its stores cannot change.
template <class Visit>
SAMEBITS_INLINE void visit_parts(std::size_t first, std::size_t count, std::size_t ways,
                                 std::size_t* counters, std::size_t digits, Visit visit) {
  static_assert(sort_ways == 4);
  const std::size_t part = ways == 1 ? 0 : count / sort_ways;
  for (std::size_t i = first; i < first + part; ++i) {
    visit(i, counters);
    visit(i + part, counters + digits);
    visit(i + 2 * part, counters + 2 * digits);
    visit(i + 3 * part, counters + 3 * digits);
  }
  counters += (ways - 1) * digits;
  for (std::size_t i = first + sort_ways * part; i < first + count; ++i) visit(i, counters);
}

/// A stable sort by `digit(i)` < `digits`, which calls `move(i, place)` for each i < `count`.
/// Returns the `digits` + 1 places at which the digits start, which lie in `table`.
template <class Digit, class Move>
const std::size_t* counting_sort(const crew& team, std::size_t count, std::size_t digits,
                                 scratch_array<std::size_t>& table, const Digit& digit,
                                 const Move& move) {
  const std::size_t chunk = larger(team.chunk_size(count, kernel_grain), 4 * digits);
  const std::size_t ways = digits <= 512 && chunk >= 32 * digits ? sort_ways : 1;
  const std::size_t parts = divide_up(count, chunk) * ways;
  std::size_t* const places = table.reserve(parts * digits + 1) + 1;
  team.for_chunks(count, chunk, [=](std::size_t first, std::size_t n) {
    std::size_t* const mine = places + first / chunk * ways * digits;
    __builtin_memset(mine, 0, ways * digits * sizeof *mine);
    visit_parts(first, n, ways, mine, digits,
                [digit](std::size_t i, auto* counts) { ++counts[digit(i)]; });
  });
  std::size_t next = 0;
  if (parts == 1) {
    for (std::size_t d = 0; d < digits; ++d) next += std::exchange(places[d], next);
  } else {
    for (std::size_t d = 0; d < digits; ++d) {
      for (std::size_t p = 0; p < parts; ++p) next += std::exchange(places[p * digits + d], next);
    }
  }
  team.for_chunks(count, chunk, [=](std::size_t first, std::size_t n) {
    visit_parts(first, n, ways, places + first / chunk * ways * digits, digits,
                [digit, move](std::size_t i, auto* ends) { move(i, ends[digit(i)]++); });
  });
  std::size_t* const starts = places + (parts - 1) * digits - 1;  // the last part's are the ends
  starts[0] = 0;
  return starts;
}

/// Stores to one of many ascending streams, more than the processor would follow by itself.
template <class T>
SAMEBITS_INLINE void put_in_stream(T* place, T value) noexcept {
  *place = value;
  prefetch(place, cache_line);
}

/// The items of rows: their positions in the source.
struct source_positions {
  std::size_t operator[](std::size_t i) const noexcept { return i; }
};

/// An item in a bucket, with the low bits of its cell.
template <class Item>
struct keyed {
  std::uint32_t key;
  Item item;
};

/// Sorts buckets, one after another in the same memory, and hands their groups over.
template <class Item>
class SAMEBITS_ABI_TAG bucket_sorter {
 public:
  /// `grain` is the least number of items that is worth a task of the sink's.
  bucket_sorter(const crew& team, const group_sink<Item>& sink, std::size_t grain) noexcept
      : team_(team), sink_(sink), grain_(grain) {}

  /// Whether a table of `span` cells costs no more than sorting `count` items without one.
  static bool is_dense(std::size_t count, std::size_t span) noexcept { return span / 8 <= count; }

  /// Item `item(i)` is aimed at cell `base + key(i)`, where the key is below `span`.
  template <class Key, class Get>
  void sort_dense(std::size_t count, std::size_t base, std::size_t span, const Key& key,
                  const Get& item) {
    Item* const items = items_.reserve(count + short_line);
    const std::size_t* const starts = counting_sort(
        team_, count, span, table_, key,
        [=](std::size_t i, std::size_t place) { put_in_stream(items + place, item(i)); });
    const std::size_t most = smaller(count, span) + 1;
    std::size_t* const cells = cells_.reserve(2 * most);
    std::size_t* const offsets = cells + most;
    std::size_t found = 0;
    for (std::size_t k = 0; k < span; ++k) {
      const std::size_t start = starts[k];
      const bool occupied = starts[k + 1] != start;
      cells[found] = base + k;
      offsets[found] = start;
      found += occupied ? 1 : 0;
    }
    offsets[found] = count;
    hand_over({found, cells, offsets, items});
  }

  /// The keys have `bits` bits. The entries may be overwritten.
  void sort(keyed<Item>* entries, std::size_t count, std::size_t base, int bits) {
    if (count == 0) return;
    if (is_dense(count, std::size_t{1} << bits)) {
      sort_dense(
          count, base, std::size_t{1} << bits, [=](std::size_t i) { return entries[i].key; },
          [=](std::size_t i) { return entries[i].item; });
    } else {
      hand_over_runs(sorted_by_digits(entries, count, bits), count, base);
    }
  }

  void hand_over(const cell_groups<Item>& all) const {
    share_runs(team_, all.offsets, all.count, grain_,
               [&](const crew& team, std::size_t first, std::size_t n) {
                 sink_.take(team, all.slice(first, n));
               });
  }

 private:
  const keyed<Item>* sorted_by_digits(keyed<Item>* from, std::size_t count, int bits) {
    if (count == 1) return from;
    const int widest = smaller(larger(floor_log2(count) + 1, 4), 11);
    const int passes = (bits + widest - 1) / widest;
    const int width = (bits + passes - 1) / passes;
    const std::uint32_t mask = (1U << width) - 1;
    keyed<Item>* to = spare_.reserve(count);
    for (int shift = 0; shift < bits; shift += width) {
      counting_sort(
          team_, count, std::size_t{mask} + 1, table_,
          [=](std::size_t i) { return from[i].key >> shift & mask; },
          [=](std::size_t i, std::size_t place) { to[place] = from[i]; });
      std::swap(from, to);
    }
    return from;
  }

  void hand_over_runs(const keyed<Item>* sorted, std::size_t count, std::size_t base) {
    Item* const items = items_.reserve(count + short_line);
    std::size_t* const cells = cells_.reserve(2 * (count + 1));
    std::size_t* const offsets = cells + count + 1;
    std::size_t found = 0;
    std::uint32_t previous = ~sorted[0].key;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t key = sorted[i].key;
      items[i] = sorted[i].item;
      cells[found] = base + key;
      offsets[found] = i;
      found += std::exchange(previous, key) != key ? 1U : 0U;
    }
    offsets[found] = count;
    hand_over({found, cells, offsets, items});
  }

  const crew& team_;
  const group_sink<Item>& sink_;
  std::size_t grain_;
  scratch_array<std::size_t> table_;
  scratch_array<std::size_t> cells_;
  scratch_array<Item> items_;
  scratch_array<keyed<Item>> spare_;
};

/// The least and the greatest of some indices.
struct index_bounds {
  std::size_t least;
  std::size_t greatest;
};

/// Gives `sink` the groups of `count` > 0 items, of which source[i] is aimed at index[i].
template <class Item, class Index, class Source>
SAMEBITS_ABI_TAG void group_by_cell(const crew& team, const Index* index, std::size_t count,
                                    index_bounds bounds, Source source, std::size_t grain,
                                    const group_sink<Item>& sink) {
  constexpr int bucket_bits = 12;  // a bucket of 2^12 items is sorted within the nearest caches
  constexpr std::size_t cached = 1U << 15;  // so many cells, or items, need no buckets
  const std::size_t least = bounds.least;
  const std::size_t span = bounds.greatest - least + 1;
  const auto key = [=](std::size_t i) { return to_uint64(index[i]) - least; };
  bucket_sorter<Item> whole{team, sink, grain};

  if constexpr (std::is_pointer_v<Source>) {
    if (span == 1 && count > short_line) {
      const std::size_t offsets[] = {0, count};
      whole.hand_over({1, &least, offsets, source});
      return;
    }
  }
  if (whole.is_dense(count, span) && smaller(span, count) <= cached) {
    whole.sort_dense(count, least, span, key, [=](std::size_t i) { return source[i]; });
    return;
  }

  const int bits = floor_log2((span - 1) | 1) + 1;
  const int high_bits = smaller(larger(floor_log2(count) + 1 - bucket_bits, 0), 10);
  const int low_bits = smaller(larger(bits - high_bits, smaller(bits, 8)), 32);
  const std::size_t buckets = ((span - 1) >> low_bits) + 1;
  const std::size_t mask = (std::size_t{1} << low_bits) - 1;
  scratch_array<keyed<Item>> memory;
  scratch_array<std::size_t> table;
  keyed<Item>* const entries = memory.reserve(count);
  const std::size_t* const starts = counting_sort(
      team, count, buckets, table, [=](std::size_t i) { return key(i) >> low_bits; },
      [=](std::size_t i, std::size_t place) {
        put_in_stream(entries + place, {static_cast<std::uint32_t>(key(i) & mask), source[i]});
      });
  share_runs(team, starts, buckets, grain, [&](const crew& part, std::size_t first, std::size_t n) {
    bucket_sorter<Item> sorter{part, sink, grain};
    for (std::size_t b = first; b < first + n; ++b) {
      sorter.sort(entries + starts[b], starts[b + 1] - starts[b], least + (b << low_bits),
                  low_bits);
    }
  });
}

}  // namespace samebits::detail
