// The host's kernels for convolution, and the plain data that describes their work.
//
// Scratch memory holds *panels*: for each position or tap, one or two vectors of channels, or
// in the staged source perhaps fewer channels.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/convolution/box_prefetcher.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A copy between a box of a tensor and panels of `width` columns.
template <real T>
struct panel_move {
  move_axis axes[4];
  void* tensor;  ///< null, with strides of 0, for a source of zeros
  T* panels;
  std::size_t columns;
  std::size_t column_stride;
  std::size_t width;
  std::size_t panel_stride;
};

/// Where a row of a product starts: in the staged source, in a panel of sums, and in the result.
struct table_row {
  std::uint32_t source;
  std::uint32_t sum;
  std::size_t result;
};

/// What a step of the sum adds to a row's place in the source, and its place in the factor's panel.
struct table_step {
  std::uint32_t source;
  std::uint32_t factor;
};

/// The table of rows ends in this many copies of the last, which fill its tile.
inline constexpr std::size_t spare_rows = 7;

/// Up to one run of a product whose first factor is found through tables, for one panel. Each sum
/// starts from `start` or else from +0, takes its steps, and joins `joins` subtrees from `subtree`
/// down. If it `is_last`, it then adds any `bias`, and a NaN becomes canonical.
template <real T>
struct table_product {
  const table_row* rows;
  std::size_t row_count;
  const table_step* steps;
  std::size_t step_count;
  const T* source;
  const T* factor;
  const T* start;
  const T* subtree;
  std::size_t joins;
  std::size_t level_stride;
  const T* bias;
  T* out;
  box_prefetcher* ahead;  ///< may be null
  bool is_last;
  bool to_result;  ///< whether `out` is the result, and not a panel of sums
};

template <real T>
struct depthwise_step {
  const T* source;     ///< for the first position, or null in the padding
  std::size_t weight;  ///< its place in a panel
};

/// Evenly spaced positions of a depthwise convolution, each with one run, for all channels.
template <real T>
struct depthwise_line {
  const depthwise_step<T>* steps;
  std::size_t step_count;
  std::size_t positions;
  std::size_t source_stride;
  T* out;
  std::size_t out_stride;
  std::size_t channels;
  const T* weights;
  std::size_t panel_stride;
  bool has_bias;  ///< at the end of each panel
  /// Sources that no earlier position or line has read, and that are worth asking for ahead.
  const T* fresh[4];
  std::size_t fresh_count;
};

/// What one instruction set offers. kernel.inl describes them.
template <real T>
struct convolution_kernels {
  using product = void(const table_product<T>&) noexcept;

  std::size_t lanes;
  product* narrow;
  product* wide;
  product* by_lane;
  void (*depthwise)(const depthwise_line<T>&) noexcept;
  void (*to_panels)(const panel_move<T>&) noexcept;
  void (*from_panels)(const panel_move<T>&) noexcept;
  void (*add_sums)(T*, const T*, std::size_t) noexcept;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/convolution/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
convolution_kernels<T> active_convolution_kernels() {
  SAMEBITS_DISPATCH(convolve::kernels<T>);
}

}  // namespace samebits::SAMEBITS_DETAIL
