// The least or greatest term of each line on cuda_grid, through the kernels for lines.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/axes/extremes.hpp>
#include <samebits/detail/ops/axes/sum.cuh>
#include <samebits/detail/prim/lines/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// A method for prim/lines.
struct ranking_method {
  using state = ranked_place;
  static constexpr bool needs_order = false;

  __device__ SAMEBITS_INLINE static state padding() noexcept {
    return {highest<std::uint64_t>, highest<std::size_t>};
  }
  __device__ SAMEBITS_INLINE static state none() noexcept { return padding(); }

  __device__ SAMEBITS_INLINE static state of_run(const state (&items)[line_run]) noexcept {
    state best = items[0];
#pragma unroll
    for (int i = 1; i < line_run; ++i) {
      if (items[i].key < best.key) best = items[i];
    }
    return best;
  }

  __device__ SAMEBITS_INLINE state operator()(const state& a, const state& b) const noexcept {
    return a.or_better(b);
  }
};

template <number T>
struct ranked_source {
  using value_type = ranked_place;
  axis_source<T> terms;
  ranking<T> order;
};

template <number T>
__device__ SAMEBITS_INLINE void load_run(const ranked_source<T>& source, const line_place& place,
                                         std::size_t first, std::size_t last, ranked_place padding,
                                         ranked_place (&items)[line_run]) {
  T terms[line_run];
  load_run(source.terms, place, first, last, T{}, terms);
#pragma unroll
  for (unsigned i = 0; i < line_run; ++i) {
    items[i] = first + i < last ? ranked_place{source.order.key_of(terms[i]), first + i} : padding;
  }
}

template <number T>
struct extreme_target {
  axis_target to;
  ranking<T> order;
  bool locates;

  __device__ SAMEBITS_INLINE void operator()(std::size_t line, const ranked_place& best) const {
    const std::size_t at = to.place(line);
    if (locates) {
      to.out.set(at, axis_integer{best.place});
    } else {
      to.out.set(at, order.value_of(static_cast<bits_t<T>>(best.key)));
    }
  }
};

template <number T>
void find_axis_extremes(const cuda_executor& on, const axis_job<T>& job, const extreme_goal& goal) {
  const ranking<T> order{static_cast<bits_t<T>>(goal.flip)};
  enqueue_lines<ranking_method>(on, ranked_source<T>{{job}, order}, lines_of(job), no_check{},
                                extreme_target<T>{axis_target::of(job), order, goal.locates});
}

}  // namespace samebits::SAMEBITS_DETAIL
