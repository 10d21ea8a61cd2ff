// The host's kernels for packed matrices, and the plain data that describes their work.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/packed/definition.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A panel's row of sums is a cache line, which the vectors of every instruction set divide.
template <real T>
inline constexpr std::size_t packed_width = cache_line / sizeof(T);

/// Two steps of bfloat16 share a word, so that a shift and a mask widen them.
template <stored_real B>
using host_layout =
    panel_layout<packed_width<arithmetic_t<B>>, std::same_as<B, bfloat16> ? 2 : 1, 2>;

/// Memory is fastest when it is read in this many places at once, each without a break.
inline constexpr std::size_t panel_streams = 4;

/// `count` panels that lie `apart` bytes from each other, all from the same step of k on.
struct spaced_panels {
  const void* first;
  std::size_t apart;
  std::size_t count;
};

/// The steps of k from `first` to `end`, which are whole runs, for some rows of a and some panels.
template <real T>
struct panel_product {
  const T* a;  ///< at step `first`
  std::size_t a_stride;
  std::size_t rows;
  spaced_panels b;
  /// What to ask memory for meanwhile: each of the streams goes on by `pace` bytes in two steps.
  const void* ahead;
  std::size_t ahead_apart;
  std::size_t pace;
  std::size_t first;
  std::size_t end;
  std::size_t k;
  T* stack;  ///< this tile's subtrees, which it keeps until `end` is k

  T* out;
  std::size_t out_stride;
  std::size_t out_apart;  ///< between the panels' columns
  std::size_t columns;    ///< from `out` to the end of its row
};

/// A register tile. It also takes fewer rows or panels, in the same time.
template <real T>
struct panel_tile {
  std::size_t rows;
  std::size_t panels;
  void (*multiply)(const panel_product<T>&) noexcept;
};

/// Two tiles with as many panels, which can share a block of rows.
template <real T>
struct tile_pair {
  panel_tile<T> low;
  panel_tile<T> tall;

  /// The next for that many rows. Two low ones waste less than a tall one and a nearly empty one.
  [[nodiscard]] const panel_tile<T>& next_for(std::size_t rows) const noexcept {
    return rows <= low.rows || (rows > tall.rows && rows <= 2 * low.rows) ? low : tall;
  }
};

/// What one instruction set offers, for one type of b.
template <real T>
struct panel_kernels {
  panel_tile<T> one_row;
  panel_tile<T> two_rows;
  tile_pair<T> more_rows;
  /// Unless it is null, `widen` turns a run into panels of `T`, which many rows then share.
  tile_pair<T> widened;
  void (*widen)(const spaced_panels&, std::size_t depth, T* to) noexcept;

  [[nodiscard]] bool widens_for(std::size_t rows) const noexcept {
    return widen != nullptr && rows > 24;
  }

  [[nodiscard]] tile_pair<T> tiles_for(std::size_t rows) const noexcept {
    if (rows == 1) return {one_row, one_row};
    if (rows == 2) return {two_rows, two_rows};
    return widens_for(rows) ? widened : more_rows;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/packed/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <stored_real B>
const panel_kernels<arithmetic_t<B>>& active_panel_kernels() {
  SAMEBITS_DISPATCH(kernels_for_panels<B>);
}

template <stored_real B>
void pack_panel(const unpacked_matrix<B>& b, std::size_t column, B* to) {
  SAMEBITS_DISPATCH(fill_panel(b, column, to));
}

}  // namespace samebits::SAMEBITS_DETAIL
