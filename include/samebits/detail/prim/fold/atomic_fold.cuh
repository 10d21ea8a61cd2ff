// A floating-point sum in arrival order.
#pragma once

#include <cstddef>

#include <cub/block/block_reduce.cuh>

#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The total is a double for floats too, since their atomic addition flushes subnormals.
template <class Terms>
__global__ void __launch_bounds__(block_threads)
    atomic_sum_kernel(Terms terms, std::size_t count, double* total) {
  using shape = tile_shape<Terms>;
  using value = typename Terms::value_type;
  using reducer = cub::BlockReduce<value, block_threads>;
  __shared__ typename reducer::TempStorage shared;

  value mine = identity<plus, value>();
  const std::size_t stride = std::size_t{gridDim.x} * shape::size;
  for (std::size_t first = std::size_t{blockIdx.x} * shape::size; first < count; first += stride) {
    value items[shape::items];
    load_padded<shape>(terms, first, count, identity<plus, value>(), items);
    mine = plus::apply(mine, thread_tree<0, shape::items>(items, shape::items, plus{}));
  }
  const value part = reducer{shared}.Reduce(mine, plus{});
  if (threadIdx.x == 0) atomicAdd(total, convert<double>(part));
}

template <real T>
__global__ void atomic_finish_kernel(const double* total, T init, T* out) {
  if (threadIdx.x == 0) *out = plus{}(init, convert<T>(*total));
}

template <class Terms>
void enqueue_atomic_sum(const cuda_executor& on, const fold_job<Terms, plus>& job,
                        typename Terms::value_type* out) {
  const scratch<double> total{on, 1};
  store_value(on, identity<plus, double>(), total.data());
  on.launch(atomic_sum_kernel<Terms>,
            on.resident_blocks(divide_up(job.count, tile_shape<Terms>::size)), job.terms, job.count,
            total.data());
  on.launch(atomic_finish_kernel<typename Terms::value_type>, 1, total.data(), job.init, out);
}

}  // namespace samebits::SAMEBITS_DETAIL
