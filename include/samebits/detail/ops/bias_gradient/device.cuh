// Column sums in the order of arrival, on cuda_grid.
#pragma once

#include <cstddef>

#include <samebits/core/matrix_view.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/scatter_add/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Each thread sums `run` rows of one column, and adds that to `out` when it gets there.
template <real T>
__global__ void __launch_bounds__(block_threads)
    arrival_kernel(const matrix_view<const T> x, std::size_t run, T* out) {
  const std::size_t count = divide_up(x.rows(), run) * x.columns();
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    const std::size_t column = i % x.columns();
    const std::size_t first = i / x.columns() * run;
    T part = x(first, column);
    for (std::size_t row = first + 1; row < smaller(first + run, x.rows()); ++row) {
      part = pinned::add(part, x(row, column));
    }
    add_atomically(out + column, part);
  }
}

template <real T>
void sum_on_arrival(const cuda_executor& on, const matrix_view<const T>& x, T* out) {
  // Longer runs keep the threads that contend for one column few.
  const std::size_t run = larger<std::size_t>(32, divide_up(x.rows(), 32));
  on.clear(out, x.columns());
  on.launch(arrival_kernel<T>, blocks_for(divide_up(x.rows(), run) * x.columns()), x, run, out);
}

}  // namespace samebits::SAMEBITS_DETAIL
