// Moves the elements of neighbouring lines between a tensor and a tile on the host.
//
// A tile lies `across` if each of its rows has one element of every line. Otherwise a row is a
// line.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>
#include <samebits/detail/simd/widen.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The usual number of elements in a tile.
template <number T>
inline constexpr std::size_t axis_tile = 16384 / sizeof(T);

/// `width` lines, evenly spaced in each view.
struct line_panel {
  line_walk::offsets first;
  line_walk::offsets spacing;
  std::size_t width;
};

template <number T>
struct tile_view {
  const T* data;
  std::size_t pitch;
};

/// One side of a block, and the strides along it.
struct tile_side {
  std::size_t size;
  std::size_t in_memory;
  std::size_t in_tile;

  /// Becomes both sides if `outer` only continues this one, and leaves that a size of 1.
  void absorb(tile_side& outer) noexcept {
    if (outer.in_memory == size * in_memory && outer.in_tile == size * in_tile) {
      size *= std::exchange(outer.size, 1);
    }
  }
};

/// `out` gets the rows without gaps, and has room for a vector more.
template <real T>
struct term_block {
  tile_view<T> x;
  axis_terms<T> terms;
  std::size_t rows;
  std::size_t columns;
  bool across;
  T* out;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/axes/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <stored_real From, real T>
void read_runs(const void* from, const tile_side& rows, std::size_t length, std::size_t ahead,
               T* to) {
  SAMEBITS_DISPATCH(copy_runs(static_cast<const From*>(from), rows, length, ahead, to));
}

template <class Word>
void read_words(const axis_array x, std::size_t at, const tile_side rows, const tile_side columns,
                axis_integer* to) noexcept {
  for (std::size_t i = 0; i < rows.size; ++i, at += rows.in_memory, to += rows.in_tile) {
    for (std::size_t j = 0; j < columns.size; ++j) {
      to[j] = x.extended(x.word<Word>(at + j * columns.in_memory));
    }
  }
}

/// The tile's columns are neighbours. What is read next lies `ahead` by so many bytes.
template <number T>
[[gnu::noinline]] void read_rows(const axis_array& x, std::size_t at, const tile_side& rows,
                                 const tile_side& columns, T* to, std::size_t ahead = 4096) {
  const void* const from = x.address(at);
  if constexpr (integer<T>) {
    (x.bytes == 8   ? read_words<std::uint64_t>
     : x.bytes == 4 ? read_words<std::uint32_t>
     : x.bytes == 2 ? read_words<std::uint16_t>
                    : read_words<std::uint8_t>)(x, at, rows, columns, to);
  } else if (std::same_as<T, double> && !x.holds<T>()) {
    for (std::size_t i = 0; i < rows.size; ++i, at += rows.in_memory, to += rows.in_tile) {
      if constexpr (std::same_as<T, double>) {
        if (x.holds<float>() && columns.in_memory == 1) {
          widen(static_cast<const float*>(x.address(at)), columns.size, to);
          continue;
        }
      }
      for (std::size_t j = 0; j < columns.size; ++j) to[j] = x.get<T>(at + j * columns.in_memory);
    }
  } else if (columns.in_memory != 1) {
    read_block<T>(x.kind, {from,
                           {0, rows.size > 1 ? rows.in_memory : 0, columns.in_memory},
                           to,
                           {0, rows.in_tile, 1},
                           rows.size,
                           columns.size});
  } else if (x.holds<T>()) {
    read_runs<T>(from, rows, columns.size, ahead, to);
  } else if constexpr (std::same_as<T, float>) {
    (x.kind == element_kind::half ? read_runs<half, T>
                                  : read_runs<bfloat16, T>)(from, rows, columns.size, ahead, to);
  }
}

/// The other way. NaN must be canonical.
template <number T>
[[gnu::noinline]] void write_rows(const T* from, tile_side rows, tile_side columns,
                                  const axis_array out, std::size_t at) {
  if (columns.in_memory == 1 && rows.size == 1 && out.holds<T>()) {
    __builtin_memcpy(out.address(at), from, columns.size * sizeof(T));
  } else if constexpr (real<T>) {
    if (columns.in_memory != 1 && rows.in_memory == 1 && rows.size < 8 && out.holds<T>()) {
      for (std::size_t i = 0; i < rows.size; ++i, from += rows.in_tile) {  // too narrow for vectors
        T* const to = static_cast<T*>(out.address(at + i));
        for (std::size_t j = 0; j < columns.size; ++j) to[j * columns.in_memory] = from[j];
      }
      return;
    }
    const matrix_strides in_tile{0, rows.in_tile, columns.in_tile};
    const matrix_strides in_memory{0, rows.in_memory, columns.in_memory};
    write_block<T>(out.kind, along_target({from, in_tile, out.address(at), in_memory, rows.size,
                                           columns.size}));
  } else {
    for (std::size_t i = 0; i < rows.size; ++i, at += rows.in_memory, from += rows.in_tile) {
      for (std::size_t j = 0; j < columns.size; ++j) out.set(at + j * columns.in_memory, from[j]);
    }
  }
}

/// Stores one result for each line of a panel.
template <number T>
void write_results(const axis_layout& job, const line_panel& panel, const T* results) {
  write_rows(results, {1, 0, 0}, {panel.width, job.out_of(panel.spacing), 1}, job.out,
             job.out_of(panel.first));
}

/// Reads a block of three sides, as rows of the two that suit the copies best.
template <number T>
void read_box(const axis_array& x, std::size_t at, tile_side columns, tile_side rows,
              tile_side layers, T* to) {
  if (rows.size == 1) std::swap(rows, layers);
  columns.absorb(rows);
  if (rows.size == 1) std::swap(rows, layers);
  rows.absorb(layers);
  const bool by_layers =
      columns.in_memory == 1 ? layers.size > rows.size : layers.in_memory == 1 && layers.size > 1;
  if (by_layers) std::swap(rows, layers);
  const std::size_t ahead = layers.size > 1 ? layers.in_memory * x.bytes : 4096;
  for (std::size_t k = 0; k < layers.size; ++k) {
    read_rows(x, at + k * layers.in_memory, rows, columns, to + k * layers.in_tile, ahead);
  }
}

/// `count` elements from `first` on of a panel's lines: where they lie, or else copied to `room`.
template <number T>
[[gnu::noinline]] tile_view<T> read_elements(const axis_layout& job, const line_panel& panel,
                                             std::size_t first, std::size_t count, bool across,
                                             T* room) {
  const axis_array& x = job.x;
  const std::size_t step = job.reduced.step(in_x);
  const std::size_t spacing = panel.spacing.of[in_x];
  auto run = job.reduced.lines(first, count);
  if (run.length() == count && x.holds<T>() && (across ? spacing : step) == 1) {
    return {static_cast<const T*>(x.address(panel.first.of[in_x] + run.start(in_x))),
            across ? step : spacing};
  }
  const std::size_t unit = across ? panel.width : 1;
  const tile_side lines{panel.width, spacing, across ? 1 : count};
  for (T* to = room; run.length() != 0;) {
    const tile_side within{run.length(), step, unit};
    const tile_side runs{run.stacked_lines(), job.reduced[1].strides.of[in_x], within.size * unit};
    const std::size_t at = panel.first.of[in_x] + run.start(in_x);
    if (across) {
      read_box(x, at, lines, within, runs, to);
    } else {
      read_box(x, at, within, runs, lines, to);
    }
    to += runs.size * runs.in_tile;
    run.next(runs.size);
  }
  return {room, across ? panel.width : count};
}

template <real T>
void compute_terms(const term_block<T>& block) {
  SAMEBITS_DISPATCH(compute_block(block));
}

/// Reads the terms of a job, in tiles of up to `most_lines` lines and `size` terms.
template <number T>
class term_reader {
 public:
  /// How many elements of memory it needs.
  static std::size_t room_for(const axis_job<T>& job, std::size_t most_lines,
                              std::size_t size) noexcept {
    const std::size_t tiles = job.terms.are_elements() ? 1 : 2;
    return tiles * padded(size) + (job.terms.has_numbers() ? 2 * most_lines : 0);
  }

  term_reader(const axis_job<T>& job, std::size_t size, T* room) noexcept
      : job_(job), room_(room), size_(padded(size)), terms_(job.terms) {}

  void move_to(const line_panel& panel) noexcept {
    panel_ = panel;
    if (!job_.terms.has_numbers()) return;
    terms_ = job_.terms;
    T* free = room_ + 2 * size_;
    const std::size_t spacing = panel.spacing.of[in_numbers];
    for (const T** numbers : {&terms_.zoom, &terms_.shift}) {
      if (*numbers == nullptr) continue;
      *numbers += panel.first.of[in_numbers];
      if (spacing == 1) continue;
      for (std::size_t j = 0; j < panel.width; ++j) free[j] = (*numbers)[j * spacing];
      *numbers = std::exchange(free, free + panel.width);
    }
  }

  [[nodiscard, gnu::noinline]] tile_view<T> read(std::size_t first, std::size_t count,
                                                 bool across) const {
    const tile_view<T> x = read_elements(job_, panel_, first, count, across, room_);
    if (terms_.are_elements()) return x;
    T* const out = room_ + size_;
    std::size_t rows = across ? count : panel_.width;
    const std::size_t pitch = across ? panel_.width : count;
    if constexpr (real<T>) {
      const bool is_one_row = x.pitch == pitch && !terms_.has_numbers();
      const std::size_t columns = is_one_row ? std::exchange(rows, 1) * pitch : pitch;
      compute_terms<T>({x, terms_, rows, columns, across && !is_one_row, out});
      if (terms_.form == axis_form::exponential) terms_.exponentials(out, rows * columns, out);
    } else {
      for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t j = 0; j < pitch; ++j) {
          out[i * pitch + j] = job_.x.upper_half(x.data + i * x.pitch + j);
        }
      }
    }
    return {out, pitch};
  }

 private:
  static std::size_t padded(std::size_t size) noexcept {
    constexpr std::size_t per_line = cache_line / sizeof(T);
    return (divide_up(size, per_line) + 1) * per_line;
  }

  const axis_job<T>& job_;
  T* room_;
  std::size_t size_;
  axis_terms<T> terms_;
  line_panel panel_{};
};

}  // namespace samebits::SAMEBITS_DETAIL
