// Cuts the lines of a job into panels, and those into tasks and tiles, for any reduction.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/tiles.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Panels of up to `width` lines along one of the kept axes.
struct panel_grid {
  const line_walk& kept;
  std::size_t axis = 0;
  std::size_t below = 1;  ///< how many lines the axes within that one hold
  std::size_t width = 1;

  /// It takes the innermost axis, unless its lines have too few elements to pay for a panel.
  panel_grid(const line_walk& lines, std::size_t length) noexcept : kept(lines) {
    for (std::size_t i = 1, within = kept[0].size; i < kept.rank(); within *= kept[i++].size) {
      if (kept[axis].size * length >= 128 || kept[i].size <= 2 * kept[axis].size) continue;
      axis = i;
      below = within;
    }
  }

  [[nodiscard]] std::size_t run() const noexcept { return kept[axis].size; }
  [[nodiscard]] std::size_t spacing(std::size_t view) const noexcept {
    return kept[axis].strides.of[view];
  }
  [[nodiscard]] std::size_t size() const noexcept {
    return kept.size() / run() * divide_up(run(), width);
  }

  [[nodiscard, gnu::noinline]] line_panel operator[](std::size_t k) const noexcept {
    const std::size_t per_run = divide_up(run(), width);
    const std::size_t first = k / below % per_run * width;
    return {kept.at((k / below / per_run * run() + first) * below + k % below), kept[axis].strides,
            smaller(width, run() - first)};
  }
};

/// Whether to take one element of many lines at a time. Lines below `shortest` always go that way.
inline bool suits_crossing(const axis_layout& job, const panel_grid& grid,
                           std::size_t shortest) noexcept {
  const std::size_t step = job.reduced.step(in_x);
  const std::size_t spacing = grid.spacing(in_x);
  return grid.run() > 1 && (job.reduced.size() < shortest ||
                            (step != 1 && (spacing == 1 || (spacing < step && !job.is_turned()))));
}

/// How a job is read and shared out. A task takes a `piece` of its panels' lines, `step` elements
/// at a time. Both are powers of two, so that they make subtrees.
struct axis_plan {
  panel_grid grid;
  bool across;
  std::size_t step = 0;
  std::size_t tile = 0;  ///< how many elements are copied at once, at most
  std::size_t piece = 0;
  std::size_t per_task = 0;

  /// `bytes` is the size of the type that is worked in.
  [[gnu::noinline]] axis_plan(const executor& on, const axis_layout& job, std::size_t bytes,
                              bool are_elements, std::size_t shortest)
      : grid(job.kept, job.reduced.size()), across(suits_crossing(job, grid, shortest)) {
    const std::size_t length = job.reduced.size();
    const std::size_t run = job.reduced[0].size;
    const std::size_t most_lines = panel_width<char> / bytes;
    const bool in_place = are_elements && job.x.bytes == bytes && run == length &&
                          (across ? grid.spacing(in_x) : job.reduced.step(in_x)) == 1;
    tile = axis_tile<std::uint8_t> / bytes;
    std::size_t& width = grid.width;
    if (across) {
      width = smaller(widest_panel<std::uint8_t>(length) / cache_line * cache_line / bytes,
                      in_place ? most_lines : tile / smaller(length, column_step));
    } else if (in_place) {
      width = most_lines;
    } else {
      // A tile of turned lines has enough of their runs to use whole cache lines.
      if (job.is_turned()) tile = larger(tile, smaller(32 * tile, ceil_power_of_two(16 * run)));
      const bool has_short_runs = run < tile / 8 && !job.is_turned();
      width = length > tile / line_group && has_short_runs ? line_group
              : length > tile / line_group
                  ? larger<std::size_t>(tile / length, 1)
                  : smaller(tile / length / line_group * line_group, most_lines);
    }
    const std::size_t share = on.chunk_size(job.kept.size() * length, kernel_grain);
    const std::size_t narrowest = on.is_hostile() ? 3
                                  : across        ? most_lines / 2
                                  : in_place      ? 1
                                                  : line_group;
    width = smaller(smaller(width, grid.run()), larger(share / length, narrowest));
    // The places in a piece fit 32 bits.
    piece = smaller(ceil_power_of_two(divide_up(share, width)), std::size_t{1} << 31);
    step = in_place                 ? piece
           : width * length <= tile ? ceil_power_of_two(length)
                                    : floor_power_of_two(tile / width);
    tile = in_place ? 0 : width * smaller(step, length);
    per_task = divide_up(share, width * smaller(piece, length));
  }
};

/// Reduces each line with a `Folder`, which is made from `how` for a piece of a panel's lines, and
/// takes their tiles in turn. Lines are not empty.
template <class Folder, number T, class How>
void fold_panels(const executor& on, const axis_job<T>& job, const How& how) {
  using state = typename Folder::state;
  const axis_plan plan{on, job, sizeof(T), job.terms.are_elements(), Folder::shortest_along};
  const std::size_t length = job.reduced.size();
  const std::size_t panels = plan.grid.size();
  const std::size_t width = plan.grid.width;
  const std::size_t pieces = divide_up(length, plan.piece);
  const scratch<state> partials{on, pieces == 1 ? 0 : panels * pieces * width};
  on.for_chunks(panels * pieces, plan.per_task, [&](std::size_t task, std::size_t tasks) {
    const scratch<T> room{on, plan.tile == 0 ? 0 : term_reader<T>::room_for(job, width, plan.tile)};
    term_reader<T> reader{job, plan.tile, room.data()};
    for (; tasks != 0; --tasks, ++task) {
      const std::size_t k = task / panels;
      const line_panel panel = plan.grid[task % panels];
      reader.move_to(panel);
      const std::size_t last = smaller((k + 1) * plan.piece, length);
      Folder folder{how, plan, panel.width, k * plan.piece, last};
      for (std::size_t first = k * plan.piece; first < last; first += plan.step) {
        const std::size_t count = smaller(plan.step, last - first);
        folder.add(reader.read(first, count, plan.across), first, count);
      }
      if (pieces == 1) {
        Folder::write(how, job, panel, folder.results());
      } else {
        __builtin_memcpy(&partials[(task % panels * pieces + k) * width], folder.results(),
                         panel.width * sizeof(state));
      }
    }
  });
  if (pieces == 1) return;
  const std::size_t per_task = divide_up(kernel_grain, pieces * width);
  on.for_chunks(panels, per_task, [&](std::size_t first, std::size_t count) {
    for (std::size_t p = first; p < first + count; ++p) {
      const line_panel panel = plan.grid[p];
      state* const rows = &partials[p * pieces * width];
      for (std::size_t half = 1; half < pieces; half *= 2) {
        for (std::size_t k = 0; k + half < pieces; k += 2 * half) {
          for (std::size_t j = k * width; j < k * width + panel.width; ++j) {
            rows[j] = Folder::joined(rows[j], rows[j + half * width]);
          }
        }
      }
      Folder::write(how, job, panel, rows);
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
