// Moves a block's tile between global memory and threads that each hold 64 neighbouring bytes, in
// coalesced 16-byte accesses. cub::BlockExchange does not pad such words, so its banks would clash.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Lives in shared memory. All threads make each call, and a barrier comes before the next.
class warp_transpose {
 public:
  static constexpr unsigned words_each = 4;

  template <class T, int Items>
  __device__ SAMEBITS_INLINE void load(const T* tile, T (&items)[Items]) noexcept {
    static_assert(sizeof items == words_each * sizeof(uint4));
    const uint4* const from = reinterpret_cast<const uint4*>(tile) + first_striped();
    uint4* const striped = words_ + swizzled(first_striped());
    uint4 held[words_each];
#pragma unroll
    for (std::size_t k = 0; k < words_each; ++k) held[k] = from[k * warp_size];
#pragma unroll
    for (std::size_t k = 0; k < words_each; ++k) striped[k * warp_size] = held[k];
    __syncwarp();
#pragma unroll
    for (unsigned k = 0; k < words_each; ++k) held[k] = own(k);
    memcpy(items, held, sizeof items);
  }

  template <class T, int Items>
  __device__ SAMEBITS_INLINE void store(const T (&items)[Items], T* tile) noexcept {
    static_assert(sizeof items == words_each * sizeof(uint4));
    uint4* const to = reinterpret_cast<uint4*>(tile) + first_striped();
    const uint4* const striped = words_ + swizzled(first_striped());
    uint4 held[words_each];
    memcpy(held, items, sizeof items);
#pragma unroll
    for (unsigned k = 0; k < words_each; ++k) own(k) = held[k];
    __syncwarp();
#pragma unroll
    for (std::size_t k = 0; k < words_each; ++k) {
      const uint4 word[] = {striped[k * warp_size]};
      store_words(word, to + k * warp_size);
    }
  }

 private:
  /// Eight lanes then meet eight different groups of banks, whether striped or blocked.
  __device__ SAMEBITS_INLINE static unsigned swizzled(unsigned word) noexcept {
    return word ^ (word / 8 % words_each);
  }

  __device__ SAMEBITS_INLINE static unsigned first_striped() noexcept {
    return threadIdx.x / warp_size * warp_size * words_each + threadIdx.x % warp_size;
  }

  __device__ SAMEBITS_INLINE uint4& own(unsigned k) noexcept {
    return words_[swizzled(threadIdx.x * words_each) ^ k];
  }

  uint4 words_[block_threads * words_each];
};

}  // namespace samebits::SAMEBITS_DETAIL
