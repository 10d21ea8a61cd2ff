// Runs a row formula on cuda_grid. Where one kernel cannot hold the rows, each pass is a reduction
// and an update, and the rows' numbers wait in scratch memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/ops/statistics/held_rows.cuh>
#include <samebits/detail/ops/statistics/job.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/detail/prim/lines/device.cuh>
#include <samebits/detail/prim/lines/job.hpp>
#include <samebits/detail/prim/lines/lines.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Gives the terms of the rows whose numbers are at `states`. All kinds but the exponential share
/// their kernels, and the zoomed ones read only the rows that have a zoom.
template <real T, bool Exponential>
struct term_maker {
  row_term kind;
  const row_state<T>* states;

  template <class Element>
  __device__ SAMEBITS_INLINE T operator()(const Element& x, std::size_t row = 0) const {
    if constexpr (Exponential) {
      return term_in_row<row_term::exponential>(states[row], convert<T>(x));
    } else {
      if (kind == row_term::square) return term_in_row<row_term::square, T>({}, convert<T>(x));
      const row_state<T> state = states[row];
      if (kind == row_term::squared_deviation) {
        return term_in_row<row_term::squared_deviation>(state, convert<T>(x));
      }
      if (!has_zoom(state)) return T{};
      const T term = term_in_row<row_term::zoomed>(state, convert<T>(x));
      return kind == row_term::zoomed ? term : scalar::squared<T>(term);
    }
  }
};

/// The same for the two sums of entropy.
template <real T>
struct entropy_term_maker {
  row_term kind;
  const row_state<T>* states;

  __device__ SAMEBITS_INLINE T operator()(T x, std::size_t row) const {
    return kind == row_term::likelihood ? term_in_row<row_term::likelihood>(states[row], x)
                                        : term_in_row<row_term::weighted_depth>(states[row], x);
  }
};

template <row_term Term, real T>
std::conditional_t<is_of_entropy<Term>, entropy_term_maker<T>,
                   term_maker<T, Term == row_term::exponential>>
maker_of(const row_state<T>* states) noexcept {
  return {Term, states};
}

template <real T, class Maker>
struct matrix_terms {
  matrix_view<const T> x;
  Maker maker;

  __device__ SAMEBITS_INLINE T operator()(std::size_t row, std::size_t column) const {
    return maker(x(row, column), row);
  }
};

/// Only a formula's first pass needs nothing from the rows' numbers, and it starts them.
template <class Pass, real T>
struct state_updater {
  const T* totals;
  row_state<T>* states;
  row_constants<T> constants;

  __device__ void operator()(std::size_t row) const {
    constexpr bool is_first = Pass::term == row_term::element || Pass::term == row_term::square;
    states[row] =
        after_pass<Pass>(is_first ? initial_state<T>() : states[row], totals[row], constants);
  }
};

template <real T, class Out>
struct shift_writer {
  const row_state<T>* states;
  Out out;

  __device__ void operator()(std::size_t row) const {
    assign(out, row, std::iter_value_t<Out>(canonical(states[row].shift)));
  }
};

/// `fold(pass, states, totals)` enqueues a pass's reductions, and `use(states)` what follows them.
template <class... Passes, real T, class Fold, class Use>
void enqueue_passes(const cuda_executor& on, std::size_t rows, const row_constants<T>& constants,
                    const Fold& fold, const Use& use) {
  constexpr std::size_t numbers = sizeof(row_state<T>) / sizeof(T);
  const scratch<T> memory{on, (numbers + 1) * rows};
  auto* const states = reinterpret_cast<row_state<T>*>(memory.data());
  T* const totals = memory.data() + numbers * rows;
  ((fold(Passes{}, states, totals),
    run_indices(on, 0, rows, 1, state_updater<Passes, T>{totals, states, constants})),
   ...);
  use(states);
}

template <class Reduction, class... Passes, class Iterator, real T, class Out>
void statistic_into(const cuda_executor& on, row_formula<row_term::none, Passes...> /*formula*/,
                    const range_view<Iterator>& x, const row_constants<T>& constants,
                    const range_view<Out>& out) {
  enqueue_passes<Passes...>(
      on, 1, constants,
      [&]<class Pass>(Pass /*pass*/, const row_state<T>* state, T* total) {
        const auto enqueue = [&](const auto& terms) {
          enqueue_fold<policy_for<Reduction, Pass>>(on, pass_job<Pass>(terms, x.size()), total);
        };
        if constexpr (Pass::term == row_term::element) {
          enqueue(terms_of<T>(x));
        } else {
          enqueue(terms_of<T>(x, maker_of<Pass::term>(state)));
        }
      },
      [&](const row_state<T>* state) {
        run_indices(on, 0, 1, 1, shift_writer<T, Out>{state, out.begin()});
      });
}

template <class Reduction, class Formula, class Iterator, real T>
T statistic(const cuda_executor& on, Formula formula, const range_view<Iterator>& x,
            const row_constants<T>& constants) {
  return computed_on_device<T>(on, [&](T* slot) {
    statistic_into<Reduction>(on, formula, x, constants, range_view{slot, 1});
  });
}

/// A tile has 2^log_width threads along a line of memory, which each take this many of its places.
inline constexpr unsigned output_run = 4;

template <row_term Output, real T>
__global__ void __launch_bounds__(block_threads)
    row_output_kernel(row_job<T> job, const row_state<T>* states, bool across, int log_width,
                      std::size_t tiles_along, std::size_t tiles) {
  const std::size_t lines = across ? job.x.columns() : job.x.rows();
  const std::size_t length = across ? job.x.rows() : job.x.columns();
  const unsigned width = 1U << log_width;
  for (std::size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const std::size_t line = (tile / tiles_along * block_threads + threadIdx.x) >> log_width;
    const std::size_t first = tile % tiles_along * output_run * width + threadIdx.x % width;
    if (line >= lines) continue;
    T items[output_run];  // a store may change the input, so all loads go first
#pragma unroll
    for (unsigned k = 0; k < output_run; ++k) {
      const std::size_t i = first + k * width;
      if (i < length) items[k] = across ? job.x(i, line) : job.x(line, i);
    }
#pragma unroll
    for (unsigned k = 0; k < output_run; ++k) {
      const std::size_t i = first + k * width;
      if (i >= length) break;
      const std::size_t row = across ? i : line;
      const std::size_t column = across ? line : i;
      row_state<T> state = states[row];
      if constexpr (Output == row_term::entropy_slope) state.zoom = job.factors[row];
      if (is_weighted<Output> && column == 0) {
        save_statistics(state, row, job.means, job.inverse_deviations);
      }
      if constexpr (Output == row_term::share) {
        items[k] = term_in_row<row_term::exponential>(state, items[k]);
      }
      constexpr row_term last = is_weighted<Output> ? row_term::zoomed_standardized : Output;
      job.out(row, column) = output_of<Output>(job, column, term_in_row<last>(state, items[k]));
    }
  }
}

template <row_term Output, real T>
void enqueue_row_output(const cuda_executor& on, const row_job<T>& job,
                        const row_state<T>* states) {
  if constexpr (Output == row_term::none) {
    run_indices(on, 0, job.x.rows(), 1, shift_writer<T, T*>{states, job.out.data()});
  } else {
    const bool across = rows_of(job.out).suit_crossing();
    const matrix_view<T> lines = across ? job.out.transposed() : job.out;
    const std::size_t width = smaller<std::size_t>(
        block_threads, ceil_power_of_two(larger(divide_up(lines.columns(), output_run),
                                                smaller<std::size_t>(lines.columns(), 8))));
    const std::size_t tiles_along = divide_up(lines.columns(), output_run * width);
    const std::size_t tiles = tiles_along * divide_up(lines.rows(), block_threads / width);
    on.launch(row_output_kernel<Output, T>, blocks_for(tiles, 1), job, states, across,
              floor_log2(width), tiles_along, tiles);
  }
}

template <class Reduction, row_term Output, class... Passes, real T>
void run_rows(const cuda_executor& on, row_formula<Output, Passes...> /*formula*/,
              const row_job<T>& job) {
  const std::size_t rows = job.x.rows();
  if constexpr (std::same_as<Reduction, fixed_tree>) {
    const held_shape shape = held_shape::of(job);
    if (shape.suits(job)) {
      launch_each(on, held_rows_kernel<T, Output, Passes...>,
                  divide_up(rows, std::size_t{1} << shape.log_rows), job, shape);
      return;
    }
  }
  enqueue_passes<Passes...>(
      on, rows, job.constants,
      [&]<class Pass>(Pass /*pass*/, const row_state<T>* states, T* totals) {
        const auto enqueue = [&](const auto& terms) {
          run_line_folds<policy_for<Reduction, Pass>, typename Pass::op>(on, terms, rows_of(job.x),
                                                                         range_view{totals, rows});
        };
        if constexpr (Pass::term == row_term::element) {
          enqueue(stored_terms<T>{job.x.data()});
        } else {
          const auto maker = maker_of<Pass::term>(states);
          enqueue(formula_terms<T, matrix_terms<T, decltype(maker_of<Pass::term>(states))>>{
              {job.x, maker}});
        }
      },
      [&](const row_state<T>* states) { enqueue_row_output<Output>(on, job, states); });
}

}  // namespace samebits::SAMEBITS_DETAIL
