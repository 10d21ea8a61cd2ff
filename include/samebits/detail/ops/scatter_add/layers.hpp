// The trees of single values, on one thread and without a sort.
//
// Each cell has a few slots, which its values fill in source order. A full set is a subtree, and
// goes to a list. So does what is left of that cell in the end, and the list is then a shorter
// input with the same trees.
//
// Where cells get many values, the slots of one cell are neighbours: a row. Where they get few, the
// slots of one number are: a layer. Most layers then stay untouched, and vectors add down them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/ops/scatter_add/cells.hpp>
#include <samebits/detail/ops/scatter_add/kernel.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/groups/host.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class T>
struct listed_values {
  const bucket_entry<T>* entries;

  [[nodiscard]] SAMEBITS_INLINE std::size_t cell(std::size_t i) const noexcept {
    return entries[i].key;
  }
  [[nodiscard]] SAMEBITS_INLINE T value(std::size_t i) const noexcept { return entries[i].item; }
};

template <real T>
class cell_slots {
 public:
  /// The memory for `count` values in `span` cells, or 0 if a sort is quicker.
  static std::size_t bytes(std::size_t count, std::size_t span) noexcept {
    if (!is_dense(count, span) || span > (wants_rows(count, span) ? 65536U : 16384U)) return 0;
    return ((1 + depth_for(count, span)) * pitch_for(span) + short_line) * sizeof(T) +
           (count / far_row + span + 1) * sizeof(bucket_entry<T>);
  }

  /// `memory` starts on a cache line.
  cell_slots(std::size_t count, std::size_t span, std::byte* memory) noexcept
      : span_(span),
        pitch_(pitch_for(span)),
        depth_(depth_for(count, span)),
        counts_(reinterpret_cast<bits_t<T>*>(memory)),
        slots_(reinterpret_cast<T*>(memory) + pitch_),
        list_(reinterpret_cast<bucket_entry<T>*>(slots_ + depth_ * pitch_ + short_line)) {}

  /// Layers in which each cell has the tree of its values.
  template <class Source>
  layered_cells<T> layers_of(Source from, std::size_t count) {
    __builtin_memset(counts_, 0, pitch_ * sizeof *counts_);
    if (wants_rows(count, span_)) {
      is_far(span_) ? shorten<far_row>(from, count) : shorten<near_row>(from, count);
      return layers_of(listed_values<T>{list_}, listed_);
    }
    fill<0>(from, count);
    while (listed_ != 0) {
      list_rest_of_layers();
      fill<0>(listed_values<T>{list_}, listed_);
    }
    return {span_, pitch_, counts_, slots_};
  }

 private:
  /// The lengths of rows that fit in the core's own caches, and of those that do not.
  static constexpr std::size_t near_row = 32;
  static constexpr std::size_t far_row = cache_line / sizeof(T);

  static constexpr bool is_far(std::size_t span) noexcept { return span * sizeof(T) > 16384; }

  static constexpr bool wants_rows(std::size_t count, std::size_t span) noexcept {
    return count > 16 * span;
  }

  /// The slots of a cell. Evenly spread values seldom fill the layers.
  static constexpr std::size_t depth_for(std::size_t count, std::size_t span) noexcept {
    if (wants_rows(count, span)) return is_far(span) ? far_row : near_row;
    return count <= 2 * span ? 8 : count <= 6 * span ? 16 : most_layers;
  }

  /// An odd number of cache lines, so that layers do not compete for one set of the cache.
  static constexpr std::size_t pitch_for(std::size_t span) noexcept {
    constexpr std::size_t line = cache_line / sizeof(T);
    return (divide_up(span, line) | 1) * line;
  }

  /// Fills rows of `Row` slots, or with 0 layers. The new list may overwrite what has been read.
  template <std::size_t Row, class Source>
  [[gnu::noinline, gnu::flatten]] void fill(Source from, std::size_t count) {
    constexpr std::size_t step = 8;
    constexpr std::size_t lead = Row == far_row ? 7 * step : 0;  // for the slots to arrive
    bits_t<T>* const counts = counts_;
    T* const slots = slots_;
    const std::size_t pitch = pitch_;
    const std::size_t last = (Row == 0 ? depth_ : Row) - 1;
    const auto next_place = [=](std::size_t k) {
      const std::size_t slot = counts[k]++ & last;
      return Row == 0 ? slot * pitch + k : k * Row + slot;
    };
    const auto put = [=, this](std::size_t place, T x) {
      slots[place] = x;
      if (Row == 0 ? place >= last * pitch : (~place & last) == 0) [[unlikely]] {
        list_slots<Row>(Row == 0 ? place - last * pitch : place / (last + 1));
      }
    };
    listed_ = 0;
    const std::size_t whole = count - count % step;
    std::size_t places[lead + step];
    for (std::size_t i = 0; i < whole + lead; i += step) {
      // A load waits for the addresses of earlier stores, so those to the slots come last.
      if (lead == 0 || i < whole) {
        std::size_t* const found = places + i % (lead + step);
        unrolled<step>([&](std::size_t j) {
          found[j] = next_place(from.cell(i + j));
          if (lead != 0) prefetch(slots + found[j], 0);
        });
      }
      if (i + step > lead) {
        const std::size_t* const due = places + (i - lead) % (lead + step);
        unrolled<step>([&](std::size_t j) { put(due[j], from.value(i - lead + j)); });
      }
    }
    for (std::size_t i = whole; i < count; ++i) put(next_place(from.cell(i)), from.value(i));
  }

  /// Lists the tree of all slots of cell k.
  template <std::size_t Row>
  [[gnu::noinline]] void list_slots(std::size_t k) noexcept {
    T tree{};
    if constexpr (Row != 0) {
      const T* const row = slots_ + k * Row;
      tree = fold_unrolled<T, Row>(plus{}, 0, [=](std::size_t r) { return row[r]; });
    } else {
      for (std::size_t gap = pitch_; gap < depth_ * pitch_; gap *= 2) {
        for (std::size_t left = k; left < depth_ * pitch_; left += 2 * gap) {
          slots_[left] = tree = plus::apply(slots_[left], slots_[left + gap]);
        }
      }
    }
    list_[listed_++] = {static_cast<std::uint32_t>(k), tree};
  }

  /// Leaves all values in the list.
  template <std::size_t Row, class Source>
  void shorten(Source from, std::size_t count) {
    fill<Row>(from, count);
    list_rest_of_rows();
  }

  void list_rest_of_rows() {
    constexpr std::size_t batch = 16 * line_group;
    const T* starts[batch];
    std::size_t lengths[batch];
    alignas(cache_line) T trees[batch];
    std::size_t listed = listed_;
    for (std::size_t first = 0; first < span_; first += batch) {
      const std::size_t n = smaller(batch, span_ - first);
      const std::size_t padded = divide_up(n, line_group) * line_group;
      for (std::size_t k = 0; k < padded; ++k) {
        starts[k] = slots_ + (first + smaller(k, n - 1)) * depth_;
        lengths[k] = k < n ? counts_[first + k] & (depth_ - 1) : 0;
      }
      trees_of_short_rows<plus>(ragged_rows<T>{starts, lengths}, padded, trees);
      for (std::size_t k = 0; k < n; ++k) {
        list_[listed] = {static_cast<std::uint32_t>(first + k), trees[k]};
        listed += lengths[k] != 0 ? 1U : 0U;
      }
    }
    listed_ = listed;
  }

  /// Empties the cells that are in the list. The others keep their values.
  void list_rest_of_layers() noexcept {
    for (std::size_t j = 0, full = listed_; j < full; ++j) {
      const std::size_t k = list_[j].key;
      const std::size_t rest = counts_[k] & (depth_ - 1);
      counts_[k] = 0;
      if (rest == 0) continue;
      for (std::size_t r = rest; r < depth_; ++r) slots_[r * pitch_ + k] = identity<plus, T>();
      list_slots<0>(k);
    }
  }

  std::size_t span_;
  std::size_t pitch_;
  std::size_t depth_;
  bits_t<T>* counts_;
  T* slots_;
  bucket_entry<T>* list_;
  std::size_t listed_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
