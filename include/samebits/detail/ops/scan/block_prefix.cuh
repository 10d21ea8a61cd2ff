// The trees of all prefixes across a thread, a warp and a block. CUB moves the values; the order is
// spelled out: each prefix takes in the subtrees on its left, the smallest first.
#pragma once

#include <cub/util_ptx.cuh>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/values.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// The prefixes that end at a thread's items, or with `Exclusive` just before them. The items start
/// a subtree: their count is a power of two, or they are all there are.
///
/// Only the first `valid` items are elements. A user's operator never sees the others.
template <bool Exclusive, class T, int Items, class Op>
class thread_prefixes {
 public:
  __device__ SAMEBITS_INLINE thread_prefixes(T (&items)[Items], int valid, const Op& op)
      : items_(items), op_(op), valid_(pinned_operator<Op> ? Items : valid) {
#pragma unroll
    for (int half = 1; half < Items; half *= 2) {
#pragma unroll
      for (int i = 0; i < Items; ++i) {
        if ((i & half) != 0 && i < valid_) {
          items[i] = device_combine(op, items[(i & -half) - 1], items[i]);
        }
      }
    }
    total_ = items[Items - 1];
    if constexpr (Exclusive) {
#pragma unroll
      for (int i = Items - 1; i > 0; --i) items[i] = items[i - 1];
    }
  }

  /// Takes in the next greater subtree on the left.
  __device__ SAMEBITS_INLINE void join(const T& left) {
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (i >= valid_) continue;
      items_[i] = Exclusive && i == 0 && !has_first_ ? left : device_combine(op_, left, items_[i]);
    }
    has_first_ = true;
  }

  /// Takes in the threads before this one in a block of `Threads`, all of which call it. After a
  /// barrier, `totals` has each warp's tree, and `join_warps` can follow.
  template <int Threads>
  __device__ SAMEBITS_INLINE void join_lanes(int thread, T* totals) {
    const int lane = thread % warp_size;
    const int lanes = smaller(Threads - (thread - lane), int{warp_size});
    const unsigned members = Threads % warp_size == 0 ? ~0U : ~0U >> (warp_size - lanes);
#pragma unroll
    for (int half = 1; half < smaller(Threads, int{warp_size}); half *= 2) {
      const bool is_right = (lane & half) != 0;
      const T left =
          cub::ShuffleIndex<warp_size>(total_, is_right ? (lane & -half) - 1 : lane, members);
      if (!is_right) continue;
      join(left);
      if (valid_ == Items) total_ = device_combine(op_, left, total_);
    }
    if (lane == lanes - 1) totals[thread / warp_size] = total_;
  }

  /// Entry k of `subtrees` is the greatest subtree that ends with warp k.
  __device__ SAMEBITS_INLINE void join_warps(int thread, const T* subtrees) {
#pragma unroll 1
    for (int end = thread / warp_size; end != 0; end &= end - 1) join(subtrees[end - 1]);
  }

  /// After the last `join`.
  __device__ SAMEBITS_INLINE void finish() {
#pragma unroll
    for (int i = 0; i < Items; ++i) items_[i] = device_finished<Op>(items_[i]);
  }

 private:
  T (&items_)[Items];
  const Op& op_;
  T total_;
  int valid_;
  bool has_first_ = false;
};

/// Turns each of the first `valid` lanes' values into the greatest subtree that ends with it. The
/// whole warp calls it, and `valid` is at most `Most`.
template <int Most, class T, class Op>
__device__ SAMEBITS_INLINE T greatest_subtree(T value, int lane, int valid, const Op& op) {
#pragma unroll
  for (int half = 1; 2 * half <= Most; half *= 2) {
    const T left = cub::ShuffleUp<warp_size>(value, half, 0, ~0U);
    if ((lane + 1) % (2 * half) == 0 && lane < valid) value = device_combine(op, left, value);
  }
  return value;
}

/// Has warp 0 turn the totals of the first `valid` warps into what `join_warps` takes.
template <int Warps, class T, class Op>
__device__ SAMEBITS_INLINE T sweep_warps(T* totals, int lane, int valid, const Op& op) {
  const T subtree = greatest_subtree<Warps>(lane < Warps ? totals[lane] : T{}, lane, valid, op);
  if (lane < Warps) totals[lane] = subtree;
  return subtree;
}

}  // namespace samebits::SAMEBITS_DETAIL
