// The host's kernels for pooling. Each lane has a channel, so the lanes of a vector share their
// box.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A position, in a lane as wide as a `T`.
template <real T>
using position_word = std::make_signed_t<bits_t<T>>;

/// An element of a box, as seen from its first.
struct box_tap {
  std::size_t offset;
  std::size_t position;
};

/// A tile's cells on one axis, and the places that their boxes reach.
struct tile_axis {
  std::size_t first = highest<std::size_t>;
  std::size_t cells = 0;
  std::size_t first_source = 0;
  std::size_t sources = 0;
  box_side* sides = nullptr;    ///< of each cell, counted from the first source
  box_side* windows = nullptr;  ///< of each source, for the gradient of an average
  std::size_t from_stride = 0;
  std::size_t to_stride = 0;
};

/// Some cells, with `width` neighbouring channels at each, which fill at least one vector.
template <real T>
struct pooling_tile {
  const pooling_layout* job;
  tile_axis axes[most_spatial_axes];
  std::size_t width;
  const T* from;
  T* to;
  T* positions;  ///< as words, `pitch` apart for each cell, or for a gradient laid out as `from`
  std::size_t pitch;
  box_tap* taps;  ///< room for the largest box
};

/// For each window of a few planes of at most two axes, as words that are padded to whole vectors.
template <real T>
struct window_table {
  position_word<T>* planes;  ///< where its plane starts
  position_word<T>* firsts;
  position_word<T>* spans;  ///< from the first position to past the last
  position_word<T>* widths;
  std::size_t most_lines;
};

/// What one instruction set offers.
template <real T>
struct pooling_kernels {
  std::size_t lanes;
  void (*gather[4])(const pooling_tile<T>&) noexcept;  ///< for each kind of `pooling`
  void (*divide_sources)(const pooling_tile<T>&, T*) noexcept;
  void (*narrow_positions)(const stored_output&, std::size_t, std::size_t, std::size_t,
                           T*) noexcept;
  void (*widen_positions)(const T*, std::size_t, std::int64_t*) noexcept;
  void (*add_to_planes)(const pooling_layout&, const window_table<T>&, std::size_t, std::size_t,
                        std::size_t) noexcept;
  /// May be null.
  void (*spread_over_pairs)(const pooling_layout&, std::size_t, std::size_t) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/pooling/positions.inl>
#include <samebits/detail/simd/each_isa.inl>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/pooling/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
pooling_kernels<T> active_pooling_kernels() {
  SAMEBITS_DISPATCH(pool::kernels<T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
