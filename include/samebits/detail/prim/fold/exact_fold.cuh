// The exact sum of a whole range: blocks add their sums to one wide_sum, in any order.
#pragma once

#include <cstddef>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/fold/block_exact.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/fold/exact_term.hpp>
#include <samebits/detail/prim/fold/warp_exact.cuh>
#include <samebits/detail/prim/fold/wide_sum.hpp>
#include <samebits/detail/prim/terms/device.cuh>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Unpacked products take more registers than values, so a thread has fewer.
template <class Terms>
using exact_shape = tile_shape<Terms, are_products<Terms> ? 16 : 32>;

/// Has a block add its `Count` sums, which are in shared memory, to `total`.
template <int Count, real T>
__device__ SAMEBITS_INLINE void add_to_total(const wide_sum<T>* parts, wide_sum<T>* total) {
  using sum = wide_sum<T>;
  static_assert(sum::limb_count <= block_threads);
  __syncthreads();
  const int k = static_cast<int>(threadIdx.x);
  if (k >= sum::limb_count) return;
  typename sum::limb share = 0;
  unsigned flags = 0;
  for (const sum* part = parts; part != parts + Count; ++part) {
    // One step of carrying keeps each part's share of a limb below 2^33.
    share += k + 1 < sum::limb_count ? part->limbs[k] & sum::digit_mask : part->limbs[k];
    if (k > 0) share += sum::excess(part->limbs[k - 1]);
    flags |= part->flags;
  }
  if (share != 0) atomicAdd(&total->limbs[k], share);
  if (k == 0) atomicOr(&total->flags, flags);
}

/// Tiles are padded with -0, which changes no sum.
template <class Terms>
__global__ void __launch_bounds__(block_threads, are_products<Terms> ? least_blocks : 3)
    exact_kernel(Terms terms, std::size_t count, wide_sum<typename Terms::value_type>* total) {
  using shape = exact_shape<Terms>;
  using value = typename Terms::value_type;
  const std::size_t start = std::size_t{blockIdx.x} * shape::size;
  const std::size_t stride = std::size_t{gridDim.x} * shape::size;
  value x[shape::items];
  if constexpr (are_products<Terms>) {
    __shared__ typename block_exact<value, block_threads>::storage shared;
    block_exact<value, block_threads> block{shared, static_cast<int>(threadIdx.x)};
    for (std::size_t first = start; first < count; first += stride) {
      value y[shape::items];
      load_padded<shape>(terms.x, first, count, identity<plus, value>(), x);
      load_padded<shape>(terms.y, first, count, value{1}, y);
      block.add(exact_parts<value, shape::items, true>{x, y});
    }
    add_to_total<1>(&shared.sum, total);
  } else {
    __shared__ wide_sum<value> sums[warp_count<block_threads>];
    wide_sum<value>& own = sums[threadIdx.x / warp_size];
    for (unsigned k = threadIdx.x % warp_size; k < wide_sum<value>::limb_count; k += warp_size) {
      own.limbs[k] = 0;
    }
    if (threadIdx.x % warp_size == 0) own.deposits = 0;
    __syncwarp();
    warp_exact<value> warp{own};
    for (std::size_t first = start; first < count; first += stride) {
      load_padded<shape>(terms, first, count, identity<plus, value>(), x);
      warp.add(x);
    }
    warp.finish();
    add_to_total<warp_count<block_threads>>(sums, total);
  }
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
void enqueue_wide_sum(const cuda_executor& on, const Terms& terms, std::size_t count,
                      wide_sum<typename Terms::value_type>* total) {
  on.clear(total, 1);
  on.launch(exact_kernel<Terms>, on.resident_blocks(divide_up(count, exact_shape<Terms>::size)),
            terms, count, total);
}

template <class Narrow, class Terms>
void enqueue_exact(const cuda_executor& on, const fold_job<Terms, plus>& job,
                   typename Terms::value_type* out) {
  using value = typename Terms::value_type;
  const scratch<wide_sum<value>> total{on, 1};
  enqueue_wide_sum(on, job.terms, job.count, total.data());
  on.launch(round_kernel<value, std::conditional_t<real16<Narrow>, Narrow, value>>, 1, total.data(),
            job.init, out);
}

template <class Terms>
wide_sum<typename Terms::value_type> sum_exactly(const cuda_executor& on, const Terms& terms,
                                                 std::size_t count) {
  using sum = wide_sum<typename Terms::value_type>;
  return computed_on_device<sum>(on,
                                 [&](sum* total) { enqueue_wide_sum(on, terms, count, total); });
}

}  // namespace samebits::SAMEBITS_DETAIL
