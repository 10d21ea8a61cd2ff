// How the host cuts a pooling job into tasks.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/pooling/definition.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/ops/pooling/kernels.hpp>
#include <samebits/detail/ops/pooling/tiles.hpp>
#include <samebits/detail/prim/lines/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The bytes of a tile's sources and cells: what it aims at, and the most.
inline constexpr std::size_t usual_pooling_tile = std::size_t{1} << 17;
inline constexpr std::size_t largest_pooling_tile = std::size_t{1} << 21;

/// Halves the outermost axis that it can, until the tile has `room` elements. Where boxes overlap
/// too far for that to help, the tile stays larger, and takes fewer channels.
inline pooling_cut cut_pooling(const pooling_layout& job, std::size_t lanes,
                               std::size_t room) noexcept {
  const std::size_t vectors = job.to.channel_stride == 1 && job.from.channel_stride == 1 ? 32 : 4;
  pooling_cut cut{smaller(divide_up(job.channels, lanes), vectors) * lanes, {}, {}, 1};
  for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
    cut.sources[axis] = job.span_of(axis, cut.cells[axis] = job.cells(axis));
    cut.taps *= divide_up(job.span_of(axis, 1), job.step(axis));
  }
  const auto places = [](const pooling_cut& c) { return c.cell_count() + c.source_count(); };
  for (std::size_t axis = 0; axis < most_spatial_axes && places(cut) * cut.width > room;) {
    pooling_cut less = cut;
    less.sources[axis] = job.span_of(axis, less.cells[axis] = divide_up(cut.cells[axis], 2));
    if (places(less) * 4 > places(cut) * 3) {
      ++axis;
    } else {
      cut = less;
      axis = 0;
    }
  }
  while (cut.width > lanes && places(cut) * cut.width > 4 * room) {
    cut.width = divide_up(cut.width / lanes, 2) * lanes;
  }
  return cut;
}

/// The average of whole planes is a sum of lines, if their elements are evenly spaced.
template <real T>
bool averaged_whole_planes(const executor& on, const pooling_job<T>& job) {
  if (job.task != pooling::average || job.from.elements.kind != element_kind_of<T>) return false;
  tile_axis axes[most_spatial_axes];
  for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
    axes[axis].sources = job.sources(axis);
    if (job.cells(axis) != 1 || job.side_of(axis, 0).count != job.sources(axis)) return false;
  }
  const box_lines plane{job.from.strides, axes, false};
  if (plane.count() != 1) return false;
  const auto run = [&](const executor& inner, std::size_t first, std::size_t count) {
    const T divisor =
        pinned::round_to<T>(job.divisor_of(job.side_of(0, 0), job.side_of(1, 0), job.side_of(2, 0)));
    const scratch<T> sums{on, job.channels};
    for (std::size_t batch = first; batch < first + count; ++batch) {
      run_line_folds<fixed_tree>(
          inner,
          stored_terms<T>{static_cast<const T*>(job.from.elements.data) + job.from.plane(batch, 0)},
          even_lines{job.channels, plane.length, job.from.channel_stride, plane.step},
          range_view{sums.data(), job.channels});
      for (std::size_t i = 0; i < job.channels; ++i) {
        job.to.elements.set(job.to.plane(batch, i), pinned::divide(sums[i], divisor));
      }
    }
  };
  const std::size_t sample = job.channels * plane.length;
  const std::size_t share = on.chunk_size(job.batches * sample, kernel_grain);
  if (share < sample / 4) {
    in_default_mode([&] { run(on, 0, job.batches); });
  } else {
    on.for_chunks(job.batches, divide_up(share, sample),
                  [&](std::size_t first, std::size_t count) { run(on.alone(), first, count); });
  }
  return true;
}

template <real T>
void share_pooling(const executor& on, const pooling_job<T>& job) {
  if (averaged_whole_planes(on, job)) return;
  const pooling_kernels<T> kernels = active_pooling_kernels<T>();
  const pooling_cut cut =
      cut_pooling(job, kernels.lanes, on.is_hostile() ? 256 : usual_pooling_tile / sizeof(T));
  const std::size_t size = cut.width * (cut.cell_count() + cut.source_count());
  const bool is_tiled = size * sizeof(T) <= largest_pooling_tile;
  std::size_t tasks = job.cell_count();
  if (is_tiled) {
    tasks = job.batches * divide_up(job.channels, cut.width);
    for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
      tasks *= divide_up(job.cells(axis), cut.cells[axis]);
    }
  }
  const std::size_t work = larger<std::size_t>(is_tiled ? size : cut.taps, 1);
  const std::size_t chunk = divide_up(on.chunk_size(tasks * work, kernel_grain), work);
  on.for_chunks(tasks, chunk, [&](std::size_t first, std::size_t count) {
    if (is_tiled) {
      pooling_worker<T> worker{job, cut, kernels};
      for (std::size_t i = first; i < first + count; ++i) worker.run(i);
    } else {
      for (std::size_t i = first; i < first + count; ++i) pooled_cell<T>{job, i}.compute();
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
