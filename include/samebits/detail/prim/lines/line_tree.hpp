// Many trees at once on the host, one in each lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The longest lines that are quicker side by side than alone: of any lengths, and of one length.
inline constexpr std::size_t short_line = 128;
inline constexpr std::size_t longest_even_row = 256;

/// Short lines go to a kernel in multiples of this, which is a whole number of vectors.
inline constexpr std::size_t line_group = 16;

/// How many rows are read at once to sum columns.
inline constexpr std::size_t column_step = 8;

/// How far ahead to fetch in a matrix whose rows are `row_bytes` apart: whole steps, and a page.
/// It is a few lines short, since rows that are whole pages apart fill one set of the cache
/// already.
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::size_t bytes_ahead(std::size_t row_bytes) noexcept {
  return larger<std::size_t>(column_step * row_bytes, 4096) - 4 * cache_line;
}

/// Row j has `length` elements, from x[j * spacing] on.
template <class T>
struct even_rows {
  const T* x;
  std::size_t spacing;
  std::size_t length;
};

/// Row j has lengths[j] elements from starts[j] on. The tree reads whole vectors as far as the
/// longest row needs, so `short_line` elements from each start must be there.
template <class T>
struct ragged_rows {
  const T* const* starts;
  const std::size_t* lengths;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/lines/line_tree.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Writes the trees of `count` rows, a multiple of `line_group`. An empty one gives the identity.
template <pinned_operator Op, real T, class Rows>
void trees_of_short_rows(const Rows& rows, std::size_t count, T* out) {
  SAMEBITS_UNLESS_PREBUILT(trees_of_short_rows, (Op, T, Rows), rows, count, out) {
    SAMEBITS_DISPATCH(fold_short_rows<Op>(rows, count, out));
  }
}
SAMEBITS_PREBUILD(trees_of_short_rows,
                  every<types<plus>, types<float>, types<even_rows<float>, ragged_rows<float>>>,
                  every<types<plus>, types<double>, types<even_rows<double>, ragged_rows<double>>>);

/// The longest row that `shorten` makes short on every instruction set.
inline constexpr std::size_t medium_line = 8 * short_line;

/// Writes a short row with the same tree as x[0..count), and returns its length.
template <pinned_operator Op, real T>
std::size_t shorten(const T* x, std::size_t count, T* out) {
  SAMEBITS_DISPATCH(shorten_row<Op>(x, count, out));
}

/// The most lines that are crossed at once: a page of memory.
template <class T>
inline constexpr std::size_t panel_width = 4096 / sizeof(T);

/// The subtrees of a panel lie on the stack, in so many bytes.
inline constexpr std::size_t panel_bytes = std::size_t{12} * 4096;

/// `panel_width`, or less for lines that are too long for that.
template <class T>
std::size_t widest_panel(std::size_t length) noexcept {
  const auto depth = static_cast<std::size_t>(floor_log2(divide_up(length, column_step))) + 1;
  return smaller(panel_width<T>, panel_bytes / cache_line / depth * (cache_line / sizeof(T)));
}

/// The trees of up to `widest_panel` neighbouring columns of `length` > 0 rows, which take rows as
/// they come.
template <pinned_operator Op, number T>
class column_trees {
 public:
  column_trees(std::size_t width, std::size_t length) noexcept
      : width_(width), length_(length), pitch_(divide_up(width, per_line) * per_line) {}

  /// `rows` is a multiple of `column_step`, unless these are the last.
  void add(const T* x, std::size_t stride, std::size_t rows) {
    const std::size_t first = done_;
    done_ += rows;
    SAMEBITS_DISPATCH(
        fold_columns<Op>(x, stride, width_, first, done_, length_, subtrees_, pitch_));
  }

  /// After the last row.
  [[nodiscard]] const T* results() const noexcept { return subtrees_; }

 private:
  static constexpr std::size_t per_line = cache_line / sizeof(T);

  alignas(cache_line) T subtrees_[panel_bytes / sizeof(T)];
  std::size_t width_;
  std::size_t length_;
  std::size_t pitch_;
  std::size_t done_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
