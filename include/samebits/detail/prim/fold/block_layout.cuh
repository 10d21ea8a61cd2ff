// What the block primitives for users' kernels share: the block's shape and its shared memory.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/fold/block_tree.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Stops the compilation, and says why, unless a block can have this shape.
template <int X, int Y, int Z>
consteval bool allowed_block() noexcept {
  static_assert(X > 0 && Y > 0 && Z > 0 && X * Y * Z <= 1024,
                "samebits: a block has from 1 to 1024 threads");
  return true;
}

/// This thread's number in row-major order.
template <int X, int Y, int Z>
__device__ SAMEBITS_INLINE int thread_in_block() noexcept {
  int index = static_cast<int>(threadIdx.x);
  if constexpr (Y > 1) index += static_cast<int>(threadIdx.y) * X;
  if constexpr (Z > 1) index += static_cast<int>(threadIdx.z) * X * Y;
  return index;
}

template <class Storage>
__device__ Storage& own_storage() noexcept {
  __shared__ Storage storage;
  return storage;
}

/// Values in shared memory: one for each warp, and up to 1 KiB for `deal_again`.
template <class T, int Threads>
inline constexpr int slot_count =
    larger(warp_count<Threads>, smaller(Threads, static_cast<int>(1024 / sizeof(T))));

/// A thread's items are a subtree only if their number is a power of two. This deals the same
/// `count` elements out again, `To` to a thread instead of `From`, through the slots.
template <int Slots, class T, int From, int To>
__device__ void deal_again(const T (&from)[From], T (&to)[To], int count, int thread, T* slots) {
  for (int first = 0; first < count; first += Slots) {
    const int last = smaller(first + Slots, count);
#pragma unroll
    for (int i = 0; i < From; ++i) {
      const int place = thread * From + i;
      if (place >= first && place < last) slots[place - first] = from[i];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < To; ++i) {
      const int place = thread * To + i;
      if (place >= first && place < last) to[i] = slots[place - first];
    }
    __syncthreads();
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
