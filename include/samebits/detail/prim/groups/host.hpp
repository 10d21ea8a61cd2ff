// Brings together the items that are aimed at one cell, in source order, in linear time.
//
// Few cells take one counting sort. Otherwise the high bits of the cells first split the items into
// buckets that fit in cache, and each bucket is sorted and handed over alone. All memory is taken
// before the first group is handed over, so that a lack of it leaves the cells as they were.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/sort/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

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

/// An item in a bucket, with the low bits of its cell.
template <class Item>
using bucket_entry = keyed<std::uint32_t, Item>;

/// Takes groups, from several threads at once but never two for one cell.
template <class Item>
class group_sink {
 public:
  group_sink(const group_sink&) = delete;
  group_sink& operator=(const group_sink&) = delete;

  /// Comes before the first group, when no more memory will be needed.
  virtual void begin() const {}

  /// `on` is alone, unless there is one group that is worth sharing.
  virtual void take(const executor& on, const cell_groups<Item>& some) const = 0;

  /// The memory in which it takes `count` items of `span` cells unsorted, or 0 if it does not.
  [[nodiscard]] virtual std::size_t unsorted_bytes(std::size_t /*count*/,
                                                   std::size_t /*span*/) const {
    return 0;
  }

  /// The keys count from cell `base`.
  virtual void take_unsorted(const bucket_entry<Item>* /*entries*/, std::size_t /*count*/,
                             std::size_t /*base*/, std::size_t /*span*/,
                             std::byte* /*memory*/) const {}

  const std::size_t grain;    ///< the least number of items that is worth a task
  const bool takes_unsorted;  ///< whether `unsorted_bytes` is ever more than 0

 protected:
  explicit group_sink(std::size_t least_items, bool unsorted = false) noexcept
      : grain(least_items), takes_unsorted(unsorted) {}
  ~group_sink() = default;
};

/// The least number of rows of `columns` elements that is worth a task.
inline std::size_t row_grain(std::size_t columns) noexcept {
  return floor_power_of_two(larger<std::size_t>(kernel_grain / columns, 1));
}

/// The items of rows: their positions in the source.
struct source_positions {
  std::size_t operator[](std::size_t i) const noexcept { return i; }
};

/// Whether a table of `span` cells costs no more than sorting `count` items without one.
constexpr bool is_dense(std::size_t count, std::size_t span) noexcept { return span / 8 <= count; }

/// The byte offsets of the arrays for a bucket of `span` cells and up to `count` items. The sort's
/// table comes first. A sink that takes a bucket unsorted has all the memory.
template <class Item>
struct bucket_layout {
  bucket_layout(std::size_t count, std::size_t span, const group_sink<Item>& sink) {
    const auto after = [this](std::size_t more) {
      return bytes += divide_up(more, cache_line) * cache_line;
    };
    const std::size_t digits = larger(smaller(span, 8 * count + 7), std::size_t{1} << widest_digit);
    cells = after(longest_table(count, digits) * sizeof(std::size_t));
    items = after(2 * (smaller(count, span) + 1) * sizeof(std::size_t));
    spare = after((count + short_line) * sizeof(Item));
    after(smaller(count, span / 8) * sizeof(bucket_entry<Item>));
    after(larger(sink.unsorted_bytes(count, span), bytes) - bytes);
  }

  std::size_t bytes = 0;
  std::size_t cells;
  std::size_t items;
  std::size_t spare;
};

/// `share_runs` for runs that lie from offsets[r] to offsets[r + 1]. They go to
/// `use(on, first, n)`, whose executor is alone unless the run is long.
template <class Use>
void share_items(const executor& on, const std::size_t* offsets, std::size_t count,
                 std::size_t grain, const Use& use) {
  share_runs(
      on, count, [=](std::size_t r) { return offsets[r] - offsets[0]; }, grain,
      [&](std::size_t first, std::size_t last) { use(on.alone(), first, last - first); },
      [&](std::size_t r) { use(on, r, 1); });
}

/// Sorts buckets, one after another in the same memory, and hands their groups over. In the
/// templates, item `item(i)` is aimed at cell `base + key(i)`, where the key is below `span`.
template <class Item>
struct bucket_sorter {
  const executor& on;
  const group_sink<Item>& sink;
  bucket_layout<Item> layout;
  std::byte* memory;

  template <class T>
  [[nodiscard]] T* at(std::size_t offset) const noexcept {
    return reinterpret_cast<T*>(memory + offset);
  }

  template <class Key, class Get>
  void sort_dense(std::size_t count, std::size_t base, std::size_t span, const Key& key,
                  const Get& item) const {
    Item* const items = at<Item>(layout.items);
    const std::size_t ahead = count < 64 * span ? 0 : cache_line;
    const std::size_t* const starts = counting_sort(
        on, count, span, at<std::size_t>(0), key,
        [=](std::size_t i, std::size_t place) { put_in_stream(items + place, item(i), ahead); });
    auto* const cells = at<std::size_t>(layout.cells);
    std::size_t* const offsets = cells + smaller(count, span) + 1;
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
  void sort(bucket_entry<Item>* entries, std::size_t count, std::size_t base, int bits) const {
    if (count == 0) return;
    const std::size_t span = std::size_t{1} << bits;
    const std::size_t bytes = sink.unsorted_bytes(count, span);
    if (bytes != 0 && bytes <= layout.bytes && on.chunk_size(count, sink.grain) >= count) {
      sink.take_unsorted(entries, count, base, span, memory);
      return;
    }
    if (is_dense(count, span)) {
      sort_dense(
          count, base, span, [=](std::size_t i) { return entries[i].key; },
          [=](std::size_t i) { return entries[i].item; });
      return;
    }
    sort_arrays<bucket_entry<Item>> arrays{entries, at<bucket_entry<Item>>(layout.spare),
                                           at<std::size_t>(0)};
    radix_sort(on, arrays, count, 0, bits);
    const bucket_entry<Item>* const sorted = arrays.entries;
    Item* const items = at<Item>(layout.items);
    auto* const cells = at<std::size_t>(layout.cells);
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

  void hand_over(const cell_groups<Item>& all) const {
    share_items(on, all.offsets, all.count, sink.grain,
                [&](const executor& part, std::size_t first, std::size_t n) {
                  sink.take(part, all.slice(first, n));
                });
  }
};

/// The memory of the tasks that sort buckets at once: a flag for each, which tells whether its
/// arrays are in use, and then those. Long buckets come one at a time, and so get the first one's.
template <class Item>
struct bucket_rooms {
  bucket_rooms(const executor& on, const group_sink<Item>& sink, std::size_t count,
               std::size_t longest, std::size_t span)
      : chunk(on.chunk_size(count, sink.grain)),
        rooms(count <= chunk ? 1 : smaller(divide_up(count, chunk), on.concurrency())),
        first(longest, span, sink),
        other(smaller(longest, long_run * chunk), span, sink) {}

  [[nodiscard]] std::size_t offset(std::size_t room) const noexcept {
    const std::size_t flags = divide_up(rooms * sizeof(std::atomic<bool>), cache_line) * cache_line;
    return room == 0 ? flags : flags + first.bytes + (room - 1) * other.bytes;
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return offset(rooms); }

  std::size_t chunk;
  std::size_t rooms;
  bucket_layout<Item> first;
  bucket_layout<Item> other;
};

/// Hands over `buckets` buckets of 2^`bits` cells each, from cell `least` on.
template <class Item>
void sort_buckets(const executor& on, bucket_entry<Item>* entries, const std::size_t* starts,
                  std::size_t buckets, std::size_t least, int bits, const group_sink<Item>& sink) {
  const auto longest_of = [=](std::size_t first, std::size_t n) {
    std::size_t most = 0;
    for (std::size_t b = first; b < first + n; ++b) most = larger(most, starts[b + 1] - starts[b]);
    return most;
  };
  const bucket_rooms<Item> plan{on, sink, starts[buckets], longest_of(0, buckets),
                                std::size_t{1} << bits};
  const scratch<std::byte> memory{on, plan.bytes()};
  auto* const is_taken = reinterpret_cast<std::atomic<bool>*>(memory.data());
  for (std::size_t r = 0; r < plan.rooms; ++r) ::new (is_taken + r) std::atomic<bool>{false};
  sink.begin();
  share_items(
      on, starts, buckets, sink.grain, [&](const executor& part, std::size_t first, std::size_t n) {
        const std::size_t rooms = longest_of(first, n) > long_run * plan.chunk ? 1 : plan.rooms;
        std::size_t r = 0;
        while (r < rooms && is_taken[r].exchange(true, std::memory_order_acquire)) ++r;
        // For a schedule that does not keep to the concurrency that it gave.
        const scratch<std::byte> extra{part, r < rooms ? 0 : plan.first.bytes};
        const bucket_sorter<Item> sorter{part, sink, r != 0 && r < rooms ? plan.other : plan.first,
                                         r < rooms ? &memory[plan.offset(r)] : extra.data()};
        for (std::size_t b = first; b < first + n; ++b) {
          sorter.sort(entries + starts[b], starts[b + 1] - starts[b], least + (b << bits), bits);
        }
        if (r < rooms) is_taken[r].store(false, std::memory_order_release);
      });
}

/// Where the indices roughly ascend, as those of a mesh or of a matrix's rows do, each bucket's
/// items lie in a short stretch. If so, this picks them from there, writes `starts` and returns
/// true. `entries` has one to spare, and `starts` has room for twice the buckets.
template <class Item, class Index, class Source>
bool split_if_banded(const checked_indices<Index> index, Source source, int bits,
                     std::size_t buckets, bucket_entry<Item>* entries, std::size_t* starts) {
  constexpr std::size_t tile = 256;
  std::size_t* const ends = starts + buckets;
  for (std::size_t b = 0; b < buckets; ++b) starts[b] = ends[b] = 0;
  std::size_t reads = 0;
  for (std::size_t first = 0; first < index.count; first += tile) {
    const std::size_t end = smaller(first + tile, index.count);
    const auto [low, high] = bounds_of_indices(index.data + first, end - first);
    for (std::size_t b = (to_uint64(low) - index.least) >> bits;
         b <= (to_uint64(high) - index.least) >> bits; ++b) {
      if (ends[b] == 0) starts[b] = ends[b] = first;
      reads += end - std::exchange(ends[b], end);
    }
    if (reads > 2 * index.count) return false;
  }
  std::size_t found = 0;
  for (std::size_t b = 0; b < buckets; ++b) {
    const std::size_t base = index.least + (b << bits);
    const std::size_t span = std::size_t{1} << bits;
    for (std::size_t i = std::exchange(starts[b], found), end = ends[b]; i < end; ++i) {
      const std::size_t key = index[i] - base;
      entries[found] = {static_cast<std::uint32_t>(key), source[i]};
      found += key < span ? 1U : 0U;
    }
  }
  starts[buckets] = found;
  return true;
}

/// So many bits of the cells choose the bucket, unless more than 32 would be left.
inline constexpr int most_bucket_bits = 10;

/// Gives `sink` the groups of the items, of which source[i] is aimed at index[i].
template <class Item, class Index, class Source>
void group_by_cell(const executor& on, const checked_indices<Index>& checked, Source source,
                   const group_sink<Item>& sink) {
  constexpr int bucket_bits = 12;  // a bucket of 2^12 items is sorted within the nearest caches
  constexpr std::size_t cached = 1U << 16;  // so many cells, or items, need no buckets
  const std::size_t count = checked.count;
  const std::size_t least = checked.least;
  const std::size_t span = checked.span;
  const auto key = [index = checked.data, least](std::size_t i) {
    return to_uint64(index[i]) - least;
  };
  if (count == 0) {
    sink.begin();
    return;
  }
  if constexpr (std::is_pointer_v<Source>) {
    if (span == 1 && count > short_line) {
      const std::size_t ends[] = {0, count};
      sink.begin();
      sink.take(on, {1, &least, ends, source});
      return;
    }
  }

  // Thin cells are quicker in buckets, if those then need no sort.
  const bool wants_buckets = span > cached / 4 && count / 16 < span && sink.takes_unsorted;
  if (is_dense(count, span) && smaller(span, count) <= cached && !wants_buckets) {
    const bucket_layout<Item> layout{count, span, sink};
    const scratch<std::byte> memory{on, layout.bytes};
    sink.begin();
    bucket_sorter<Item>{on, sink, layout, memory.data()}.sort_dense(
        count, least, span, key, [=](std::size_t i) { return source[i]; });
    return;
  }

  const int bits = larger(bits_below(span), 1);
  const int high_bits = smaller(larger(floor_log2(count) + 1 - bucket_bits, 0), most_bucket_bits);
  const int low_bits = smaller(larger(bits - high_bits, smaller(bits, 8)), 32);
  const std::size_t buckets = ((span - 1) >> low_bits) + 1;
  const std::size_t mask = (std::size_t{1} << low_bits) - 1;
  const scratch<bucket_entry<Item>> entries{on, count + 1};
  const scratch<std::size_t> table{on, longest_table(count, 2 * buckets)};
  const bool is_split =
      !on.gains_from_sorting(count) &&
      split_if_banded(checked, source, low_bits, buckets, entries.data(), table.data());
  const std::size_t* const starts =
      is_split
          ? table.data()
          : counting_sort(
                on, count, buckets, table.data(), [=](std::size_t i) { return key(i) >> low_bits; },
                [=, to = entries.data()](std::size_t i, std::size_t place) {
                  put_in_stream(to + place, {static_cast<std::uint32_t>(key(i) & mask), source[i]});
                });
  sort_buckets(on, entries.data(), starts, buckets, least, low_bits, sink);
}

/// `group_by_cell` for the positions of rows. It first asks for the most memory that any indices
/// below `cells` could need, so that a later call with other indices finds that in the workspace.
template <class Index>
void group_rows(const executor& on, const checked_indices<Index>& index, std::size_t cells,
                const group_sink<std::size_t>& sink) {
  const std::size_t count = index.count;
  const std::size_t entries = (count + 1) * sizeof(bucket_entry<std::size_t>);
  const std::size_t table = longest_table(count, 2U << most_bucket_bits) * sizeof(std::size_t);
  const std::size_t rooms = bucket_rooms<std::size_t>{on, sink, count, count, 2 * cells}.bytes();
  if (entries + table + rooms <= usual_scratch / 2) {
    const scratch<std::byte> most[] = {{on, entries}, {on, table}, {on, rooms}};
  }
  group_by_cell(on, index, source_positions{}, sink);
}

}  // namespace samebits::SAMEBITS_DETAIL
