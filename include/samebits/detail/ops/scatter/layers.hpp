// The trees of cells that have few values each, in one pass and without a sort: a cell's value
// number r goes to layer r, and then each lane sums one cell down the layers.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/scratch_array.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Cell k < `span` has counts[k] values, of which number r is values[r * pitch + k]. Both arrays
/// are in whole vectors.
template <class T>
struct layered_cells {
  std::size_t span;
  std::size_t pitch;
  const bits_t<T>* counts;
  T* values;
};

inline constexpr std::size_t most_layers = 32;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/scatter/layers.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Adds the trees to `out`, if that is not null, as far as the instruction set can, and returns how
/// far. The other trees replace the first layer.
template <real T>
std::size_t add_layers(const layered_cells<T>& cells, T* out) {
  SAMEBITS_DISPATCH(fold_layers(cells, out));
}

template <class T>
class layer_memory {
 public:
  /// Enough for up to `count` values in `span` cells.
  void reserve(std::size_t count, std::size_t span) {
    if (!is_worth_it(count, span)) return;
    counts_.reserve(pitch_for(span));
    values_.reserve(depth_for(count, span) * pitch_for(span));
  }

  /// Lays out `count` values, of which `value(i)` has cell `key(i)`, and returns true, unless they
  /// are too thin or some cell has too many.
  template <class Key, class Value>
  bool fill(std::size_t count, std::size_t span, Key key, Value value, layered_cells<T>& result) {
    if (!is_worth_it(count, span) || count > 14 * span) return false;
    const std::size_t pitch = pitch_for(span);
    const std::size_t depth = depth_for(count, span);
    bits_t<T>* const counts = counts_.reserve(pitch);
    T* const values = values_.reserve(depth * pitch);
    __builtin_memset(counts, 0, pitch * sizeof *counts);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t k = key(i);
      const std::size_t layer = counts[k]++;
      if (layer == depth) return false;
      values[layer * pitch + k] = value(i);
    }
    result = {span, pitch, counts, values};
    return true;
  }

 private:
  static bool is_worth_it(std::size_t count, std::size_t span) noexcept {
    return span <= 32768 && span / 8 <= count;
  }

  /// So many that evenly spread values seldom need more.
  static std::size_t depth_for(std::size_t count, std::size_t span) noexcept {
    return 4 * count <= 5 * span ? 8 : count <= 5 * span ? 16 : most_layers;
  }

  /// An odd number of cache lines, so that layers do not compete for one set of the cache.
  static std::size_t pitch_for(std::size_t span) noexcept {
    constexpr std::size_t line = cache_line / sizeof(T);
    return (divide_up(span, line) | 1) * line;
  }

  scratch_array<bits_t<T>> counts_;
  scratch_array<T> values_;
};

}  // namespace samebits::SAMEBITS_DETAIL
