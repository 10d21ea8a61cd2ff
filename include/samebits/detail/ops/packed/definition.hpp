// How a packed_matrix lies in memory, and the work that is done with one, as plain data.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/picks.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Panels of `Width` columns, one after the other. A panel goes down its rows in groups of `Group`,
/// and a column's elements in a group are neighbours. Zeros fill up the last panel, and each one to
/// a multiple of `Unit` rows.
template <std::size_t Width, std::size_t Group, std::size_t Unit>
struct panel_layout {
  static constexpr std::size_t width = Width;
  static constexpr std::size_t group = Group;

  SAMEBITS_HOST_DEVICE static constexpr std::size_t panel_size(std::size_t rows) noexcept {
    return divide_up(rows, Unit) * Unit * Width;
  }

  SAMEBITS_HOST_DEVICE static constexpr std::size_t offset(std::size_t rows, std::size_t i,
                                                           std::size_t j) noexcept {
    return j / Width * panel_size(rows) + (i / Group * Width + j % Width) * Group + i % Group;
  }
};

/// A matrix of any strides, which is to be packed.
template <class B>
struct unpacked_matrix {
  std::size_t rows;
  std::size_t columns;
  strided_matrices<const B> elements;
};

/// Row i of `out` becomes column index[i] of a packed matrix of `rows` rows.
template <class Layout, class B, class Index, class Out>
struct column_picks {
  const B* packed;
  std::size_t rows;
  const Index* index;
  strided_matrices<Out> out;
  pick_verdict verdict;

  /// For one element of `out`, counted in row-major order.
  SAMEBITS_HOST_DEVICE void operator()(std::size_t element) const noexcept {
    if (!verdict.failed()) copy(element / rows, element % rows);
  }

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void copy(std::size_t i, std::size_t p) const noexcept {
    out.data[out.strides.offset(0, i, p)] =
        convert<Out>(packed[Layout::offset(rows, p, to_uint64(index[i]))]);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
