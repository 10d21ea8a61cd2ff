// One pass over some planes on the host. It cuts them into tiles, and stages those that a kernel
// cannot take as they lie.
#pragma once

#include <cstddef>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/matmul/transfer.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/norms/kernels.hpp>
#include <samebits/detail/prim/lines/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Copies one sample's `channels` by `positions` elements to lines that lie `pitch` apart.
template <real T>
[[gnu::noinline]] void read_planes(const plane_input& from, std::size_t channels,
                                   std::size_t positions, T* to, std::size_t pitch) {
  read_block<T>(
      from.kind,
      {from.data, {0, from.channel, from.position}, to, {0, pitch, 1}, channels, positions});
}

/// The other way.
template <real T>
[[gnu::noinline]] void write_planes(const T* from, std::size_t pitch, std::size_t channels,
                                    std::size_t positions, const plane_output& to) {
  const matrix_strides strides{0, to.channel, to.position};
  write_block<T>(to.kind,
                 along_target({from, {0, pitch, 1}, to.data, strides, channels, positions}));
}

template <real T>
[[gnu::noinline]] void sum_lines(const executor& on, const T* x, const even_lines& lines, T* out) {
  if (lines.length == 1) {
    std::memcpy(out, x, lines.count * sizeof(T));
  } else {
    run_line_folds<fixed_tree>(on, stored_terms<T>{x}, lines, range_view<T*>{out, lines.count});
  }
}

template <real T>
struct plane_passes {
  /// The size of `of_pieces` for a sum of one term.
  static std::size_t room_for(const executor& on, bool across, std::size_t samples,
                              std::size_t channels, std::size_t positions) {
    const std::size_t planes = samples * channels;
    const std::size_t pieces =
        divide_up(positions, piece_length(on, across, channels, planes * positions));
    return pieces == 1 ? 0 : pieces * planes;
  }

  /// Writes the sum of each plane's terms, sample by sample, and then those of a second term.
  [[gnu::noinline]] void sum(const executor& on, const plane_sum_kernels<T>& kernels,
                             T* totals) const {
    const cuts cut = cuts_for(on, kernels.reads_dy, false);
    const std::size_t planes = samples * channels;
    const std::size_t count = (kernels.is_pair ? 2 : 1) * planes;
    const std::size_t pieces = divide_up(positions, cut.positions);
    T* const sums = pieces == 1 ? totals : of_pieces;
    for_parts(on, cut, [&](const part& at) {
      T* const to = sums + at.position / cut.positions * count + at.sample * channels + at.channel;
      staging room;
      if (across) return sum_across(kernels, at, cut.stages, room, to, planes);
      plane_tile<T> tile = tile_of(at, kernels.reads_dy, room);
      sum_along(kernels, tile, to, planes);
    });
    if (pieces != 1) sum_lines(on, sums, {count, pieces, 1, count}, totals);
  }

  [[gnu::noinline]] void map(const executor& on, plane_map_kernel<T> kernel, bool reads_dy) const {
    const cuts cut = cuts_for(on, reads_dy, true);
    for_parts(on, cut, [&](const part& at) {
      staging room;
      for (std::size_t done = 0; done < at.positions;) {
        const part step = next_step(at, cut.stages, done);
        write(tile_of(step, reads_dy, room), step, room, kernel);
      }
    });
  }

  /// Whether a tile can have whole planes as its lines.
  [[nodiscard]] bool has_short_lines() const noexcept { return !across && positions <= tile_size; }

  /// Both passes over each few short lines, while those are in the nearest cache. `totals` are
  /// among the numbers, and `between(first, count)` may change those of some planes. Unless the
  /// terms read dy, they take it for x.
  template <class Between>
  void sum_and_map(const executor& on, const plane_sum_kernels<T>& kernels, T* totals,
                   const Between& between, plane_map_kernel<T> kernel) const {
    const std::size_t few = in_groups(divide_up(tile_size / 4, larger<std::size_t>(positions, 32)));
    const std::size_t share = on.chunk_size(samples * channels * positions, kernel_grain);
    const std::size_t lines = stages(true, true) ? in_groups(tile_size / positions)
                                                 : divide_up(share, few * positions) * few;
    for_parts(on, {lines, positions, true}, [&](const part& at) {
      staging room;
      plane_tile<T> terms = tile_of(at, true, room);
      write(terms, at, room, [&](plane_tile<T> tile) {
        if (!kernels.reads_dy) {
          terms.x = terms.dy;
          terms.x_pitch = terms.dy_pitch;
        }
        const std::size_t first = at.sample * channels + at.channel;
        for (std::size_t done = 0; done < at.channels; done += few) {
          terms.lines = tile.lines = smaller(few, at.channels - done);
          sum_along(kernels, terms, totals + first + done, numbers_pitch);
          between(first + done, tile.lines);
          kernel(tile);
          terms.skip(tile.lines);
          tile.skip(tile.lines);
          tile.out += tile.lines * tile.out_pitch;
        }
      });
    });
  }

  plane_input x;
  plane_input dy;
  plane_output out;
  std::size_t samples;
  std::size_t channels;
  std::size_t positions;
  bool across;                    ///< whether a line is one position of several channels
  bool numbers_follow_positions;  ///< and not channels; only if `across`
  bool exponentiates;             ///< x, before a map gets it
  bool zooms;                     ///< x, which becomes x * zoom - base where the zoom is not 0
  const T* numbers;               ///< as in a tile, and then the zooms and the bases
  std::size_t numbers_pitch;
  std::size_t sample_pitch;  ///< within an array of numbers
  const T* weights;
  T* of_pieces;  ///< room for the sums of planes that are cut

 private:
  static constexpr std::size_t tile_size = 16384 / sizeof(T);
  static constexpr std::size_t widest = tile_size / column_step;
  static constexpr std::size_t longest_across = 1024;

  struct staging {
    alignas(cache_line) T x[tile_size];
    alignas(cache_line) T dy[tile_size];
  };

  /// The most that a part has. Its positions are a subtree.
  struct cuts {
    std::size_t channels;
    std::size_t positions;
    bool stages;
  };

  struct part {
    std::size_t sample;
    std::size_t channel;
    std::size_t channels;
    std::size_t position;
    std::size_t positions;
  };

  template <class Void>
  [[nodiscard]] bool suits_kernels(const plane_array<Void>& array) const noexcept {
    return array.kind == element_kind_of<T> && (across ? array.channel : array.position) == 1;
  }

  /// A part's elements, with its lines as channels.
  template <class Void>
  [[nodiscard]] plane_array<Void> lines_at(const plane_array<Void>& array,
                                           const part& at) const noexcept {
    const plane_array<Void> corner = array.from(at.sample, at.channel, at.position);
    return across ? corner.transposed() : corner;
  }

  [[nodiscard]] bool stages(bool reads_dy, bool writes) const noexcept {
    return exponentiates || zooms || !suits_kernels(x) || (reads_dy && !suits_kernels(dy)) ||
           (writes && !suits_kernels(out));
  }

  static std::size_t in_groups(std::size_t lines) noexcept {
    return lines < line_group ? lines : lines - lines % line_group;
  }

  static std::size_t piece_length(const executor& on, bool across, std::size_t channels,
                                  std::size_t size) {
    if (!across) return on.is_hostile() ? 256 : tile_size;
    const std::size_t fair = on.chunk_size(size, kernel_grain) / smaller(channels, widest);
    return smaller(ceil_power_of_two(larger(fair, 4 * column_step)), longest_across);
  }

  [[nodiscard, gnu::noinline]] cuts cuts_for(const executor& on, bool reads_dy, bool writes) const {
    const bool stages = this->stages(reads_dy, writes);
    const std::size_t size = samples * channels * positions;
    const std::size_t length = piece_length(on, across, channels, size);
    if (across) return {smaller(channels, widest), length, stages};
    const std::size_t width = smaller(positions, length);
    std::size_t lines = tile_size / (stages ? larger<std::size_t>(width, 32) : 32);
    if (!writes) lines = smaller(lines, tile_size / 2 / subtree_pitch<T>(width));
    lines = smaller(lines, divide_up(on.chunk_size(size, kernel_grain), width));
    return {in_groups(lines), length, stages};
  }

  template <class Body>
  void for_parts(const executor& on, const cuts& cut, const Body& body) const {
    const std::size_t pieces = divide_up(positions, cut.positions);
    const std::size_t bands = divide_up(channels, cut.channels);
    const std::size_t count = samples * bands * pieces;
    const std::size_t size = samples * channels * positions;
    const std::size_t chunk = divide_up(on.chunk_size(size, kernel_grain), size / count);
    on.for_chunks(count, chunk, [&](std::size_t first, std::size_t parts) {
      std::size_t position = first % pieces * cut.positions;
      std::size_t channel = first / pieces % bands * cut.channels;
      for (std::size_t sample = first / pieces / bands; parts != 0; --parts) {
        body(part{sample, channel, smaller(cut.channels, channels - channel), position,
                  smaller(cut.positions, positions - position)});
        position += cut.positions;
        if (position < positions) continue;
        position = 0;
        channel += cut.channels;
        if (channel < channels) continue;
        channel = 0;
        ++sample;
      }
    });
  }

  /// The next positions of a part that fit the staging room.
  [[nodiscard]] part next_step(part at, bool stages, std::size_t& done) const noexcept {
    at.position += done;
    at.positions -= done;
    if (across && stages) {
      at.positions = smaller(at.positions, widest / at.channels * column_step);
    }
    done += at.positions;
    return at;
  }

  [[gnu::noinline]] plane_tile<T> tile_of(const part& at, bool reads_dy, staging& room) const {
    const std::size_t lines = across ? at.positions : at.channels;
    const std::size_t width = across ? at.channels : at.positions;
    const T* const own =
        numbers + at.sample * sample_pitch + (numbers_follow_positions ? at.position : at.channel);
    plane_tile<T> tile{room.x,
                       width,
                       room.dy,
                       reads_dy ? width : 0,
                       nullptr,
                       0,
                       lines,
                       width,
                       own,
                       numbers_pitch,
                       weights == nullptr ? nullptr : weights + at.position};
    const plane_input from = lines_at(x, at);
    if (zooms || !suits_kernels(x)) {
      read_planes(from, lines, width, room.x, width);
      if (zooms) zoom(own + 6 * numbers_pitch, lines, width, room.x);
    } else {
      tile.x = static_cast<const T*>(from.data);
      tile.x_pitch = from.channel;
    }
    if (!reads_dy) return tile;
    const plane_input gradient = lines_at(dy, at);
    if (suits_kernels(dy)) {
      tile.dy = static_cast<const T*>(gradient.data);
      tile.dy_pitch = gradient.channel;
    } else {
      read_planes(gradient, lines, width, room.dy, width);
    }
    return tile;
  }

  template <class Kernel>
  void write(plane_tile<T> tile, const part& at, staging& room, const Kernel& kernel) const {
    if (exponentiates) {
      const std::size_t calls = tile.x_pitch == tile.width ? 1 : tile.lines;
      for (std::size_t i = 0; i < calls; ++i) {
        apply_to_array<exp_function>(tile.x + i * tile.x_pitch, tile.lines / calls * tile.width,
                                     room.x + i * tile.width);
      }
      tile.x = room.x;
      tile.x_pitch = tile.width;
    }
    const plane_output to = lines_at(out, at);
    const bool is_direct = suits_kernels(out);
    tile.out = is_direct ? static_cast<T*>(to.data) : room.x;
    tile.out_pitch = is_direct ? to.channel : tile.width;
    kernel(tile);
    if (!is_direct) write_planes<T>(room.x, tile.width, tile.lines, tile.width, to);
  }

  void zoom(const T* by, std::size_t lines, std::size_t width, T* tile) const noexcept {
    const bool by_line = !across || numbers_follow_positions;
    for (std::size_t plane = 0; plane < (by_line ? lines : width); ++plane) {
      if (to_bits(by[plane]) == 0) continue;
      for (std::size_t i = 0; i < (by_line ? width : lines); ++i) {
        T& value = tile[by_line ? plane * width + i : i * width + plane];
        value = pinned::subtract(pinned::multiply(value, by[plane]), by[numbers_pitch + plane]);
      }
    }
  }

  [[gnu::noinline]] static void sum_along(const plane_sum_kernels<T>& kernels, plane_tile<T>& tile,
                                          T* to, std::size_t second) {
    // `along` is at its best on whole groups of vectors.
    if (kernels.sideways != nullptr && tile.width <= short_line && tile.width % 64 != 0 &&
        tile.lines % line_group == 0) {
      tile.out = to;
      return kernels.sideways(tile, second);
    }
    alignas(cache_line) T subtrees[tile_size];
    const std::size_t pitch = subtree_pitch<T>(tile.width);
    tile.out = subtrees;
    tile.out_pitch = pitch;
    const std::size_t count = kernels.along(tile, tile_size / 2);
    const std::size_t together = count > short_line ? 0 : tile.lines - tile.lines % line_group;
    for (std::size_t k = 0; k < (kernels.is_pair ? 2 : 1); ++k, to += second) {
      const T* const from = subtrees + k * (tile_size / 2);
      if (together != 0) trees_of_short_rows<plus>(even_rows<T>{from, pitch, count}, together, to);
      for (std::size_t line = together; line < tile.lines; ++line) {
        to[line] = tree_of_tile<plus>(count, false, from + line * pitch);
      }
    }
  }

  [[gnu::noinline]] void sum_across(const plane_sum_kernels<T>& kernels, const part& at,
                                    bool stages, staging& room, T* to, std::size_t second) const {
    constexpr std::size_t levels = floor_log2(longest_across / (column_step / 2)) + 1;
    constexpr std::size_t per_line = cache_line / sizeof(T);
    alignas(cache_line) T subtrees[2 * levels * widest];
    const std::size_t pitch = divide_up(at.channels, per_line) * per_line;
    for (std::size_t done = 0; done < at.positions;) {
      const std::size_t before = done;
      plane_tile<T> tile = tile_of(next_step(at, stages, done), kernels.reads_dy, room);
      tile.out = subtrees;
      tile.out_pitch = pitch;
      (numbers_follow_positions ? kernels.down_rows : kernels.across)(tile, before, at.positions);
    }
    std::memcpy(to, subtrees, at.channels * sizeof(T));
    if (kernels.is_pair) std::memcpy(to + second, subtrees + pitch, at.channels * sizeof(T));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
