// What one block does with keys: sorting those that it holds, and finding the first few of a row
// without sorting.
#pragma once

#include <cstddef>
#include <cstdint>

#include <cub/block/block_scan.cuh>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/sort/keys.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The key of an element's bits, less the lowest that there is.
__device__ SAMEBITS_INLINE std::uint64_t unsigned_key(std::int64_t bits,
                                                      key_format format) noexcept {
  return to_uint64(scalar::ordering::key_from<std::int64_t>(bits, format)) -
         to_uint64(~format.magnitude);
}

/// A place in the stable order.
struct key_place {
  std::uint64_t key = highest<std::uint64_t>;
  std::uint32_t position = highest<std::uint32_t>;

  [[nodiscard]] __device__ bool is_after(key_place other) const noexcept {
    return key > other.key || (key == other.key && position > other.position);
  }
};

/// Places in shared memory.
template <unsigned Size>
struct place_tile {
  std::uint64_t keys[Size];
  std::uint32_t positions[Size];

  [[nodiscard]] __device__ key_place get(unsigned i) const noexcept {
    return {keys[i], positions[i]};
  }

  __device__ void set(unsigned i, key_place place) noexcept {
    keys[i] = place.key;
    positions[i] = place.position;
  }

  /// Sorts each `run` of the first `count`, by the bitonic network. `run` is a power of two. It
  /// starts and ends with a barrier.
  __device__ void sort_runs(unsigned count, unsigned run) noexcept {
    __syncthreads();
    for (unsigned half = 1; half < run; half *= 2) {
      for (unsigned gap = half; gap != 0; gap /= 2) {
        for (unsigned pair = threadIdx.x; pair < count / 2; pair += block_threads) {
          const unsigned i = 2 * pair - (pair & (gap - 1));
          const unsigned j = i ^ (gap == half ? 2 * gap - 1 : gap);
          const key_place a = get(i);
          const key_place b = get(j);
          if (a.is_after(b)) {
            set(i, b);
            set(j, a);
          }
        }
        __syncthreads();
      }
    }
  }
};

/// Ends the shortest start of the stable order of `count` keys whose weight is `wanted(total)`, or
/// more: just those keys are not after the result. The wanted weight is from 1 to the total.
///
/// Each pass adds up the weights by one more byte of the key, and then of the position, and goes on
/// with the value of that byte at which the sum is reached.
template <class KeyAt, class WeightAt, class Wanted>
__device__ SAMEBITS_INLINE key_place end_of_least(std::uint32_t count, int key_bits, KeyAt key_at,
                                                  WeightAt weight_at, Wanted wanted) {
  using scanner = cub::BlockScan<std::uint64_t, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scanner::TempStorage scan;
  // A sum is in halves, as shared memory has no atomic addition of 64 bits.
  __shared__ unsigned lows[block_threads], highs[block_threads], members[block_threads];
  __shared__ struct {
    std::uint64_t missing;
    unsigned digit;
    unsigned members;
  } chosen;
  const int position_bits = floor_log2(count) / 8 * 8 + 8;
  key_place first{0, 0};  // the end lies between these two
  key_place last{highest<std::uint64_t> >> (64 - key_bits), highest<std::uint32_t>};
  std::uint64_t missing = 0;
  for (int shift = key_bits + position_bits - 8; shift >= 0; shift -= 8) {
    const bool is_in_key = shift >= position_bits;
    const int bit = is_in_key ? shift - position_bits : shift;
    lows[threadIdx.x] = highs[threadIdx.x] = members[threadIdx.x] = 0;
    __syncthreads();
    for (std::size_t i = threadIdx.x; i < count; i += block_threads) {
      const key_place place{key_at(i), static_cast<std::uint32_t>(i)};
      if (first.is_after(place) || place.is_after(last)) continue;
      const auto digit = static_cast<unsigned>((is_in_key ? place.key : i) >> bit) & 255;
      const std::uint64_t weight = weight_at(place);
      const auto low = static_cast<unsigned>(weight);
      const bool carries = low != 0 && atomicAdd(&lows[digit], low) > ~low;
      const unsigned high = static_cast<unsigned>(weight >> 32) + (carries ? 1 : 0);
      if (high != 0) atomicAdd(&highs[digit], high);
      atomicAdd(&members[digit], 1U);
    }
    __syncthreads();
    const std::uint64_t mine = std::uint64_t{highs[threadIdx.x]} << 32 | lows[threadIdx.x];
    std::uint64_t before = 0;
    std::uint64_t total = 0;
    scanner{scan}.ExclusiveSum(mine, before, total);
    if (missing == 0) missing = wanted(total);
    if (before < missing && missing <= before + mine) {
      chosen = {missing - before, threadIdx.x, members[threadIdx.x]};
    }
    __syncthreads();
    missing = chosen.missing;
    if (is_in_key) {
      first.key |= std::uint64_t{chosen.digit} << bit;
      last.key = first.key | ((std::uint64_t{1} << bit) - 1);
    } else {
      first.position |= chosen.digit << bit;
      last.position = first.position | ((1U << bit) - 1);
    }
    if (chosen.members == 1) break;
  }
  return last;
}

}  // namespace samebits::SAMEBITS_DETAIL
