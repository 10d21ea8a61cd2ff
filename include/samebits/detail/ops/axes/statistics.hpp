// The statistics over axes: a row formula's passes for either executor, and the host's part in
// them.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/axes/extremes.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/slabs.hpp>
#include <samebits/detail/ops/axes/sum.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/kernel.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The totals and the `row_state` of a slab's lines.
template <real T>
struct slab_numbers {
  /// In elements, with room for a vector past each array's last.
  static std::size_t size_for(std::size_t lines) noexcept { return 5 * (lines + padding); }

  slab_numbers(T* memory, std::size_t lines) noexcept : count(lines), totals(memory) {
    const std::size_t pitch = lines + padding;
    rows = {memory + pitch, memory + 2 * pitch, memory + 3 * pitch, memory + 4 * pitch};
  }

  [[nodiscard]] axis_terms<T> terms_for(row_term term) const noexcept {
    const bool is_zoomed = term == row_term::zoomed || term == row_term::zoomed_square;
    const bool is_first = term == row_term::element || term == row_term::square;
    return {term == row_term::element || term == row_term::zoomed ? axis_form::plain
            : term == row_term::exponential                       ? axis_form::exponential
                                                                  : axis_form::square,
            is_zoomed ? rows.zoom : nullptr, is_first ? nullptr : rows.shift};
  }

  /// Only a formula's first pass needs nothing from the numbers, and it starts them.
  template <class Pass>
  SAMEBITS_HOST_DEVICE void update(std::size_t i,
                                   const row_constants<T>& constants) const noexcept {
    constexpr bool is_first = Pass::term == row_term::element || Pass::term == row_term::square;
    const row_state<T> row = after_pass<Pass>(
        is_first ? initial_state<T>()
                 : row_state<T>{rows.shift[i], rows.scale[i], rows.zoom[i], rows.rest[i]},
        totals[i], constants);
    rows.shift[i] = canonical(row.shift);
    rows.scale[i] = row.scale;
    rows.zoom[i] = row.zoom;
    rows.rest[i] = row.rest;
  }

  static constexpr std::size_t padding = cache_line / sizeof(T);
  std::size_t count;
  T* totals;
  row_arrays<T> rows{};
};

/// Returns whether any line may have a zoom.
template <class Pass, real T>
bool update_numbers(const executor& /*on*/, const slab_numbers<T>& numbers,
                    const row_constants<T>& constants) {
  const std::size_t count = numbers.count;
  if constexpr (Pass::goes_by_rows) {
    for (std::size_t i = 0; i < count; ++i) numbers.template update<Pass>(i, constants);
    return true;
  } else {
    for (std::size_t i = count; i < count + numbers.padding; ++i) numbers.totals[i] = T{1};
    if constexpr (Pass::takes_log)
      apply_to_array<log_function>(numbers.totals, count, numbers.totals);
    if (!update_rows<Pass::update, T>(numbers.totals, count, constants, numbers.rows)) return false;
    __builtin_memset(numbers.rows.rest, 0, count * sizeof(T));
    return true;
  }
}

template <class Reduction, real T>
void sum_exponentials(const executor& on, axis_job<T> job) {
  job.terms.exponentials = apply_to_array<exp_function, T>;
  fold_axes<Reduction, plus, T>(on, job);
}

/// As `find_axis_extremes` for the greatest terms, where an empty line gives `none`.
template <class Executor, real T>
void greatest_terms(const Executor& on, const axis_job<T>& job, bits_t<T> none) {
  if (job.reduced.size() == 0) {
    fill_lines(on, job, from_bits<T>(none));
  } else if (job.kept.size() != 0) {
    find_axis_extremes(on, job, goal_for(job, true));
  }
}

/// Leaves each line's result in `shift`.
template <class Reduction, class Executor, class... Passes, real T>
void run_slab_passes(const Executor& on, row_formula<row_term::none, Passes...> /*formula*/,
                     const axis_layout& slab, const slab_numbers<T>& numbers,
                     const row_constants<T>& constants) {
  bool any_zoom = false;
  axis_job<T> job = totals_job<T>(slab, {}, numbers.totals);
  const auto run = [&]<class Pass>(Pass /*pass*/) {
    if (is_zoomed<Pass::term> && !any_zoom) return;
    job.terms = numbers.terms_for(Pass::term);
    if constexpr (std::same_as<typename Pass::op, maximum>) {
      greatest_terms(on, job, identity_bits<maximum, T>());
    } else if constexpr (Pass::term == row_term::exponential) {
      sum_exponentials<Reduction>(on, job);
    } else {
      fold_axes<Reduction, plus, T>(on, job);
    }
    any_zoom = update_numbers<Pass>(on, numbers, constants);
  };
  (run(Passes{}), ...);
}

template <real T>
using slab_passes = void(const executor&, const axis_layout&, const slab_numbers<T>&,
                         const row_constants<T>&);

/// Tasks take slabs that stay in the cache. Where those are too few, each slab has all threads.
template <real T>
[[gnu::noinline]] void share_slabs(const executor& on, const axis_layout& job,
                                   const row_constants<T>& constants, slab_passes<T>* run) {
  const std::size_t length = larger<std::size_t>(job.reduced.size(), 1);
  const std::size_t total = job.kept.size() * length;
  const std::size_t share = on.chunk_size(total, kernel_grain);
  const std::size_t least =
      job.reduced.step(in_x) == 1 ? line_group : smaller(job.kept[0].size, panel_width<T>);
  const std::size_t cached =
      smaller(smaller(share, (std::size_t{1} << 18) / sizeof(T)) / length, 4 * panel_width<T>);
  slab_grid slabs{job, on.is_hostile()         ? divide_up(share, length)
                       : total <= kernel_grain ? 4 * panel_width<T>
                                               : larger(least, cached / line_group * line_group)};
  const bool is_shared = share < total && slabs.size() < 4 * on.concurrency();
  if (is_shared) slabs = {job, 4 * panel_width<T>};
  const auto run_some = [&](const executor& team, std::size_t first, std::size_t count) {
    const scratch<T> memory{on, slab_numbers<T>::size_for(slabs.most_lines())};
    for (std::size_t k = first; k < first + count; ++k) {
      const axis_layout slab = slabs[k];
      const slab_numbers<T> numbers{memory.data(), slab.kept.size()};
      // `shift` and `scale`, which the kernels read before the first pass has set them
      __builtin_memset(numbers.rows.shift, 0, 2 * (numbers.count + numbers.padding) * sizeof(T));
      run(team, slab, numbers, constants);
      write_lines<T>(slab, numbers.rows.shift);
    }
  };
  if (is_shared) {
    in_default_mode([&] { run_some(on, 0, slabs.size()); });
  } else {
    on.for_chunks(
        slabs.size(), divide_up(share, slabs.most_lines() * length),
        [&](std::size_t first, std::size_t count) { run_some(on.alone(), first, count); });
  }
}

template <class Reduction, class Formula, real T>
void summarise_axes(const executor& on, const axis_layout& job, const row_constants<T>& constants) {
  SAMEBITS_UNLESS_PREBUILT(summarise_axes, (Reduction, Formula, T), on, job, constants) {
    share_slabs<T>(on, job, constants,
                   [](const executor& team, const axis_layout& slab, const slab_numbers<T>& numbers,
                      const row_constants<T>& given) {
                     run_slab_passes<Reduction>(team, Formula{}, slab, numbers, given);
                   });
  }
}
SAMEBITS_PREBUILD(
    summarise_axes,
    every<types<fixed_tree>, types<mean_formula, variance_formula, norm_formula, logsumexp_formula>,
          reals>);

/// There are lines.
template <class Reduction, class Formula, real T>
void run_axis_formula(const executor& on, const axis_layout& job,
                      const row_constants<T>& constants) {
  summarise_axes<Reduction, Formula>(on, job, constants);
}

/// The value that `produce(slot)` writes.
template <class T, class Produce>
T computed_value(const executor& /*on*/, const Produce& produce) {
  T value{};
  produce(&value);
  return value;
}

}  // namespace samebits::SAMEBITS_DETAIL
