// Sums and products over axes on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/lines/host.hpp>
#include <samebits/reduction/policies.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/axes/trees.hpp>
#include <samebits/detail/ops/axes/turned.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

#if !defined(SAMEBITS_ONLY_CALLS)

template <pinned_operator Op, number T>
void fold_trees(const executor& on, const axis_job<T>& job) {
  fold_panels<panel_trees<Op, T>>(on, job, Op{});
}

#endif

template <class Op, class T>
void trees_over_axes(const executor& on, const axis_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(trees_over_axes, (Op, T), on, job) {
#if !defined(SAMEBITS_ONLY_CALLS)
    if constexpr (real<T> && std::same_as<Op, plus>) {
      fold_in_stages(on, job, fold_trees<Op, T>);
    } else {
      fold_trees<Op>(on, job);
    }
#endif
  }
}
SAMEBITS_PREBUILD(trees_over_axes, every<types<plus, multiplies>, axis_values>);

/// Which terms to copy, and where.
template <real T>
struct term_request {
  std::size_t line;
  std::size_t lines;
  std::size_t first;
  std::size_t count;
  bool across;  ///< or else there is one line
  T* out;
};

template <class T>
void copy_axis_terms(const axis_job<T>& job, const term_request<T>& wanted) {
  SAMEBITS_UNLESS_PREBUILT(copy_axis_terms, (T), job, wanted) {
#if !defined(SAMEBITS_ONLY_CALLS)
    constexpr std::size_t size = 1024;
    constexpr std::size_t most_lines = size / column_step;
    alignas(cache_line) T room[3 * size];
    term_reader<T> reader{job, size, room};
    for (std::size_t done = 0; done < wanted.lines;) {
      const auto run = job.kept.lines(wanted.line + done, smaller(wanted.lines - done, most_lines));
      const std::size_t width = run.length();
      reader.move_to(
          {{{run.start(0), run.start(1), run.start(2), run.start(3)}}, job.kept[0].strides, width});
      for (std::size_t i = 0; i < wanted.count; i += size / width) {
        const std::size_t count = smaller(size / width, wanted.count - i);
        const tile_view<T> tile = reader.read(wanted.first + i, count, wanted.across);
        read_runs<T>(tile.data, {wanted.across ? count : 1, tile.pitch, wanted.lines},
                     wanted.across ? width : count, 4096, wanted.out + i * wanted.lines + done);
      }
      done += width;
    }
#endif
  }
}
SAMEBITS_PREBUILD(copy_axis_terms, every<reals>);

/// A job as a formula for prim/lines, which has the other reductions.
template <real T>
struct axis_formula {
  const axis_job<T>* job;

  void fill_along(std::size_t line, std::size_t first, std::size_t count, T* out) const {
    copy_axis_terms<T>(*job, {line, 1, first, count, false, out});
  }

  T operator()(std::size_t line, std::size_t i) const {
    T term{};
    fill_along(line, i, 1, &term);
    return term;
  }
};

template <real T>
void copy_across(const formula_terms<T, axis_formula<T>>& terms, const even_lines& /*lines*/,
                 std::size_t line, std::size_t width, std::size_t first, std::size_t count,
                 T* out) {
  copy_axis_terms<T>(*terms.formula.job, {line, width, first, count, true, out});
}

/// The strides only say which way memory runs, unless each walk has one axis.
inline even_lines lines_of(const axis_layout& job) noexcept {
  return {job.kept.size(), job.reduced.size(), job.kept.step(in_x), job.reduced.step(in_x)};
}

template <number T>
struct line_filler {
  axis_layout job;
  T value;

  SAMEBITS_HOST_DEVICE void operator()(std::size_t line) const {
    job.out.set(job.out_of(job.kept.at(line)), value);
  }
};

/// Gives every line one result, on either executor.
template <class Executor, number T>
void fill_lines(const Executor& on, const axis_layout& job, T value) {
  run_indices(on, 0, job.kept.size(), kernel_grain, line_filler<T>{job, value});
}

/// The result of a line without elements.
template <pinned_operator Op, number T>
T empty_fold() noexcept {
  return __builtin_bit_cast(T, opaque_bits(std::same_as<Op, plus> ? 0 : identity_bits<Op, T>()));
}

/// Stores `results`, which are in the order of the lines, and whose NaN is canonical.
template <class T>
void write_lines(const axis_layout& job, const T* results) {
  SAMEBITS_UNLESS_PREBUILT(write_lines, (T), job, results) {
#if !defined(SAMEBITS_ONLY_CALLS)
    for (auto run = job.kept.lines(0, job.kept.size()); run.length() != 0;) {
      const tile_side runs{run.stacked_lines(), job.kept[1].strides.of[in_out], run.length()};
      write_rows(results, runs, {run.length(), job.kept.step(in_out), 1}, job.out,
                 run.start(in_out));
      results += runs.size * runs.in_tile;
      run.next(runs.size);
    }
#endif
  }
}
SAMEBITS_PREBUILD(write_lines, every<reals>);

/// Writes each line's reduction. Any but the tree rounds straight to `Stored`, the type of `out`.
template <class Reduction = fixed_tree, pinned_operator Op = plus, class Stored = void, number T>
void fold_axes(const executor& on, const axis_job<T>& job) {
  if (job.kept.size() == 0 || job.reduced.size() == 0) {
    fill_lines(on, job, empty_fold<Op, T>());
  } else if constexpr (std::same_as<Reduction, fixed_tree>) {
    trees_over_axes<Op>(on, job);
  } else {
    const even_lines lines = lines_of(job);
    const scratch<Stored> totals{on, lines.count};
    const bool is_matrix = job.kept.rank() == 1 && job.reduced.rank() == 1 &&
                           job.terms.are_elements() && job.x.template holds<T>();
    if (std::same_as<Stored, T> && is_matrix) {
      if constexpr (std::same_as<Stored, T>) {
        fold_lines<Reduction, Op>(on, stored_terms<T>{static_cast<const T*>(job.x.data)}, lines,
                                  totals.data());
      }
    } else {
      fold_lines<Reduction, Op>(on, formula_terms<T, axis_formula<T>>{{&job}}, lines,
                                totals.data());
    }
    for (std::size_t i = 0; i < lines.count; ++i) {
      __builtin_memcpy(job.out.address(job.out_of(job.kept.at(i))), &totals[i], sizeof(Stored));
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
