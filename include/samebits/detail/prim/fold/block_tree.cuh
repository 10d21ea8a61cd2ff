// The tree across a thread, a warp and a block. CUB moves the values; the order is spelled out.
//
// Each level joins neighbours, and passes a last value without a neighbour on unchanged. That is
// the tree for any count, and needs no identity element.
#pragma once

#include <cub/util_ptx.cuh>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/values.cuh>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr int warp_size = 32;

template <int Threads>
inline constexpr int warp_count = (Threads + warp_size - 1) / warp_size;

/// The tree of the first `valid` of `Count` items from `First` on, or else the first of those.
template <int First, int Count, class T, int Size, class Op>
__device__ SAMEBITS_INLINE T thread_tree(const T (&items)[Size], [[maybe_unused]] int valid,
                                         [[maybe_unused]] const Op& op) {
  if constexpr (Count == 1) {
    return items[First];
  } else {
    constexpr int half = static_cast<int>(floor_power_of_two(Count - 1));
    const T left = thread_tree<First, half>(items, valid, op);
    if (valid <= half) return left;
    return device_combine(op, left,
                          thread_tree<First + half, Count - half>(items, valid - half, op));
  }
}

/// Gives lane 0 the tree of the first `valid` lanes, of which there are at most `Most`. The warp
/// has `lanes` threads.
template <int Most, class T, class Op>
__device__ SAMEBITS_INLINE T warp_tree(T value, int lane, int valid, int lanes, const Op& op) {
  const unsigned members = ~0U >> (warp_size - lanes);
  const bool is_full = valid == static_cast<int>(ceil_power_of_two(Most));
#pragma unroll
  for (int step = 1; step < Most; step *= 2) {
    const T right = cub::ShuffleDown<warp_size>(value, step, lanes - 1, members);
    // A user's operator sees nothing but the tree's own nodes. Ours may as well run in all lanes.
    if (pinned_operator<Op> ? is_full || lane + step < valid
                            : lane + step < valid && lane % (2 * step) == 0) {
      value = device_combine(op, value, right);
    }
  }
  return value;
}

/// Gives thread 0 the tree of the first `valid` threads' values. All threads call it. `slots` is
/// shared memory for a value from each warp, which is free again after the next barrier.
template <int Threads, class T, class Op>
__device__ SAMEBITS_INLINE T block_tree(T value, int thread, int valid, T* slots, const Op& op) {
  constexpr int warps = warp_count<Threads>;
  const int warp = thread / warp_size;
  const int lane = thread % warp_size;
  const int lanes = Threads % warp_size != 0 && warp == warps - 1 ? Threads % warp_size : warp_size;
  const int valid_lanes = valid == Threads ? lanes : smaller(valid - warp * warp_size, lanes);
  value = warp_tree<smaller(Threads, warp_size)>(value, lane, valid_lanes, lanes, op);
  if constexpr (warps > 1) {
    if (lane == 0) slots[warp] = value;
    __syncthreads();
    if (warp == 0) {
      value = warp_tree<warps>(slots[smaller(lane, warps - 1)], lane,
                               (valid + warp_size - 1) / warp_size, warp_size, op);
    }
  }
  return value;
}

}  // namespace samebits::SAMEBITS_DETAIL
