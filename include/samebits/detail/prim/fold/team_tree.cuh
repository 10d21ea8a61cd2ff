// Trees inside a kernel that goes on with their results. A team is one thread, a warp or a block.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/fold/running_tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The size of the team for each of `trees` of `length` terms. If `are_crossed`, the terms of
/// neighbouring trees are neighbours in memory, and not those of one tree.
inline unsigned team_size_for(std::size_t trees, std::size_t length, bool are_crossed) noexcept {
  if (length <= warp_size || (are_crossed && trees >= 16384)) return 1;
  return length <= 1024 ? warp_size : block_threads;
}

/// Gives every thread of the team the tree of `term(i)` for i below `count`, or the identity.
template <pinned_operator Op, number T, class Term>
__device__ SAMEBITS_INLINE T team_tree(unsigned team, std::size_t count, const Term& term) {
  constexpr int run = 4;
  constexpr int warps = warp_count<block_threads>;
  const unsigned lanes = smaller<unsigned>(team, warp_size);
  const unsigned lane = threadIdx.x & (lanes - 1);
  std::size_t first = 0;
  if (team == block_threads) {
    const std::size_t span = larger<std::size_t>(ceil_power_of_two(count) / warps, run * warp_size);
    first = threadIdx.x / warp_size * span;
    count = smaller(count, first + span);
  }
  running_tree<Op, T> tree;
  for (; first < count; first += run * lanes) {
    T items[run];
#pragma unroll
    for (unsigned k = 0; k < run; ++k) {
      const std::size_t i = first + run * lane + k;
      items[k] = i < count ? term(i) : identity<Op, T>();
    }
    T value = thread_tree<0, run>(items, run, Op{});
    for (unsigned step = 1; step < lanes; step *= 2) {
      value = Op::apply(value, __shfl_xor_sync(~0U, value, static_cast<int>(step)));
    }
    tree.add(value);
  }
  const T value = tree.result();
  if (team != block_threads) return value;
  __shared__ T slots[warps];
  __syncthreads();
  if (lane == 0) slots[threadIdx.x / warp_size] = value;
  __syncthreads();
  return thread_tree<0, warps>(slots, warps, Op{});
}

}  // namespace samebits::SAMEBITS_DETAIL
