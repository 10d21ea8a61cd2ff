// The scans of a job's lines on the host. Tasks take whole lines, unless there is one array.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/panels.hpp>
#include <samebits/detail/ops/axes/tiles.hpp>
#include <samebits/detail/ops/scan/definition.hpp>
#include <samebits/detail/ops/scan/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The rows from `first` on of some columns' scans. Unless they are the last, four divides them.
template <number T>
struct column_scan {
  tile_view<T> x;
  T* out;
  std::size_t out_pitch;
  std::size_t width;
  std::size_t first;
  std::size_t rows;
  T* left;    ///< a row for each subtree before `first`, the greatest first
  T* before;  ///< a row for the next result of an exclusive scan, or null
  std::size_t pitch;
  T init;
  T flip;  ///< as in `axis_scan`
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/axes/scan.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <pinned_operator Op, number T>
void scan_across(const column_scan<T>& given) {
  if constexpr (real<T>) {
    SAMEBITS_DISPATCH(scan_columns<Op>(given));
  } else {
    using word [[gnu::may_alias]] = T;
    const column_scan<T> job = given;
    for (std::size_t j = 0; job.first == 0 && j < job.width; ++j) {
      job.left[j] = job.before != nullptr ? job.init ^ job.flip : identity<Op, T>();
    }
    const auto step = [&](T& total, std::size_t from, std::size_t to) {
      const T before = total;
      total = Op::apply(before, static_cast<const word*>(job.x.data)[from] ^ job.flip);
      static_cast<word*>(job.out)[to] = (job.before != nullptr ? before : total) ^ job.flip;
    };
    if (job.width == 1) {
      T total = job.left[0];
      for (std::size_t i = 0; i < job.rows; ++i) step(total, i * job.x.pitch, i * job.out_pitch);
      job.left[0] = total;
      return;
    }
    for (std::size_t i = 0; i < job.rows; ++i) {
      for (std::size_t j = 0; j < job.width; ++j) {
        step(job.left[j], i * job.x.pitch + j, i * job.out_pitch + j);
      }
    }
  }
}

/// Returns whether the rows were short enough.
template <pinned_operator Op, real T>
bool scan_within_vectors(const T* x, std::size_t pitch, std::size_t count, std::size_t length,
                         T* out) {
  SAMEBITS_DISPATCH(scan_short_rows<Op>(x, pitch, count, length, out));
}

/// The kernels of one operator. As pointers, they let the rest be built once for all.
template <number T>
struct scan_kernels {
  void (*across)(const column_scan<T>&);
  void (*along)(scan_carries<T>&, bool, const T*, std::size_t, T*) = nullptr;
  bool (*short_rows)(const T*, std::size_t, std::size_t, std::size_t, T*) = nullptr;
};

inline constexpr std::size_t carry_bytes = 32768;

/// Scans a panel's lines side by side, or its one line.
template <number T>
void scan_panel(const axis_scan<T>& job, const line_panel& panel, bool across,
                const scan_kernels<T>& kernels) {
  alignas(cache_line) T tile[axis_tile<T>];
  alignas(cache_line) T subtrees[carry_bytes / sizeof(T)];
  const std::size_t length = job.reduced.size();
  const std::size_t step = job.reduced.step(in_y);
  const std::size_t spacing = panel.spacing.of[in_y];
  const std::size_t pitch =
      divide_up(panel.width * sizeof(T), cache_line) * (cache_line / sizeof(T));
  if (kernels.short_rows != nullptr && !job.is_exclusive && job.x.data != job.out.data &&
      step == 1 && spacing == length && job.reduced.step(in_x) == 1 && job.x.template holds<T>() &&
      job.out.template holds<T>() &&
      kernels.short_rows(static_cast<const T*>(job.x.address(panel.first.of[in_x])),
                         panel.spacing.of[in_x], panel.width, length,
                         static_cast<T*>(job.out.address(panel.first.of[in_y])))) {
    return;
  }
  const bool is_direct = job.out.template holds<T>() && (across ? spacing : step) == 1;
  const bool is_copied = !is_direct || !job.x.template holds<T>() ||
                         (across ? panel.spacing.of[in_x] : job.reduced.step(in_x)) != 1;
  const std::size_t most = is_copied && length * panel.width > axis_tile<T>
                               ? floor_power_of_two(axis_tile<T> / panel.width)
                               : length;
  scan_carries<T> carries;
  if (job.is_exclusive) carries.subtrees[carries.depth++] = job.init;
  for (std::size_t first = 0; first < length; first += most) {
    const std::size_t count = smaller(most, length - first);
    const tile_view<T> x = read_elements(job, panel, first, count, across, tile);
    const std::size_t at = panel.first.of[in_y] + first * step;
    T* const to = is_direct ? static_cast<T*>(job.out.address(at)) : tile;
    if (across || integer<T>) {
      kernels.across({{x.data, across ? x.pitch : 1},
                      to,
                      is_direct ? step : panel.width,
                      panel.width,
                      first,
                      count,
                      subtrees + pitch,
                      job.is_exclusive ? subtrees : nullptr,
                      pitch,
                      job.init,
                      job.flip});
    } else {
      kernels.along(carries, job.is_exclusive, x.data, count, to);
      if (job.is_exclusive && first == 0) to[0] = job.init;  // a copy, which keeps a NaN's payload
    }
    if (is_direct) continue;
    if (across) {
      write_rows<T>(tile, {count, step, panel.width}, {panel.width, spacing, 1}, job.out, at);
    } else {
      write_rows<T>(tile, {1, 0, 0}, {count, step, 1}, job.out, at);
    }
  }
}

template <number T>
[[gnu::noinline]] void scan_panels(const executor& on, const axis_scan<T>& job,
                                   const scan_kernels<T>& kernels) {
  constexpr std::size_t per_line = cache_line / sizeof(T);
  const std::size_t length = job.reduced.size();
  const std::size_t share = on.chunk_size(job.kept.size() * length, kernel_grain);
  panel_grid grid{job.kept, length};
  const bool across = suits_crossing(job, grid, real<T> ? 64 : 24);
  if (across) {
    const auto rows = static_cast<std::size_t>(floor_log2(length)) + 2;
    const bool is_turned = grid.spacing(in_x) != 1 || grid.spacing(in_y) != 1;
    const std::size_t most =
        smaller(axis_tile<T> / (is_turned ? smaller<std::size_t>(length, 64) : 1), panel_width<T>);
    // Wide panels are quicker, so a thread gets no more than one of a run.
    const std::size_t fair = share * 8 / length;
    grid.width = smaller(smaller(most, carry_bytes / sizeof(T) / rows), larger(fair, 2 * per_line));
    grid.width = on.is_hostile() ? 3 : grid.width / per_line * per_line;
  }
  on.for_chunks(grid.size(), divide_up(share, smaller(grid.width, grid.run()) * length),
                [&](std::size_t first, std::size_t count) {
                  for (std::size_t k = first; k < first + count; ++k) {
                    scan_panel(job, grid[k], across, kernels);
                  }
                });
}

template <real T>
bool is_one_array(const axis_scan<T>& job) noexcept {
  return job.kept.size() == 1 && job.reduced.step(in_x) == 1 && job.reduced.step(in_y) == 1 &&
         job.x.template holds<T>() && job.out.template holds<T>();
}

/// Threads share the scan of a range.
template <real T>
void sum_prefixes_of_array(const executor& on, const axis_scan<T>& job) {
  write_scan(on, stored_terms<T>{static_cast<const T*>(job.x.data)}, plus{},
             job.is_exclusive ? std::optional{job.init} : std::nullopt,
             range_view{static_cast<T*>(job.out.data), job.reduced.size()});
}

}  // namespace samebits::SAMEBITS_DETAIL
