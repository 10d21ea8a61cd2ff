// The exact sum of a whole range: blocks add their sums to one wide_sum, in any order.
#pragma once

#include <cstddef>

#include <samebits/algorithm/terms.hpp>
#include <samebits/core/number.hpp>
#include <samebits/cuda/backend.cuh>
#include <samebits/cuda/block_exact.cuh>
#include <samebits/cuda/terms.cuh>
#include <samebits/reduction/exact_term.hpp>
#include <samebits/reduction/wide_sum.hpp>

namespace samebits::detail {

/// Reads the tile as `load_tile` does, but leaves products unrounded.
template <bool Plain, class Terms, class Parts>
__device__ SAMEBITS_INLINE void load_parts(const Terms& terms, std::size_t first, int valid,
                                           Parts& parts) {
  using shape = tile_shape<Terms>;
  typename shape::value x[shape::items];
  if constexpr (are_products<Terms>) {
    typename shape::value y[shape::items];
    load_tile<Plain, shape>(terms.x, first, valid, x);
    load_tile<Plain, shape>(terms.y, first, valid, y);
#pragma unroll
    for (int i = 0; i < shape::items; ++i)
      parts.set(i, term_of(x[i], y[i]), Plain || shape::place(i) < valid);
  } else {
    load_tile<Plain, shape>(terms, first, valid, x);
#pragma unroll
    for (int i = 0; i < shape::items; ++i)
      parts.set(i, term_of(x[i]), Plain || shape::place(i) < valid);
  }
}

template <class Terms>
__global__ void __launch_bounds__(block_threads)
    exact_kernel(Terms terms, std::size_t count, wide_sum<typename Terms::value_type>* total) {
  using shape = tile_shape<Terms>;
  using value = typename Terms::value_type;
  using sum = wide_sum<value>;
  static_assert(sum::limb_count <= block_threads);
  __shared__ typename block_exact<value, block_threads>::storage shared;

  const int thread = static_cast<int>(threadIdx.x);
  block_exact<value, block_threads> block{shared, thread};
  const std::size_t stride = std::size_t{gridDim.x} * shape::size;
  for (std::size_t first = std::size_t{blockIdx.x} * shape::size; first < count; first += stride) {
    exact_parts<value, shape::items, are_products<Terms>> parts;
    const int valid = shape::valid(first, count);
    if (is_plain_tile(terms, valid)) {
      load_parts<true>(terms, first, valid, parts);
    } else {
      load_parts<false>(terms, first, valid, parts);
    }
    block.add(parts);
  }
  __syncthreads();

  // One step of carrying keeps each block's share of a limb below 2^33.
  if (thread >= sum::limb_count) return;
  typename sum::limb share = shared.sum.limbs[thread];
  if (thread + 1 < sum::limb_count) share &= sum::digit_mask;
  if (thread > 0) share += sum::excess(shared.sum.limbs[thread - 1]);
  if (share != 0) atomicAdd(&total->limbs[thread], share);
  if (thread == 0) atomicOr(&total->flags, shared.sum.flags);
}

template <real T>
__global__ void __launch_bounds__(block_threads)
    round_kernel(const wide_sum<T>* total, T init, T* out) {
  __shared__ wide_sum<T> sum;  // rounding walks the limbs one by one, and should find them near
  if (threadIdx.x < wide_sum<T>::limb_count) sum.limbs[threadIdx.x] = total->limbs[threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  sum.flags = total->flags;
  sum.deposits = 0;
  sum.add(init);
  *out = sum.round_and_discard();
}

/// Enqueues the sum of `count` > 0 terms.
template <class Terms>
void enqueue_wide_sum(const cuda_backend& on, const Terms& terms, std::size_t count,
                      wide_sum<typename Terms::value_type>* total) {
  on.clear(total, 1);
  on.launch(exact_kernel<Terms>, on.resident_blocks(divide_up(count, tile_shape<Terms>::size)),
            terms, count, total);
}

template <class Terms>
void enqueue_exact(const cuda_backend& on, const fold_job<Terms, plus>& job,
                   typename Terms::value_type* out) {
  using value = typename Terms::value_type;
  const device_scratch<wide_sum<value>> total{on, 1};
  enqueue_wide_sum(on, job.terms, job.count, total.data());
  on.launch(round_kernel<value>, 1, total.data(), job.init, out);
}

template <class Terms>
wide_sum<typename Terms::value_type> sum_exactly(const cuda_backend& on, const Terms& terms,
                                                 std::size_t count) {
  using sum = wide_sum<typename Terms::value_type>;
  return computed_on_device<sum>(on,
                                 [&](sum* total) { enqueue_wide_sum(on, terms, count, total); });
}

}  // namespace samebits::detail
