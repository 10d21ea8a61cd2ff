// scatter_add of single values in the order in which they come: for integers, and `fast_atomic`.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/scatter_add/cells.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t arrival_ways = 4;

/// Calls `add(way, cell, value)` for the values from `first` to below `last`, with the ways in
/// turn.
template <class Index, class T, class Add>
SAMEBITS_INLINE void add_in_turn(indexed_values<Index, T> from, std::size_t first, std::size_t last,
                                 Add& add) {
  std::size_t i = first;
  for (constexpr std::size_t step = 8; i + step <= last; i += step) {
    prefetch(from.index + i, 8192);  // also for the pass that checks them
    prefetch(from.values + i, 2048);
    // A load waits for the addresses of earlier stores, so these come first.
    std::size_t cells[step];
    unrolled<step>([&](std::size_t j) { cells[j] = pinned::opaque(from.cell(i + j)); });
    unrolled<step>([&](std::size_t j) { add(j % arrival_ways, cells[j], from.value(i + j)); });
  }
  for (; i < last; ++i) add(0, from.cell(i), from.value(i));
}

/// Whether `count` values are so many that `span` cells cost little beside them.
constexpr bool has_few_cells(std::size_t count, std::size_t span) noexcept {
  return span <= count / 16;
}

/// Each task adds to tables of its own, of the `span` cells from `from.least` on, and those are
/// added to `out` after `begin()`. Returns false, and writes nothing, if an index is negative
/// or above them.
template <class Index, class T, class Out, class Begin>
bool add_through_tables(const executor& on, indexed_values<Index, T> from, std::size_t count,
                        std::size_t span, const output_cells<Out>& out, const Begin& begin) {
  const std::size_t chunk = larger(on.chunk_size(count, kernel_grain), 16 * span);
  // With a table for each way, the additions to a frequent cell do not all wait for each other.
  const std::size_t ways = span <= 512 && chunk >= 256 * span ? arrival_ways : 1;
  const std::size_t pitch = span + cache_line / sizeof(T);  // so that tasks share no line
  const scratch<T> tables{on, divide_up(count, chunk) * ways * pitch};
  std::atomic<bool> is_whole{true};
  on.for_chunks(count, chunk, [&](std::size_t first, std::size_t n) {
    T* const sums = &tables[first / chunk * ways * pitch];
    const T nothing = identity<plus, T>();
    for (std::size_t k = 0; k < ways * pitch; ++k) sums[k] = nothing;
    const std::size_t gap = ways == 1 ? 0 : pitch;
    T* const of_way[] = {sums, sums + gap, sums + 2 * gap, sums + 3 * gap};
    const auto add = [=](std::size_t way, std::size_t k, T x) {
      of_way[way][k] = plus::apply(x, of_way[way][k]);
    };
    constexpr std::size_t tile = 4096 / sizeof(Index);  // read twice, from the nearest cache
    for (std::size_t i = first; i < first + n; i += tile) {
      const std::size_t end = smaller(i + tile, first + n);
      const auto [low, high] = bounds_of_indices(from.index + i, end - i);
      if (is_negative(low) || to_uint64(high) >= from.least + span) {
        is_whole.store(false, std::memory_order_relaxed);
        return;
      }
      add_in_turn(from, i, end, add);
    }
  });
  if (!is_whole.load(std::memory_order_relaxed)) return false;
  for (std::size_t other = pitch; other < tables.size(); other += pitch) {
    for (std::size_t k = 0; k < span; ++k) tables[k] = plus::apply(tables[k], tables[other + k]);
  }
  begin();
  for (std::size_t k = 0; k < smaller(span, out.count - from.least); ++k) {
    const auto bits = opaque_bits(__builtin_bit_cast(bits_t<T>, tables[k]));
    if (bits != identity_bits<plus, T>()) out.add(from.least + k, tables[k]);
  }
  return true;
}

/// Contiguous cells. The sum of the results shows more cheaply than tests whether any may be NaN.
template <real T>
struct watched_ways {
  T* first;
  T witnesses[arrival_ways] = {};

  SAMEBITS_INLINE void operator()(std::size_t way, std::size_t k, T x) noexcept {
    first[k] = x = plus::apply(x, first[k]);
    witnesses[way] = plus::apply(witnesses[way], x);
  }

  [[nodiscard]] SAMEBITS_INLINE bool may_have_nan() const noexcept {
    return is_nan(plus::apply(plus::apply(witnesses[0], witnesses[1]),
                              plus::apply(witnesses[2], witnesses[3])));
  }
};

/// Adds the values straight to `out`, on this thread, but for a histogram's outsiders. `out` is a
/// copy that the stores cannot change.
template <class Index, class T, class Out>
[[gnu::flatten]] void add_in_place(const checked_indices<Index>& index, const T* values,
                                   output_cells<Out> out) {
  const indexed_values<Index, T> from{index.data, values, 0};
  const std::size_t count = index.count;
  if constexpr (std::same_as<Out, T*> && real<T>) {
    if (index.least + index.span <= out.count) {
      watched_ways<T> cells{out.first};
      add_in_turn(from, 0, count, cells);
      if (!cells.may_have_nan()) return;
      for (std::size_t i = 0; i < count; ++i) {
        out.first[from.cell(i)] = canonical(out.first[from.cell(i)]);
      }
      return;
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (from.cell(i) < out.count) out.add(from.cell(i), values[i]);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
