// Brings together the items that are aimed at one cell, in source order, in linear time.
//
// Few cells take one counting sort. Otherwise the high bits of the cells first split the items into
// buckets that fit in cache, and each bucket is sorted and handed over alone. All memory is taken
// before the first group is handed over, so that a lack of it leaves the cells as they were.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/scratch_array.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/ops/scatter/layers.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/prim/sort/counting_sort.hpp>
#include <samebits/detail/simd/simd.hpp>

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
struct keyed {
  std::uint32_t key;
  Item item;
};

/// Takes groups, from several threads at once but never two for one cell.
template <class Item>
class group_sink {
 public:
  group_sink() = default;
  group_sink(const group_sink&) = delete;
  group_sink& operator=(const group_sink&) = delete;

  /// Comes before the first group, when no more memory will be needed.
  virtual void begin() const {}

  /// Whether some cells may come in layers, from cell `base` on, instead of in groups.
  [[nodiscard]] virtual bool takes_layers() const noexcept { return false; }
  virtual void take_layers(layered_cells<Item> /*some*/, std::size_t /*base*/) const {}

  /// `team` is alone, unless there is one group that is worth sharing.
  virtual void take(const executor& on, const cell_groups<Item>& some) const = 0;

 protected:
  ~group_sink() = default;
};

/// `share_runs` for runs that lie from offsets[r] to offsets[r + 1]. They go to
/// `use(team, first, n)`, whose team is alone unless the run is long.
template <class Use>
void share_items(const executor& on, const std::size_t* offsets, std::size_t count,
                 std::size_t grain, const Use& use) {
  share_runs(
      on, count, [=](std::size_t r) { return offsets[r] - offsets[0]; }, grain,
      [&](std::size_t first, std::size_t last) { use(on.alone(), first, last - first); },
      [&](std::size_t r) { use(on, r, 1); });
}

/// The items of rows: their positions in the source.
struct source_positions {
  std::size_t operator[](std::size_t i) const noexcept { return i; }
};

/// Whether a table of `span` cells costs no more than sorting `count` items without one.
constexpr bool is_dense(std::size_t count, std::size_t span) noexcept { return span / 8 <= count; }

/// The most bits that a pass over a sparse bucket sorts by.
inline constexpr int widest_digit = 11;

template <class Item>
struct sort_memory {
  /// Enough for any bucket of `span` cells and at most `count` items.
  void reserve(std::size_t count, std::size_t span, bool with_layers) {
    const std::size_t dense_span = is_dense(count, span) ? span : 0;
    const std::size_t sparse_count = smaller(count, span / 8);
    table.reserve(longest_table(count, larger(dense_span, std::size_t{1} << widest_digit)));
    cells.reserve(2 * (smaller(count, span) + 1));
    items.reserve(count + short_line);
    if (with_layers) layers.reserve(count, span);
    spare.reserve(sparse_count);
  }

  scratch_array<std::size_t> table;
  scratch_array<std::size_t> cells;
  scratch_array<Item> items;
  scratch_array<keyed<Item>> spare;
  layer_memory<Item> layers;
  std::atomic<bool> is_taken{false};
};

/// Sorts buckets, one after another in the same memory, and hands their groups over.
template <class Item>
class bucket_sorter {
 public:
  /// `grain` is the least number of items that is worth a task of the sink's.
  bucket_sorter(const executor& on, const group_sink<Item>& sink, std::size_t grain,
                sort_memory<Item>& memory) noexcept
      : on_(on), sink_(sink), grain_(grain), memory_(memory) {}

  /// Item `item(i)` is aimed at cell `base + key(i)`, where the key is below `span`.
  template <class Key, class Get>
  cell_groups<Item> sort_dense(std::size_t count, std::size_t base, std::size_t span,
                               const Key& key, const Get& item) {
    Item* const items = memory_.items.reserve(count + short_line);
    const std::size_t ahead = count < 64 * span ? 0 : cache_line;
    const std::size_t* const starts = counting_sort(
        on_, count, span, memory_.table, key,
        [=](std::size_t i, std::size_t place) { put_in_stream(items + place, item(i), ahead); });
    const std::size_t most = smaller(count, span) + 1;
    std::size_t* const cells = memory_.cells.reserve(2 * most);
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
    return {found, cells, offsets, items};
  }

  /// The keys have `bits` bits. The entries may be overwritten.
  void sort(keyed<Item>* entries, std::size_t count, std::size_t base, int bits) {
    if (count == 0) return;
    const std::size_t span = std::size_t{1} << bits;
    if (!is_dense(count, span)) {
      hand_over_runs(sorted_by_digits(entries, count, bits), count, base);
      return;
    }
    const auto key = [=](std::size_t i) { return entries[i].key; };
    const auto item = [=](std::size_t i) { return entries[i].item; };
    layered_cells<Item> layered{};
    if (lay_out(count, span, key, item, layered)) {
      sink_.take_layers(layered, base);
    } else {
      hand_over(sort_dense(count, base, span, key, item));
    }
  }

  /// Whether layers suit the sink and the items, and now hold them. Arguments as for `sort_dense`.
  template <class Key, class Get>
  bool lay_out([[maybe_unused]] std::size_t count, [[maybe_unused]] std::size_t span,
               [[maybe_unused]] const Key& key, [[maybe_unused]] const Get& item,
               [[maybe_unused]] layered_cells<Item>& result) {
    if constexpr (real<Item>) {
      return sink_.takes_layers() && on_.chunk_size(count, grain_) >= count &&
             memory_.layers.fill(count, span, key, item, result);
    } else {
      return false;
    }
  }

  void hand_over(const cell_groups<Item>& all) const {
    share_items(on_, all.offsets, all.count, grain_,
                [&](const executor& part, std::size_t first, std::size_t n) {
                  sink_.take(part, all.slice(first, n));
                });
  }

 private:
  const keyed<Item>* sorted_by_digits(keyed<Item>* from, std::size_t count, int bits) {
    if (count == 1) return from;
    const int widest = smaller(larger(floor_log2(count) + 1, 4), widest_digit);
    const int passes = (bits + widest - 1) / widest;
    const int width = (bits + passes - 1) / passes;
    const std::uint32_t mask = (1U << width) - 1;
    keyed<Item>* to = memory_.spare.reserve(count);
    for (int shift = 0; shift < bits; shift += width) {
      counting_sort(
          on_, count, std::size_t{mask} + 1, memory_.table,
          [=](std::size_t i) { return from[i].key >> shift & mask; },
          [=](std::size_t i, std::size_t place) { to[place] = from[i]; });
      std::swap(from, to);
    }
    return from;
  }

  void hand_over_runs(const keyed<Item>* sorted, std::size_t count, std::size_t base) {
    Item* const items = memory_.items.reserve(count + short_line);
    std::size_t* const cells = memory_.cells.reserve(2 * (count + 1));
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

  const executor& on_;
  const group_sink<Item>& sink_;
  std::size_t grain_;
  sort_memory<Item>& memory_;
};

/// The least and the greatest of some indices.
struct index_bounds {
  std::size_t least;
  std::size_t greatest;
};

/// Hands over `buckets` buckets of 2^`bits` cells each, from cell `least` on.
template <class Item>
void sort_buckets(const executor& on, keyed<Item>* entries, const std::size_t* starts,
                  std::size_t buckets, std::size_t least, int bits, std::size_t grain,
                  const group_sink<Item>& sink) {
  const std::size_t chunk = on.chunk_size(starts[buckets], grain);
  std::size_t longest = 0;
  for (std::size_t b = 0; b < buckets; ++b) longest = larger(longest, starts[b + 1] - starts[b]);
  const std::size_t tasks = divide_up(starts[buckets], chunk);
  const std::size_t workers = tasks == 1 ? 1 : smaller(tasks, on.concurrency());
  scratch_array<sort_memory<Item>> pool;
  sort_memory<Item>* const memory = pool.reserve(workers);
  // Long buckets come one at a time, and so get the first worker's.
  for (std::size_t w = 0; w < workers; ++w) {
    memory[w].reserve(w == 0 ? longest : smaller(longest, long_run * chunk), std::size_t{1} << bits,
                      sink.takes_layers());
  }
  sink.begin();
  share_items(
      on, starts, buckets, grain, [&](const executor& part, std::size_t first, std::size_t n) {
        std::size_t w = 0;
        while (w < workers && memory[w].is_taken.exchange(true, std::memory_order_acquire)) ++w;
        sort_memory<Item> extra;  // for a schedule that runs more tasks at once than it said
        sort_memory<Item>& mine = w < workers ? memory[w] : extra;
        bucket_sorter<Item> sorter{part, sink, grain, mine};
        for (std::size_t b = first; b < first + n; ++b) {
          sorter.sort(entries + starts[b], starts[b + 1] - starts[b], least + (b << bits), bits);
        }
        mine.is_taken.store(false, std::memory_order_release);
      });
}

/// Gives `sink` the groups of `count` > 0 items, of which source[i] is aimed at index[i].
template <class Item, class Index, class Source>
void group_by_cell(const executor& on, const Index* index, std::size_t count, index_bounds bounds,
                   Source source, std::size_t grain, const group_sink<Item>& sink) {
  constexpr int bucket_bits = 12;  // a bucket of 2^12 items is sorted within the nearest caches
  constexpr std::size_t cached = 1U << 16;  // so many cells, or items, need no buckets
  const std::size_t least = bounds.least;
  const std::size_t span = bounds.greatest - least + 1;
  const auto key = [=](std::size_t i) { return to_uint64(index[i]) - least; };

  // Layers take more of the cache than a sort does.
  const bool wants_buckets = sink.takes_layers() && span > cached / 4 && count / 16 < span;
  if (is_dense(count, span) && smaller(span, count) <= cached && !wants_buckets) {
    sort_memory<Item> memory;
    bucket_sorter<Item> whole{on, sink, grain, memory};
    const std::size_t ends[] = {0, count};
    cell_groups<Item> all{1, &least, ends, nullptr};
    if constexpr (std::is_pointer_v<Source>) {
      if (span == 1 && count > short_line) all.items = source;
    }
    const auto item = [=](std::size_t i) { return source[i]; };
    layered_cells<Item> layered{};
    if (whole.lay_out(count, span, key, item, layered)) {
      sink.begin();
      sink.take_layers(layered, least);
      return;
    }
    if (all.items == nullptr) all = whole.sort_dense(count, least, span, key, item);
    sink.begin();
    whole.hand_over(all);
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
      on, count, buckets, table, [=](std::size_t i) { return key(i) >> low_bits; },
      [=](std::size_t i, std::size_t place) {
        put_in_stream(entries + place, {static_cast<std::uint32_t>(key(i) & mask), source[i]});
      });
  sort_buckets(on, entries, starts, buckets, least, low_bits, grain, sink);
}

}  // namespace samebits::SAMEBITS_DETAIL
