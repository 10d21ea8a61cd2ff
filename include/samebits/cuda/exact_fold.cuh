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

/// Unpacked terms take more registers than values, so a thread has fewer.
template <class Terms>
using exact_shape = tile_shape<Terms, 16>;

/// This thread's share of the tile from `first` on. The padding is -0, which changes no sum.
template <class Terms, class Shape = exact_shape<Terms>, class T = typename Terms::value_type>
__device__ SAMEBITS_INLINE exact_parts<T, Shape::items, are_products<Terms>> load_parts(
    const Terms& terms, std::size_t first, std::size_t count) {
  T x[Shape::items];
  if constexpr (are_products<Terms>) {
    T y[Shape::items];
    load_padded<Shape>(terms.x, first, count, identity<plus, T>(), x);
    load_padded<Shape>(terms.y, first, count, T{1}, y);
    return exact_parts<T, Shape::items, true>{x, y};
  } else {
    load_padded<Shape>(terms, first, count, identity<plus, T>(), x);
    return exact_parts<T, Shape::items, false>{x};
  }
}

template <class Terms>
__global__ void __launch_bounds__(block_threads)
    exact_kernel(Terms terms, std::size_t count, wide_sum<typename Terms::value_type>* total) {
  using shape = exact_shape<Terms>;
  using value = typename Terms::value_type;
  using sum = wide_sum<value>;
  static_assert(sum::limb_count <= block_threads);
  __shared__ typename block_exact<value, block_threads>::storage shared;

  const int thread = static_cast<int>(threadIdx.x);
  block_exact<value, block_threads> block{shared, thread};
  const std::size_t stride = std::size_t{gridDim.x} * shape::size;
  for (std::size_t first = std::size_t{blockIdx.x} * shape::size; first < count; first += stride) {
    block.add(load_parts(terms, first, count));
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

/// Rounds to `Rounded`, which is `T` or has 16 bits.
template <real T, stored_real Rounded>
__global__ void __launch_bounds__(block_threads)
    round_kernel(const wide_sum<T>* total, T init, T* out) {
  __shared__ wide_sum<T> sum;  // rounding walks the limbs one by one, and should find them near
  if (threadIdx.x < wide_sum<T>::limb_count) sum.limbs[threadIdx.x] = total->limbs[threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  sum.flags = total->flags;
  sum.deposits = 0;
  sum.add(init);
  *out = convert<T>(sum.template round_and_discard<Rounded>());
}

/// Enqueues the sum of `count` > 0 terms.
template <class Terms>
void enqueue_wide_sum(const cuda_backend& on, const Terms& terms, std::size_t count,
                      wide_sum<typename Terms::value_type>* total) {
  on.clear(total, 1);
  on.launch(exact_kernel<Terms>, on.resident_blocks(divide_up(count, exact_shape<Terms>::size)),
            terms, count, total);
}

template <class Narrow, class Terms>
void enqueue_exact(const cuda_backend& on, const fold_job<Terms, plus>& job,
                   typename Terms::value_type* out) {
  using value = typename Terms::value_type;
  const device_scratch<wide_sum<value>> total{on, 1};
  enqueue_wide_sum(on, job.terms, job.count, total.data());
  on.launch(round_kernel<value, std::conditional_t<real16<Narrow>, Narrow, value>>, 1, total.data(),
            job.init, out);
}

template <class Terms>
wide_sum<typename Terms::value_type> sum_exactly(const cuda_backend& on, const Terms& terms,
                                                 std::size_t count) {
  using sum = wide_sum<typename Terms::value_type>;
  return computed_on_device<sum>(on,
                                 [&](sum* total) { enqueue_wide_sum(on, terms, count, total); });
}

}  // namespace samebits::detail
