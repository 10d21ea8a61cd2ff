// grid_sample and its gradients on the host, a block of points at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/ops/grid_sample/kernel.hpp>
#include <samebits/detail/ops/matmul/kernels.hpp>
#include <samebits/detail/ops/resample/kernel.hpp>
#include <samebits/detail/prim/walk.hpp>
#include <samebits/detail/prim/window.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace resampling {

/// One task's way through some points of a sample.
template <real T>
class point_blocks {
 public:
  point_blocks(const executor& on, const grid_layout& job)
      : on_(on), job_(job), memory_(on, 1), block_(memory_[0]) {
    block_.rule = job.rule;
    block_.pitch = smaller(most_points, block_.most_taps / job.rule.taps());
    // Kernels also take the lanes after the last point.
    for (auto& row : block_.coordinates) __builtin_memset(row, 0, most_points * sizeof(T));
    for (std::size_t i = 0; i < gathered_channels * most_points; ++i) block_.values[i] = 0;
  }

  /// For points that are numbered through all samples.
  void sample_or_differentiate(std::size_t first, std::size_t count) {
    const std::size_t points = job_.points.size();
    for (std::size_t taken = 0; count != 0; first += taken, count -= taken) {
      taken = smaller(count, points - first % points);
      sample_ = first / points;
      for_blocks(
          first % points, taken, job_.x_strides,
          job_.out.elements.is_given() ? &point_blocks::sample : &point_blocks::differentiate);
    }
  }

  /// Some channels and cells of one sample of x's gradient. Each cell meets its terms in their
  /// order.
  void scatter(std::size_t sample, std::size_t channel, std::size_t width, position_span band) {
    const std::size_t cells = band.size();
    const std::size_t most_runs = divide_up(job_.points.size(), tap_run) * job_.rule.taps();
    const scratch<T> sums{on_, cells * width + cache_line};
    const scratch<std::uint8_t> terms{on_, cells};
    const scratch<finished_run> runs{on_, most_runs};
    const scratch<T> run_sums{on_, most_runs * width};
    __builtin_memset(sums.data(), 0, sums.size() * sizeof(T));
    __builtin_memset(terms.data(), 0, cells);
    cells_ = {width, sums.data(), terms.data(), runs.data(), run_sums.data(), 0};
    sample_ = sample;
    channel_ = channel;
    band_ = band;
    std::size_t strides[most_spatial_axes]{};
    for (std::size_t a = job_.rule.rank, stride = 1; a-- > 0; stride *= job_.rule.sizes[a]) {
      strides[a] = stride;
    }
    for_blocks(0, job_.points.size(), strides, &point_blocks::scatter_block);
    join_runs();
    kernels_.make_canonical(sums.data(), cells * width);
    const sampled_array<void>& to = job_.x_gradient;
    const std::size_t step = job_.cells.step(0);
    const T* row = sums.data();
    for (auto line = job_.cells.lines(band.first, cells); line.length() != 0; line.next()) {
      for (std::size_t j = 0; j < line.length(); j += most_points) {
        const std::size_t count = smaller(most_points, line.length() - j);
        write_any_block<T>(to.elements.kind, {row,
                                              {0, width, 1},
                                              place_in(to, channel, line.start(0) + j * step),
                                              {0, step, to.part},
                                              count,
                                              width});
        row += count * width;
      }
    }
  }

 private:
  static constexpr std::size_t most_points = point_block<T>::most_points;

  /// As many planes as can share a set of the nearest cache.
  static constexpr std::size_t gathered_channels = 8;

  template <class Void>
  [[nodiscard]] Void* place_in(const sampled_array<Void>& array, std::size_t part,
                               std::size_t offset) const noexcept {
    return address_of(array.elements, sample_ * array.sample + part * array.part + offset);
  }

  void for_blocks(std::size_t first, std::size_t count, const std::size_t* strides,
                  void (point_blocks::*work)()) {
    for (auto line = job_.points.lines(first, count); line.length() != 0; line.next()) {
      for (std::size_t j = 0; j < line.length(); j += block_.pitch) {
        block_.count = smaller(block_.pitch, line.length() - j);
        for (std::size_t v = 0; v < 3; ++v) starts_[v] = line.start(v) + j * job_.points.step(v);
        read_rows(job_.grid, job_.in_grid, 0, job_.rule.rank, block_.coordinates[0], most_points,
                  1);
        kernels_.locate(block_, strides);
        (this->*work)();
      }
    }
  }

  /// The block's points of `parts` channels or coordinates, from `first` on.
  void read_rows(const sampled_array<const void>& from, std::size_t view, std::size_t first,
                 std::size_t parts, T* to, std::size_t part_step, std::size_t point_step) const {
    read_any_block<T>(from.elements.kind, {place_in(from, first, starts_[view]),
                                           {0, from.part, job_.points.step(view)},
                                           to,
                                           {0, part_step, point_step},
                                           parts,
                                           block_.count});
  }

  void write_rows(const T* from, const sampled_array<void>& to, std::size_t view, std::size_t first,
                  std::size_t parts) const {
    write_any_block<T>(to.elements.kind, {from,
                                          {0, most_points, 1},
                                          place_in(to, first, starts_[view]),
                                          {0, to.part, job_.points.step(view)},
                                          parts,
                                          block_.count});
  }

  [[nodiscard]] channel_group group_from(std::size_t channel) const noexcept {
    return {{place_in(job_.x, channel, 0), job_.x.elements.kind},
            job_.x.part,
            smaller(gathered_channels, job_.channels - channel)};
  }

  void sample() {
    kernels_.weigh(block_, no_source);
    if (job_.channels >= 8 && job_.x.part == 1 && job_.x.elements.kind == element_kind_of<T>) {
      return sample_rows();
    }
    for (std::size_t c = 0; c < job_.channels; c += gathered_channels) {
      const channel_group group = group_from(c);
      kernels_.sample(block_, group);
      kernels_.make_canonical(block_.values, (group.count - 1) * most_points + block_.count);
      write_rows(block_.values, job_.out, job_.in_out, c, group.count);
    }
  }

  /// For channels that lie side by side.
  void sample_rows() {
    const scratch<tap<T>> taps{on_, block_.most_taps};
    tap_entry entries[most_points];
    const std::size_t end = job_.rule.taps() * block_.pitch;
    for (std::size_t p = 0, count = 0; p < block_.count; ++p) {
      const std::size_t before = count;
      for (std::size_t at = p; at < end; at += block_.pitch) {
        taps[count] = {block_.offsets[at], block_.weights[at]};
        count += block_.inside[at];
      }
      entries[p] = {count - before, 1};
    }
    const std::size_t step = job_.points.step(job_.in_out);
    const bool is_direct = job_.out.part == 1 && job_.out.elements.kind == element_kind_of<T>;
    const std::size_t most = is_direct ? job_.channels : block_.most_channels;
    for (std::size_t c = 0; c < job_.channels; c += most) {
      const std::size_t width = smaller(most, job_.channels - c);
      void* const to = place_in(job_.out, c, starts_[job_.in_out]);
      sum_weighted_rows<T>(
          {entries, block_.count, taps.data(), static_cast<const T*>(place_in(job_.x, c, 0)), 1,
           is_direct ? static_cast<T*>(to) : block_.values, is_direct ? step : width, width});
      if (is_direct) continue;
      write_any_block<T>(
          job_.out.elements.kind,
          {block_.values, {0, width, 1}, to, {0, step, job_.out.part}, block_.count, width});
    }
  }

  void differentiate() {
    const std::size_t size = job_.rule.taps() * block_.pitch;
    const std::size_t channels = job_.rule.side() == 1 ? 0 : job_.channels;
    const std::size_t runs = channels == 0 ? 0 : (channels - 1) / tap_run;
    const scratch<T> levels{on_, runs == 0 ? 0 : size * to_uint64(floor_log2(runs) + 1)};
    for (std::size_t r = 0; r <= runs; ++r) {
      __builtin_memset(block_.dots, 0, size * sizeof(T));
      for (std::size_t c = r * tap_run; c < smaller((r + 1) * tap_run, channels);
           c += gathered_channels) {
        const channel_group group = group_from(c);
        read_rows(job_.out_gradient, job_.in_out, c, group.count, block_.values, most_points, 1);
        kernels_.add_dots(block_, group);
      }
      for (std::size_t i = 0; runs != 0 && i < size; ++i) {
        if (r < runs) {
          scalar::resampling::push_run(&levels[i], r, block_.dots[i], size);
        } else {
          block_.dots[i] = scalar::resampling::with_last_run(&levels[i], r, block_.dots[i], size);
        }
      }
    }
    for (std::size_t a = 0; a < job_.rule.rank; ++a) {
      kernels_.weigh(block_, a);
      kernels_.sum_dots(block_, block_.coordinates[job_.rule.rank - 1 - a]);
    }
    write_rows(block_.coordinates[0], job_.grid_gradient, job_.in_grid_gradient, 0, job_.rule.rank);
  }

  void scatter_block() {
    for (std::size_t tap = 0; band_.size() != job_.cells.size() && tap < job_.rule.taps(); ++tap) {
      for (std::size_t at = tap * block_.pitch, end = at + block_.count; at < end; ++at) {
        block_.offsets[at] -= static_cast<bits_t<T>>(band_.first);
        block_.inside[at] &= block_.offsets[at] < band_.size() ? 1U : 0U;
      }
    }
    kernels_.weigh(block_, no_source);
    read_rows(job_.out_gradient, job_.in_out, channel_, cells_.width, block_.values, 1,
              cells_.width);
    kernels_.scatter(block_, cells_);
  }

  /// Adds up the cells that have filled a run.
  void join_runs() const noexcept {
    if (cells_.run_count == 0) return;
    std::qsort(cells_.runs, cells_.run_count, sizeof(finished_run),
               [](const void* a, const void* b) {
                 const auto& [cell, number] = *static_cast<const finished_run*>(a);
                 const auto& other = *static_cast<const finished_run*>(b);
                 if (cell != other.cell) return cell < other.cell ? -1 : 1;
                 return number < other.number ? -1 : number == other.number ? 0 : 1;
               });
    for (std::size_t first = 0, end = 0; first < cells_.run_count; first = end) {
      const std::size_t cell = cells_.runs[first].cell;
      while (end < cells_.run_count && cells_.runs[end].cell == cell) ++end;
      const bool is_open = cells_.terms[cell] != 0;
      const std::size_t pushed = end - first - (is_open ? 0 : 1);
      for (std::size_t c = 0; c < cells_.width; ++c) {
        const auto run = [&](std::size_t r) {
          return cells_.run_sums[cells_.runs[first + r].number * cells_.width + c];
        };
        T levels[most_run_levels];
        for (std::size_t r = 0; r < pushed; ++r) scalar::resampling::push_run(levels, r, run(r));
        T& sum = cells_.sums[cell * cells_.width + c];
        sum = scalar::resampling::with_last_run(levels, pushed, is_open ? sum : run(pushed));
      }
    }
  }

  executor on_;
  const grid_layout& job_;
  grid_kernels<T> kernels_ = active_grid_kernels<T>();
  scratch<point_block<T>> memory_;
  point_block<T>& block_;
  std::size_t sample_ = 0;
  std::size_t channel_ = 0;
  position_span band_{0, 0};
  std::size_t starts_[3]{};  ///< of the block, in each view of the points
  cell_sums<T> cells_{};
};

}  // namespace resampling

template <real T>
void sample_in_blocks(const executor& on, const grid_job<T>& job) {
  const std::size_t points = job.samples * job.points.size();
  const std::size_t work = job.rule.taps() * (job.channels + 2);
  if (job.grid_gradient.elements.is_given() || (job.out.elements.is_given() && job.channels != 0)) {
    on.for_chunks(points, on.chunk_size(points, ceil_power_of_two(divide_up(kernel_grain, work))),
                  [&](std::size_t first, std::size_t count) {
                    resampling::point_blocks<T>{on.alone(), job}.sample_or_differentiate(first,
                                                                                         count);
                  });
  }
  if (!job.x_gradient.elements.is_given() || job.channels == 0) return;
  const bool is_shared = on.is_hostile() || points >= 4 * kernel_grain / work ||
                         job.samples * job.channels * job.cells.size() >= 4 * kernel_grain;
  const std::size_t team = is_shared ? on.concurrency() : 1;
  std::size_t width = point_block<T>::most_channels;
  while (width > 1 && job.samples * divide_up(job.channels, width) < team) width /= 2;
  const std::size_t groups = divide_up(job.channels, width);
  const std::size_t tasks = job.samples * groups;
  if (tasks == 0) return;
  // The threads' sums get the memory of x's gradient and half that of out's, or 512 kB each. Where
  // that is too little, the points are visited again for each of a few bands of cells.
  const std::size_t cells = job.cells.size();
  const std::size_t bytes = job.samples * job.channels *
                            (cells * real_bytes(job.x_gradient.elements.kind) +
                             job.points.size() * real_bytes(job.out_gradient.elements.kind) / 2);
  const std::size_t room =
      larger<std::size_t>(bytes / smaller(team, tasks), on.is_hostile() ? 256 : 1U << 19);
  const std::size_t band =
      divide_up(cells, divide_up(cells * (smaller(width, job.channels) * sizeof(T) + 1), room));
  on.for_chunks(tasks, team == 1 ? tasks : divide_up(tasks, 8 * team),
                [&](std::size_t first, std::size_t count) {
                  resampling::point_blocks<T> blocks{on.alone(), job};
                  for (std::size_t task = first; task < first + count; ++task) {
                    const std::size_t channel = task % groups * width;
                    for (std::size_t cell = 0; cell < cells; cell += band) {
                      blocks.scatter(task / groups, channel, smaller(width, job.channels - channel),
                                     {cell, smaller(cell + band, cells)});
                    }
                  }
                });
}

}  // namespace samebits::SAMEBITS_DETAIL
