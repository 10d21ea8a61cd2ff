// How the host cuts a convolution into boxes of positions and of taps. It changes no bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/convolution/definition.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Positions, or taps.
struct index_box {
  std::size_t first[4];
  std::size_t count[4];

  [[nodiscard]] std::size_t size() const noexcept {
    return count[0] * count[1] * count[2] * count[3];
  }
};

/// All positions or all taps, cut into boxes that follow one another in row-major order.
struct box_grid {
  std::size_t extents[4];
  std::size_t side[4];
  std::size_t boxes;

  [[nodiscard]] std::size_t size() const noexcept {
    return extents[0] * extents[1] * extents[2] * extents[3];
  }

  [[nodiscard]] std::size_t box_size() const noexcept {
    return side[0] * side[1] * side[2] * side[3];
  }

  /// Into nearly equal boxes of at most `most`. A side on the first axis is a multiple of `unit` if
  /// it can be. Without indices there is one empty box.
  [[gnu::noinline]] void cut(std::size_t most, std::size_t unit) noexcept {
    boxes = 1;
    for (std::size_t i = 4; i-- > 0;) {
      const std::size_t extent = larger<std::size_t>(extents[i], 1);
      const std::size_t step = i == 0 && most >= unit && most < extent ? unit : 1;
      const std::size_t pieces = divide_up(extent, most / step * step);
      side[i] = divide_up(divide_up(extent, pieces), step) * step;
      boxes *= divide_up(extent, side[i]);
      most = pieces == 1 ? most / extent : 1;
    }
  }

  [[nodiscard, gnu::noinline]] index_box box(std::size_t number) const noexcept {
    index_box box{};
    for (std::size_t i = 4; i-- > 0;) {
      if (side[i] < extents[i]) {
        const std::size_t pieces = divide_up(extents[i], side[i]);
        box.first[i] = number % pieces * side[i];
        number /= pieces;
      }
      box.count[i] = smaller(side[i], extents[i] - box.first[i]);
    }
    return box;
  }

  /// The box that has the index with that row-major number.
  [[nodiscard]] std::size_t box_with(std::size_t index) const noexcept {
    std::size_t number = 0;
    for (std::size_t i = 4, weight = 1; index != 0 && i-- > 0; index /= extents[i]) {
      number += index % extents[i] / side[i] * weight;
      weight *= divide_up(extents[i], side[i]);
    }
    return number;
  }
};

/// What a box of positions and one of taps need of the source, on one axis: one piece that has all
/// from the first element to the last, or a piece for each tap where that is less.
struct staged_axis {
  std::size_t pieces;
  std::size_t length;
  bool is_dense;

  static staged_axis of(const convolution_axis& axis, std::size_t positions,
                        std::size_t taps) noexcept {
    const std::size_t span = (positions - 1) * axis.stride + (taps - 1) * axis.dilation;
    const std::size_t dense = span / axis.spread + 1;
    const std::size_t each = (positions - 1) / axis.spread + 1;
    return dense <= each * taps ? staged_axis{1, dense, true} : staged_axis{taps, each, false};
  }
};

/// A task is a tile: a box of rows and a block of columns, or one part of its sum. The rows are
/// positions and the sum runs over taps, or for the weights' gradient the other way round.
struct convolution_plan {
  /// With `by_lane`, its groups and columns have changed places.
  convolution_job job;
  /// Whether a vector's lanes are groups, as suits a depthwise convolution.
  bool by_lane;
  std::size_t width;         ///< of a panel of the factor or the sums
  std::size_t source_width;  ///< of a panel of the staged source
  std::size_t block;         ///< of columns
  box_grid positions;
  box_grid taps;
  std::size_t part_runs;
  std::size_t parts = 1;

  [[nodiscard]] const box_grid& rows() const noexcept {
    return job.gives_weights ? taps : positions;
  }
  [[nodiscard]] const box_grid& steps() const noexcept {
    return job.gives_weights ? positions : taps;
  }
  [[nodiscard]] std::size_t blocks() const noexcept { return divide_up(job.columns, block); }
  [[nodiscard]] std::size_t tiles() const noexcept { return job.groups * blocks() * rows().boxes; }
  [[nodiscard]] std::size_t tile_size() const noexcept { return rows().box_size() * block; }

  [[nodiscard]] std::size_t staged_size() const noexcept {
    std::size_t size = positions.side[0];
    for (std::size_t i = 1; i < 4; ++i) {
      const staged_axis axis = staged_axis::of(job.axes[i - 1], positions.side[i], taps.side[i]);
      size *= axis.pieces * axis.length;
    }
    return size *
           (by_lane ? taps.side[0] * block : divide_up(taps.side[0], source_width) * source_width);
  }

  /// Whether the factor is too large for the second cache.
  [[nodiscard]] bool looks_ahead() const noexcept {
    return !by_lane && job.groups * job.columns * steps().size() > std::size_t{1} << 17;
  }

  /// Whether so few rows use the factor that it should stay where it is, if its type allows.
  [[nodiscard]] bool spares_packing() const noexcept {
    std::size_t span = 0;
    for (std::size_t i = 0; i < 4; ++i) span += (positions.side[i] - 1) * job.cells.strides[i];
    return job.gives_weights && job.cells.column_stride == 1 && job.columns % width == 0 &&
           taps.box_size() <= 96 && span <= highest<std::uint32_t>;
  }

  /// The most phases in a box of positions.
  [[nodiscard]] std::size_t phases() const noexcept {
    std::size_t count = 1;
    for (std::size_t i = 1; i < 4; ++i) count *= smaller(job.axes[i - 1].spread, positions.side[i]);
    return count;
  }

  [[gnu::noinline]] convolution_plan(const convolution_job& given, std::size_t lanes) noexcept
      : job(given) {
    by_lane = suits_samples(lanes);
    if (by_lane) {
      // The samples become groups that share their weights.
      job.groups = job.samples;
      job.samples = 1;
      job.source.group_stride = job.source.strides[0];
      job.cells.group_stride = job.cells.strides[0];
      job.weights.group_stride = job.bias.group_stride = 0;
    }
    // Staging a few channels of each group is slow where they are neighbours.
    const std::size_t enough = job.source.column_stride == 1 ? lanes / 2 : lanes;
    by_lane = by_lane || job.columns < smaller(job.groups, larger<std::size_t>(enough, 2));
    if (by_lane) {
      std::swap(job.groups, job.columns);
      for (convolution_array* const array : {&job.weights, &job.cells, &job.bias}) {
        std::swap(array->group_stride, array->column_stride);
      }
    }
    const convolution_axis* const axes = job.axes;
    positions = {{job.samples, axes[0].positions, axes[1].positions, axes[2].positions}, {}, 0};
    taps = {{job.channels, axes[0].taps, axes[1].taps, axes[2].taps}, {}, 0};
    box_grid& summed = job.gives_weights ? positions : taps;
    if (summed.extents[0] == 0) summed = {{0, 1, 1, 1}, {}, 0};
    part_runs = larger<std::size_t>(divide_up(summed.size(), run_length), 1);
    width = by_lane || job.columns > lanes ? 2 * lanes : lanes;
    fit_cache(2 * lanes);
  }

  /// Makes tasks that `team` threads can share evenly. With `finely`, they are tiny.
  [[gnu::noinline]] void divide(std::size_t team, bool finely) noexcept {
    const std::size_t least_rows = finely ? 5 : 128;
    const std::size_t least_block = finely || by_lane ? width : 64;
    box_grid& cut_rows = job.gives_weights ? taps : positions;
    const std::size_t runs = part_runs;
    while (tiles() * parts < 8 * team &&
           (finely || parts != 1 || tiles() % team != 0 || !is_even())) {
      const bool has_rows = cut_rows.box_size() > least_rows;
      if (job.gives_weights && part_runs > (finely ? 1 : tiles() * parts < 2 * team ? 2 : 8)) {
        part_runs = floor_power_of_two(part_runs - 1);
        parts = divide_up(runs, part_runs);
      } else if (block > least_block || (!has_rows && block > width && tiles() * parts < team)) {
        cut_columns(block - width);
      } else if (has_rows) {
        cut_rows.cut(cut_rows.box_size() - 1, job.gives_weights ? source_width : 1);
      } else {
        return;
      }
    }
  }

  /// How many threads the work would pay for.
  [[nodiscard]] std::size_t useful_threads() const noexcept {
    constexpr std::size_t cap = std::size_t{1} << 30;
    const std::size_t sums = job.groups * larger(job.columns, width) * rows().size();
    return smaller(sums, cap) * (smaller(steps().size(), cap) + 16) * (by_lane ? 4 : 1) >> 20;
  }

 private:
  /// Whether the last box of rows and the last block are nearly full.
  [[nodiscard]] bool is_even() const noexcept {
    const std::size_t missing = rows().boxes * rows().box_size() - rows().size();
    return missing <= rows().size() / 10 &&
           blocks() * block - job.columns < job.columns / 10 + width;
  }

  /// Whether the samples fill the lanes so much better than the columns that it pays to stage the
  /// source for each column.
  [[nodiscard]] bool suits_samples(std::size_t lanes) const noexcept {
    return job.groups == 1 && !job.gives_weights && job.columns < lanes &&
           (job.columns == 1 || job.source.strides[3] == 1) &&
           4 * job.columns * divide_up(job.samples, 2 * lanes) <= job.samples;
  }

  void cut_columns(std::size_t most) noexcept {
    const std::size_t panels = divide_up(job.columns, width);
    block = divide_up(panels, divide_up(panels, larger<std::size_t>(most / width, 1))) * width;
  }

  /// The staged source should stay in the second cache, beside the sums.
  void fit_cache(std::size_t widest) noexcept {
    constexpr std::size_t room = 40 << 10;
    // The phases divide both boxes among them.
    std::size_t phases = 1;
    for (const convolution_axis& axis : job.axes)
      phases = smaller<std::size_t>(phases * axis.spread, 32);
    std::size_t box_limit = phases > 8 ? 2048 : phases > 1 || by_lane ? 1024 : 512;
    std::size_t most_taps = 640 * divide_up(phases, 4);
    cut_columns(!by_lane ? 128 : job.source.group_stride == 1 ? 64 : width);
    for (;;) {
      positions.cut(box_limit, 1);
      taps.cut(most_taps, widest);
      source_width = by_lane ? widest : smaller(ceil_power_of_two(taps.side[0]), widest);
      if (staged_size() <= room) return;
      const bool is_flat = taps.box_size() <= 300 && positions.box_size() > 256;
      if (taps.side[0] > (by_lane ? 1 : widest) && !is_flat) {
        most_taps = taps.box_size() - 1;
      } else if (positions.box_size() > 48) {
        box_limit = positions.box_size() * 3 / 4;
      } else {
        most_taps = divide_up(taps.box_size(), 2);
      }
    }
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
