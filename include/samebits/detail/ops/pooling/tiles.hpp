// One thread's work on the tiles of a pooling job. An array is used where it lies if it holds `T`
// with its channels last, and otherwise through a copy that has them last.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/ops/pooling/job.hpp>
#include <samebits/detail/ops/pooling/kernels.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The most that a tile has.
struct pooling_cut {
  std::size_t width;  ///< channels, in whole vectors
  std::size_t cells[most_spatial_axes];
  std::size_t sources[most_spatial_axes];
  std::size_t taps;

  [[nodiscard]] std::size_t cell_count() const noexcept { return cells[0] * cells[1] * cells[2]; }
  [[nodiscard]] std::size_t source_count() const noexcept {
    return sources[0] * sources[1] * sources[2];
  }
};

/// Part of an array's plane as lines, which are as long as its strides allow.
struct box_lines {
  std::size_t start = 0;
  std::size_t length = 1;
  std::size_t step = 1;
  std::size_t counts[2]{1, 1};
  std::size_t strides[2]{};

  /// The box of the tile's cells, or of its sources.
  [[gnu::noinline]] box_lines(const std::size_t (&all)[most_spatial_axes],
                              const tile_axis (&axes)[most_spatial_axes], bool of_cells) noexcept {
    std::size_t outer = 0;
    for (std::size_t axis = most_spatial_axes; axis-- > 0;) {
      const std::size_t size = of_cells ? axes[axis].cells : axes[axis].sources;
      start += all[axis] * (of_cells ? axes[axis].first : axes[axis].first_source);
      if (size == 1) continue;
      if (length == 1) step = all[axis];
      if (outer == 0 && all[axis] == length * step) {
        length *= size;
      } else {
        counts[outer] = size;
        strides[outer++] = all[axis];
      }
    }
  }

  [[nodiscard]] std::size_t count() const noexcept { return counts[0] * counts[1]; }

  [[nodiscard]] std::size_t start_of(std::size_t line) const noexcept {
    return start + line % counts[0] * strides[0] + line / counts[0] * strides[1];
  }
};

template <real T>
class pooling_worker {
 public:
  pooling_worker(const pooling_job<T>& job, const pooling_cut& cut,
                 const pooling_kernels<T>& kernels)
      : job_(job),
        cut_(cut),
        kernels_(kernels),
        sides_(executor{}, cut.cells[0] + cut.cells[1] + cut.cells[2] + cut.sources[0] +
                               cut.sources[1] + cut.sources[2]),
        taps_(executor{}, cut.taps),
        memory_(executor{}, cut.width * (cut.source_count() + cut.cell_count() + word_count())),
        sources_(memory_.data()),
        cells_(sources_ + cut.width * cut.source_count()) {
    tile_.job = &job;
    tile_.taps = taps_.data();
    tile_.positions = cells_ + (word_count() == 0 ? 0 : cut.width * cut.cell_count());
    box_side* next = sides_.data();
    for (std::size_t axis = 0; axis < most_spatial_axes; ++axis) {
      tile_.axes[axis].sides = next;
      tile_.axes[axis].windows = next + cut.cells[axis];
      next += cut.cells[axis] + cut.sources[axis];
    }
    if (divide_up(job.channels, kernels.lanes) * kernels.lanes !=
        job.channels) {  // the spare lanes should hold no slow subnormals
      std::memset(sources_, 0, cut.width * cut.source_count() * sizeof(T));
    }
  }

  /// Tiles are numbered by batch, channels and the three axes.
  [[gnu::noinline]] void run(std::size_t number) {
    for (std::size_t axis = most_spatial_axes; axis-- > 0;) {
      const std::size_t count = divide_up(job_.cells(axis), cut_.cells[axis]);
      move_to(axis, number % count * cut_.cells[axis]);
      number /= count;
    }
    const std::size_t blocks = divide_up(job_.channels, cut_.width);
    batch_ = number / blocks;
    channel_ = number % blocks * cut_.width;
    width_ = smaller(cut_.width, job_.channels - channel_);
    tile_.width = larger(width_, kernels_.lanes);
    tile_.pitch = divide_up(width_, kernels_.lanes) * kernels_.lanes;

    const bool reads_in_place = !job_.is_gradient() && serves(job_.from);
    const bool writes_in_place = serves(job_.to);
    std::size_t sources = 1;
    std::size_t cells = 1;
    for (std::size_t axis = most_spatial_axes; axis-- > 0;) {
      tile_axis& a = tile_.axes[axis];
      a.from_stride = reads_in_place ? job_.from.strides[axis] : sources * tile_.pitch;
      a.to_stride = writes_in_place ? job_.to.strides[axis] : cells * tile_.pitch;
      sources *= a.sources;
      cells *= a.cells;
    }
    tile_.from = reads_in_place && sources != 0 ? corner_of<const T>(job_.from, false) : sources_;
    tile_.to = writes_in_place ? corner_of<T>(job_.to, true) : cells_;
    if (sources != 0) {
      if (!reads_in_place) transfer(job_.from, false, sources_);
      if (job_.task == pooling::maximum_gradient) read_positions();
      if (job_.task == pooling::average_gradient) kernels_.divide_sources(tile_, sources_);
    }
    kernels_.gather[static_cast<std::size_t>(job_.task)](tile_);
    if (!writes_in_place) transfer(job_.to, true, cells_);
    if (job_.task == pooling::maximum && job_.positions.elements.is_given()) write_positions();
  }

 private:
  /// For each channel. A gradient's positions may need a second copy, to be transposed from.
  [[nodiscard]] std::size_t word_count() const noexcept {
    return job_.task == pooling::maximum            ? cut_.cell_count()
           : job_.task == pooling::maximum_gradient ? 2 * cut_.source_count()
                                                    : 0;
  }

  [[gnu::noinline]] void move_to(std::size_t axis, std::size_t first) noexcept {
    tile_axis& a = tile_.axes[axis];
    if (a.first == first) return;
    a.first = first;
    a.cells = smaller(cut_.cells[axis], job_.cells(axis) - first);
    std::size_t least = highest<std::size_t>;
    std::size_t end = 0;
    for (std::size_t i = 0; i < a.cells; ++i) {
      const box_side side = a.sides[i] = job_.side_of(axis, first + i);
      if (side.count == 0) continue;
      least = smaller<std::size_t>(least, side.first);
      end = larger(end, side.first + (side.count - 1) * job_.step(axis) + 1);
    }
    a.first_source = smaller(least, end);
    a.sources = end - a.first_source;
    for (box_side* side = a.sides; side != a.sides + a.cells; ++side) {
      side->first = side->count == 0 ? 0 : side->first - static_cast<std::uint32_t>(least);
    }
    for (std::size_t i = 0; job_.task == pooling::average_gradient && i < a.sources; ++i) {
      a.windows[i] = job_.axes[axis].window_of(least + i);
    }
  }

  template <class Void>
  [[nodiscard]] bool serves(const pooled_array<Void>& x) const noexcept {
    return x.elements.kind == element_kind_of<T> && x.channel_stride == 1 && width_ == tile_.width;
  }

  template <class Element, class Void>
  [[nodiscard]] Element* corner_of(const pooled_array<Void>& x, bool of_cells) const noexcept {
    return static_cast<Element*>(x.elements.data) + x.plane(batch_, channel_) +
           box_lines{x.strides, tile_.axes, of_cells}.start;
  }

  /// Planes go a vector's worth at a time, or their streams would compete for the cache.
  template <class Void>
  void transfer(const pooled_array<Void>& x, bool of_cells, T* held) const {
    const box_lines lines{x.strides, tile_.axes, of_cells};
    const std::size_t group = x.channel_stride == 1 ? width_ : kernels_.lanes;
    for (std::size_t first = 0; first < width_; first += group) {
      for (std::size_t line = 0; line < lines.count(); ++line) {
        transfer_block(x.elements, x.plane(batch_, channel_ + first) + lines.start_of(line),
                       {0, lines.step, x.channel_stride},
                       held + line * lines.length * tile_.pitch + first, {0, tile_.pitch, 1},
                       lines.length, smaller(group, width_ - first));
      }
    }
  }

  void read_positions() const {
    const pooled_array<void>& x = job_.positions;
    const box_lines lines{x.strides, tile_.axes, false};
    T* const planes = tile_.positions + cut_.width * cut_.source_count();
    const std::size_t pitch = tile_.pitch;
    for (std::size_t line = 0; line < lines.count(); ++line) {
      const std::size_t at = x.plane(batch_, channel_) + lines.start_of(line);
      T* const to = tile_.positions + line * lines.length * pitch;
      if (x.channel_stride == 1) {
        narrow(at, lines.length, lines.step, width_, 1, to, pitch);
      } else {
        narrow(at, width_, x.channel_stride, lines.length, lines.step, planes, lines.length);
        copy_block<T, T>({planes, {0, 1, lines.length}, to, {0, pitch, 1}, lines.length, width_});
      }
    }
  }

  void narrow(std::size_t at, std::size_t rows, std::size_t stride, std::size_t length,
              std::size_t step, T* to, std::size_t pitch) const noexcept {
    if (stride == length * step && pitch == length) length *= std::exchange(rows, 1);
    for (std::size_t i = 0; i < rows; ++i) {
      kernels_.narrow_positions(job_.positions.elements, at + i * stride, step, length,
                                to + i * pitch);
    }
  }

  void write_positions() const noexcept {
    const pooled_array<void>& x = job_.positions;
    const box_lines lines{x.strides, tile_.axes, true};
    for (std::size_t line = 0; line < lines.count(); ++line) {
      block_copy block{tile_.positions + line * lines.length * tile_.pitch,
                       {0, tile_.pitch, 1},
                       nullptr,
                       {0, lines.step, x.channel_stride},
                       lines.length,
                       width_};
      const std::size_t at = x.plane(batch_, channel_) + lines.start_of(line);
      if (x.elements.kind == element_kind::int32) {
        block.to = static_cast<std::int32_t*>(x.elements.data) + at;
        widen<std::int32_t>(along_target(block));
      } else {
        block.to = static_cast<std::int64_t*>(x.elements.data) + at;
        widen<std::int64_t>(along_target(block));
      }
    }
  }

  template <class Integer>
  void widen(const block_copy block) const noexcept {
    for (std::size_t i = 0; i < block.rows; ++i) {
      if (sizeof(Integer) == 8 && block.from_strides.column == 1 && block.to_strides.column == 1) {
        kernels_.widen_positions(static_cast<const T*>(block.from) + i * block.from_strides.row,
                                 block.columns,
                                 static_cast<std::int64_t*>(block.to) + i * block.to_strides.row);
        continue;
      }
      for (std::size_t j = 0; j < block.columns; ++j) {
        const T* const from =
            static_cast<const T*>(block.from) + block.from_strides.offset(0, i, j);
        scalar::store(static_cast<Integer*>(block.to) + block.to_strides.offset(0, i, j),
                      static_cast<Integer>(scalar::load<position_word<T>>(from)));
      }
    }
  }

  const pooling_job<T>& job_;
  const pooling_cut& cut_;
  const pooling_kernels<T>& kernels_;
  scratch<box_side> sides_;
  scratch<box_tap> taps_;
  scratch<T> memory_;
  T* sources_;
  T* cells_;
  pooling_tile<T> tile_{};
  std::size_t batch_ = 0;
  std::size_t channel_ = 0;
  std::size_t width_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
