// The least or greatest element on cuda_grid: each block finds its best, and one block the best of
// those. Keys are integers, so CUB's order does not matter.
#pragma once

#include <cstddef>
#include <iterator>

#include <cub/block/block_reduce.cuh>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/extremes/host.hpp>
#include <samebits/detail/ops/extremes/kernel.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/terms/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Valid in thread 0.
template <number T>
__device__ SAMEBITS_INLINE ranked_element<T> best_of_block(ranked_element<T> mine) {
  using reducer = cub::BlockReduce<ranked_element<T>, block_threads>;
  __shared__ typename reducer::TempStorage shared;
  return reducer{shared}.Reduce(mine, better_element{});
}

template <class Terms, class T = typename Terms::value_type>
__global__ void __launch_bounds__(block_threads)
    extreme_kernel(extreme_job<Terms> job, ranked_element<T>* bests) {
  using shape = tile_shape<Terms, 16>;
  constexpr bits_t<T> worst = highest<bits_t<T>>;
  // The padding repeats the first element, whose lower index wins the tie.
  const T padding = device_term(job.terms, 0);
  ranked_element<T> mine{job.order.key_of(padding), 0};
  const std::size_t stride = std::size_t{gridDim.x} * shape::size;
  for (std::size_t first = std::size_t{blockIdx.x} * shape::size; first < job.count;
       first += stride) {
    T items[shape::items];
    load_padded<shape>(job.terms, first, job.count, padding, items);
    bits_t<T> least = worst;
    int where = 0;
#pragma unroll
    for (int item = 0; item < shape::items; ++item) {
      const bits_t<T> key = job.order.key_of(items[item]);
      where = key < least ? item : where;
      least = smaller(least, key);
    }
    if (least < mine.key) mine = {least, first + static_cast<unsigned>(shape::place(where))};
  }
  mine = best_of_block(mine);
  if (threadIdx.x == 0) bests[blockIdx.x] = mine;
}

template <number T, class Deliver>
__global__ void __launch_bounds__(block_threads)
    best_of_blocks_kernel(const ranked_element<T>* bests, std::size_t count, Deliver deliver) {
  ranked_element<T> mine;
  for (std::size_t i = threadIdx.x; i < count; i += block_threads) {
    mine = better_element{}(mine, bests[i]);
  }
  mine = best_of_block(mine);
  if (threadIdx.x == 0) deliver(mine);
}

template <number T>
struct keep_best {
  ranked_element<T>* slot;

  __device__ void operator()(ranked_element<T> best) const { *slot = best; }
};

template <bool Locate, number T, class Out>
struct write_extreme {
  ranking<T> order;
  Out out;

  __device__ void operator()(ranked_element<T> best) const {
    assign(out, 0, result_of<std::iter_value_t<Out>, Locate>(best, order));
  }
};

template <class Terms, class Deliver, class T = typename Terms::value_type>
void enqueue_extreme(const cuda_executor& on, const extreme_job<Terms>& job, Deliver deliver) {
  const std::size_t blocks = on.resident_blocks(divide_up(job.count, tile_shape<Terms, 16>::size));
  const scratch<ranked_element<T>> bests{on, blocks};
  on.launch(extreme_kernel<Terms>, blocks, job, bests.data());
  on.launch(best_of_blocks_kernel<T, Deliver>, 1, bests.data(), blocks, deliver);
}

template <bool Locate, class Terms, class T = typename Terms::value_type>
ranked_element<T> find_extreme(const cuda_executor& on, const extreme_job<Terms>& job) {
  return computed_on_device<ranked_element<T>>(
      on, [&](ranked_element<T>* slot) { enqueue_extreme(on, job, keep_best<T>{slot}); });
}

template <bool Locate, class Terms, class Out>
void extreme_into(const cuda_executor& on, const extreme_job<Terms>& job,
                  const range_view<Out>& out) {
  enqueue_extreme(on, job,
                  write_extreme<Locate, typename Terms::value_type, Out>{job.order, out.begin()});
}

}  // namespace samebits::SAMEBITS_DETAIL
