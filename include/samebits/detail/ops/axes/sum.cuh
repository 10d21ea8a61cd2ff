// Sums and products over axes on cuda_grid, through the kernels for lines.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/ops/axes/sum.hpp>
#include <samebits/detail/ops/axes/turned.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/lines/device.cuh>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The terms of a job. Only the kernels that need the exponential have its code.
template <number T, bool Exponential = false>
struct axis_source {
  using value_type = T;
  axis_job<T> job;
};

/// Reads `valid` elements from `first` on of the line at `start`, and repeats the first for the
/// rest.
template <number T>
__device__ SAMEBITS_INLINE void load_elements(const axis_array& x, const element_walk& reduced,
                                              std::size_t start, std::size_t first, int valid,
                                              T (&items)[line_run]) {
  const std::size_t step = reduced.step(in_x);
  std::size_t left = reduced.rank() == 1 ? line_run : reduced[0].size - first % reduced[0].size;
  const bool is_one_run = left >= line_run && valid == line_run;
  std::size_t places[line_run]{};
#pragma unroll 1
  for (int k = 0; k < valid; left = reduced[0].size) {
    const element_walk::offsets at = reduced.at(first + to_uint64(k));
    std::size_t place = start + at.of[in_x] - to_uint64(k) * step;
#pragma unroll
    for (int i = 0; i < line_run; ++i, place += step) {
      if (i >= k) places[i] = i < valid ? place : places[0];
    }
    k += static_cast<int>(smaller<std::size_t>(left, line_run));
  }
  if (x.holds<T>()) {
    const T* const from = static_cast<const T*>(x.data);
    if (is_one_run && step == 1 && suits_words<T, line_run>(from + places[0])) {
      load_words(from + places[0], items);
    } else {
#pragma unroll
      for (int i = 0; i < line_run; ++i) items[i] = from[places[i]];
    }
  } else {
#pragma unroll
    for (int i = 0; i < line_run; ++i) items[i] = x.get<T>(places[i]);
  }
}

template <number T, bool Exponential>
__device__ SAMEBITS_INLINE void load_run(const axis_source<T, Exponential>& source,
                                         const line_place& place, std::size_t first,
                                         std::size_t last, T padding, T (&items)[line_run]) {
  const axis_job<T>& job = source.job;
  const axis_terms<T>& terms = job.terms;
  int valid = first < last ? static_cast<int>(smaller<std::size_t>(last - first, line_run)) : 0;
  const line_walk::offsets line = job.kept.at(place.line);
  if constexpr (real<T>) {
    const auto number = [&](const T* numbers, bits_t<T> neutral) {
      return valid == 0 || numbers == nullptr ? from_bits<T>(neutral)
                                              : numbers[line.of[in_numbers]];
    };
    const T zoom = number(terms.zoom, float_format<T>::one);
    if (to_bits(zoom) == 0) valid = 0;
    if (valid != 0) {
      load_elements(job.x, job.reduced, line.of[in_x], first, valid, items);
      if (terms.has_numbers()) {
        const T shift = number(terms.shift, 0);
#pragma unroll
        for (T& u : items) u = pinned::subtract(pinned::multiply(u, zoom), shift);
      }
#pragma unroll
      for (T& u : items) {
        if constexpr (Exponential) {
          u = samebits::exp(u);
        } else if (terms.form == axis_form::square) {
          u = pinned::multiply(u, u);
        } else if (terms.form == axis_form::absolute) {
          u = from_bits<T>(magnitude_bits(u));
        }
      }
    }
  } else if (valid != 0) {
    load_elements(job.x, job.reduced, line.of[in_x], first, valid, items);
    if (terms.form == axis_form::upper_half) {
#pragma unroll
      for (T& item : items) item = job.x.upper_half(&item);
    }
  }
#pragma unroll
  for (int i = 0; i < line_run; ++i) items[i] = i < valid ? items[i] : padding;
}

/// Stores a line's result where its job says.
struct axis_target {
  line_walk kept;
  axis_array out;
  bool follows_numbers;

  static axis_target of(const axis_layout& job) noexcept {
    return {job.kept, job.out, job.out_follows_numbers};
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE std::size_t place(std::size_t line) const {
    const line_walk::offsets at = kept.at(line);
    return follows_numbers ? at.of[in_numbers] : at.of[in_out];
  }

  template <number T>
  __device__ SAMEBITS_INLINE void operator()(std::size_t line, T total) const {
    out.set(place(line), total);
  }
};

template <class Stored>
struct total_mover {
  axis_target target;
  const Stored* totals;

  __device__ void operator()(std::size_t line) const {
    if constexpr (real16<Stored>) {
      static_cast<Stored*>(target.out.data)[target.place(line)] = totals[line];
    } else {
      target(line, totals[line]);
    }
  }
};

template <pinned_operator Op, number T, bool Exponential>
void enqueue_trees(const cuda_executor& on, const axis_job<T>& job) {
  enqueue_lines<tree_method<T, Op>>(on, axis_source<T, Exponential>{job}, lines_of(job), no_check{},
                                    axis_target::of(job));
}

template <class Reduction = fixed_tree, pinned_operator Op = plus, class Stored = void,
          bool Exponential = false, number T>
void fold_axes(const cuda_executor& on, const axis_job<T>& job) {
  const std::size_t lines = job.kept.size();
  if (lines == 0 || job.reduced.size() == 0) {
    fill_lines(on, job, empty_fold<Op, T>());
  } else if constexpr (!std::same_as<Reduction, fixed_tree>) {
    const scratch<Stored> totals{on, lines};
    enqueue_line_folds<Reduction, Op, Stored>(on, axis_source<T, Exponential>{job}, lines_of(job),
                                              no_check{}, totals.data());
    run_indices(on, 0, lines, 1, total_mover<Stored>{axis_target::of(job), totals.data()});
  } else if constexpr (real<T> && std::same_as<Op, plus> && !Exponential) {
    fold_in_stages(on, job, enqueue_trees<Op, T, false>);
  } else {
    enqueue_trees<Op, T, Exponential>(on, job);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
