// Describes many reductions at once: the rows or columns of a matrix, or the segments of a range.
// Like the terms, these are plain data, which each executor reads with code of its own.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Element i of line number `line` is the term at position start + i * stride.
struct line_place {
  std::size_t line;
  std::size_t start;
  std::size_t stride;
  std::size_t length;
};

/// `count` lines of one length, of which line r starts at position r * spacing.
struct even_lines {
  std::size_t count;
  std::size_t length;
  std::size_t spacing;
  std::size_t stride;

  /// Whether it is quicker to take element i of many lines than many elements of one.
  [[nodiscard]] bool suit_crossing() const noexcept {
    return count > 1 && (length == 1 || (stride != 1 && (spacing == 1 || spacing < stride)));
  }
};

template <class T>
even_lines rows_of(const matrix_view<T>& x) noexcept {
  // An empty view may have no memory to step through.
  return {x.rows(), x.columns(), x.empty() ? 0 : x.row_stride(), x.column_stride()};
}

/// Line s has the positions from offsets[s] to below offsets[s + 1], out of `positions`.
template <class Offsets>
struct segment_lines {
  std::size_t count;
  Offsets offsets;
  std::size_t positions;
};

/// Terms that are computed as they are read: element i of line r is `formula(r, i)`, converted to
/// `T`. The lines' strides then only tell the executor which way memory runs.
///
/// On the host, a formula may also have either of these, to compute many terms with one kernel:
///
///   void fill_along(line, first, count, T* out) const;    elements from `first` on, of one line
///   void fill_across(line, lines, i, T* out) const;       element i of the lines from `line` on
template <class T, class Formula>
struct formula_terms {
  using value_type = T;
  Formula formula;
};

template <class Terms>
inline constexpr bool are_formula = false;
template <class T, class Formula>
inline constexpr bool are_formula<formula_terms<T, Formula>> = true;

}  // namespace samebits::SAMEBITS_DETAIL
