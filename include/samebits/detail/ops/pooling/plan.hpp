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

/// Halves axes until the tile has `room` elements: the outermost, or for a gradient with the
/// channels last the one that adds least overlap. Where boxes overlap too far for that to help, the
/// tile stays larger, and takes fewer channels.
inline pooling_cut cut_pooling(const pooling_layout& job, std::size_t lanes,
                               std::size_t room) noexcept {
  const bool has_channels_last = job.to.channel_stride == 1 && job.from.channel_stride == 1;
  const std::size_t vectors = has_channels_last ? 32 : 4;
  pooling_cut cut{smaller(divide_up(job.channels, lanes), vectors) * lanes, {}, {}, 1};
  for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
    cut.sources[axis] = job.span_of(axis, cut.cells[axis] = job.cells(axis));
    cut.taps *= divide_up(job.span_of(axis, 1), job.step(axis));
  }
  const auto places = [](const pooling_cut& c) { return c.cell_count() + c.source_count(); };
  while (places(cut) * cut.width > room) {
    pooling_cut best = cut;
    std::size_t to_beat = places(cut) * 3 / 4;
    for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
      pooling_cut less = cut;
      less.sources[axis] = job.span_of(axis, less.cells[axis] = divide_up(cut.cells[axis], 2));
      if (places(less) > to_beat) continue;
      best = less;
      if (!has_channels_last || !job.is_gradient()) break;
      to_beat = places(less) * 31 / 32;
    }
    if (places(best) == places(cut)) break;
    cut = best;
  }
  while (cut.width > lanes && places(cut) * cut.width > 4 * room) {
    cut.width = divide_up(cut.width / lanes, 2) * lanes;
  }
  return cut;
}

/// Calls `body(first, count)` for chunks of tasks that each have `work` elements.
template <class Body>
void share_pooled(const executor& on, std::size_t tasks, std::size_t work, const Body& body) {
  on.for_chunks(tasks, divide_up(on.chunk_size(tasks * work, kernel_grain), work), body);
}

template <real T>
[[gnu::noinline]] void compute_cells(const pooling_job<T>& job, std::size_t first,
                                     std::size_t count) noexcept {
  for (std::size_t i = first; i < first + count; ++i) pooled_cell<T>{job, i}.compute();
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
    const T divisor = pinned::round_to<T>(
        job.divisor_of(job.side_of(0, 0), job.side_of(1, 0), job.side_of(2, 0)));
    const scratch<T> sums{on, job.channels};
    for (std::size_t batch = first; batch < first + count; ++batch) {
      run_line_folds<fixed_tree>(
          inner,
          stored_terms<T>{static_cast<const T*>(job.from.elements.data) + job.from.plane(batch, 0)},
          even_lines{job.channels, plane.length, job.from.channel_stride, plane.step},
          range_view{sums.data(), job.channels});
      for (std::size_t i = 0; i < job.channels; ++i) {
        job.to.elements.set(job.to.plane(batch, i), pinned::divide(sums[i], divisor));
        if (!is_finite(sums[i])) compute_cells(job, batch * job.channels + i, 1);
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

template <class Void>
bool has_contiguous_planes(const pooled_array<Void>& x, std::size_t lines,
                           std::size_t width) noexcept {
  return (width == 1 || x.strides[2] == 1) && (lines == 1 || x.strides[1] == width);
}

/// The gradient of a maximum has too little arithmetic to pay for copies with the channels last.
template <real T>
bool added_to_planes(const executor& on, const pooling_job<T>& job,
                     const pooling_kernels<T>& kernels) {
  using word = position_word<T>;
  const auto& [sheets, lines, places] = job.axes;
  if (job.task != pooling::maximum_gradient || sheets.input != 1 || sheets.output != 1 ||
      sheets.dilation * lines.dilation != 1 || places.dilation != 1 ||
      job.from.elements.kind != element_kind_of<T> || job.to.elements.kind != element_kind_of<T> ||
      !has_contiguous_planes(job.to, lines.input, places.input) ||
      !has_contiguous_planes(job.from, lines.output, places.output) ||
      !has_contiguous_planes(job.positions, lines.output, places.output)) {
    return false;
  }
  const std::size_t inputs = lines.input * places.input;
  const std::size_t outputs = lines.output * places.output;
  const auto is_tiled = [](const pooled_axis& a, std::size_t size) {
    return a.taps == size && a.stride == size && a.before == 0 && a.input == size * a.output;
  };
  if (kernels.spread_over_pairs != nullptr && places.input >= kernels.lanes &&
      is_tiled(places, 2) && (is_tiled(lines, 2) || is_tiled(lines, 1))) {
    share_pooled(on, job.batches * job.channels, inputs, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i) {
        kernels.spread_over_pairs(job, i / job.channels, i % job.channels);
      }
    });
    return true;
  }
  if (job.batches * job.channels == 1 && 3 * outputs > inputs) return false;  // too large a table
  const bool adjoin = job.to.channel_stride == inputs && job.from.channel_stride == outputs &&
                      job.positions.channel_stride == outputs;
  const std::size_t group =
      adjoin ? smaller(job.channels, divide_up(1024, larger(inputs, outputs))) : 1;
  const std::size_t pitch = group * outputs + kernels.lanes;
  const scratch_objects<word> words{on, 4 * pitch};
  window_table<T> windows{words.data(), &words[pitch], &words[2 * pitch], &words[3 * pitch], 1};
  for (std::size_t j = 0, at = 0; j < lines.output; ++j) {
    const box_side b = lines.window_of(j);
    windows.most_lines = larger<std::size_t>(windows.most_lines, b.count);
    for (std::size_t k = 0; k < places.output; ++k, ++at) {
      const box_side c = places.window_of(k);
      windows.firsts[at] = static_cast<word>(job.position(0, b.first, c.first));
      windows.spans[at] = static_cast<word>(job.position(0, b.count - 1, c.count));
      windows.widths[at] = static_cast<word>(c.count);
    }
  }
  for (std::size_t at = outputs; at < group * outputs; ++at) {
    for (std::size_t i = at; i < words.size(); i += pitch) words[i] = words[i - outputs];
    windows.planes[at] += static_cast<word>(inputs);
  }
  const std::size_t groups = divide_up(job.channels, group);
  share_pooled(on, job.batches * groups, group * (inputs + outputs),
               [&](std::size_t first, std::size_t count) {
                 for (std::size_t i = first; i < first + count; ++i) {
                   const std::size_t channel = i % groups * group;
                   kernels.add_to_planes(job, windows, i / groups, channel,
                                         smaller(group, job.channels - channel));
                 }
               });
  return true;
}

template <real T>
void share_pooling(const executor& on, const pooling_job<T>& job) {
  const pooling_kernels<T> kernels = active_pooling_kernels<T>();
  if (averaged_whole_planes(on, job) || added_to_planes(on, job, kernels)) return;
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
  share_pooled(on, tasks, work, [&](std::size_t first, std::size_t count) {
    if (is_tiled) {
      pooling_worker<T> worker{job, cut, kernels};
      for (std::size_t i = first; i < first + count; ++i) worker.run(i);
    } else {
      compute_cells(job, first, count);
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
