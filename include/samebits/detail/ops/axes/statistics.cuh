// The statistics over axes on cuda_grid. Each pass is a reduction and an update.
#pragma once

#include <cstddef>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/axes/extremes.cuh>
#include <samebits/detail/ops/axes/slabs.hpp>
#include <samebits/detail/ops/axes/statistics.hpp>
#include <samebits/detail/ops/axes/sum.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Pass, real T>
struct number_updater {
  slab_numbers<T> numbers;
  row_constants<T> constants;

  __device__ void operator()(std::size_t line) const {
    numbers.template update<Pass>(line, constants);
  }
};

template <class Pass, real T>
bool update_numbers(const cuda_executor& on, const slab_numbers<T>& numbers,
                    const row_constants<T>& constants) {
  run_indices(on, 0, numbers.count, 1, number_updater<Pass, T>{numbers, constants});
  return true;
}

template <class Reduction, real T>
void sum_exponentials(const cuda_executor& on, const axis_job<T>& job) {
  fold_axes<Reduction, plus, T, true>(on, job);
}

template <class Reduction, class Formula, real T>
void run_axis_formula(const cuda_executor& on, const axis_layout& job,
                      const row_constants<T>& constants) {
  const slab_grid slabs = wide_slabs(job);
  const scratch<T> memory{on, slab_numbers<T>::size_for(slabs.most_lines())};
  for (std::size_t k = 0; k < slabs.size(); ++k) {
    const axis_layout slab = slabs[k];
    const slab_numbers<T> numbers{memory.data(), slab.kept.size()};
    run_slab_passes<Reduction>(on, Formula{}, slab, numbers, constants);
    run_indices(on, 0, numbers.count, 1, total_mover<T>{axis_target::of(slab), numbers.rows.shift});
  }
}

template <class T, class Produce>
T computed_value(const cuda_executor& on, const Produce& produce) {
  return computed_on_device<T>(on, produce);
}

}  // namespace samebits::SAMEBITS_DETAIL
