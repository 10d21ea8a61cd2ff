// The sort on cuda_grid. cub::DeviceRadixSort would add its compile time to every file that
// includes cuda.cuh, so this is built from the block primitives.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_scan.cuh>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/sort/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each thread of a block looks after one digit.
inline constexpr int radix_bits = 8;
static_assert(1 << radix_bits == block_threads);

inline constexpr int radix_items = 8;
inline constexpr std::size_t radix_tile = radix_items * block_threads;
inline constexpr int radix_blocks_per_thread = 4;

/// One pass. Block b takes the entries from b * share on.
struct radix_pass {
  std::size_t count;
  std::size_t share;
  std::size_t* places;  // [digit][block]: counts, then their prefix sums; then a total per digit
  unsigned blocks;
  int shift;
  unsigned mask;
  check_verdict verdict;  // may have no state

  [[nodiscard]] __device__ bool is_called_off() const noexcept {
    return verdict.state != nullptr && verdict.failed();
  }

  template <class Entry>
  // NOLINTNEXTLINE(readability-identifier-naming): CUB calls it
  [[nodiscard]] __device__ unsigned Digit(Entry entry) const noexcept {
    return static_cast<unsigned>(sort_key(entry) >> shift) & mask;
  }
  [[nodiscard]] __device__ std::size_t& place(unsigned digit, unsigned block) const noexcept {
    return places[digit * blocks + block];
  }
  [[nodiscard]] __device__ std::size_t& total(unsigned digit) const noexcept {
    return place(block_threads, digit);
  }
  [[nodiscard]] __device__ std::size_t first() const noexcept { return blockIdx.x * share; }
  [[nodiscard]] __device__ std::size_t last() const noexcept {
    return smaller(first() + share, count);
  }
};

template <class Entry>
__global__ void __launch_bounds__(block_threads)
    count_digits_kernel(radix_pass pass, const Entry* from) {
  __shared__ unsigned counts[block_threads];
  if (pass.is_called_off()) return;
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (std::size_t i = pass.first() + threadIdx.x; i < pass.last(); i += block_threads) {
    atomicAdd(&counts[pass.Digit(from[i])], 1U);
  }
  __syncthreads();
  pass.place(threadIdx.x, blockIdx.x) = counts[threadIdx.x];
}

/// Block d scans the counts of digit d.
template <class Count>
__global__ void __launch_bounds__(block_threads) scan_digits_kernel(radix_pass pass) {
  using scanner = cub::BlockScan<Count, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scanner::TempStorage shared;
  if (pass.is_called_off()) return;
  const unsigned first = threadIdx.x * radix_blocks_per_thread;
  Count counts[radix_blocks_per_thread];
  for (unsigned k = 0; k < radix_blocks_per_thread; ++k) {
    counts[k] = first + k < pass.blocks ? pass.place(blockIdx.x, first + k) : 0;
  }
  Count total = 0;
  scanner{shared}.ExclusiveSum(counts, counts, total);
  for (unsigned k = 0; k < radix_blocks_per_thread; ++k) {
    if (first + k < pass.blocks) pass.place(blockIdx.x, first + k) = counts[k];
  }
  if (threadIdx.x == 0) pass.total(blockIdx.x) = total;
}

/// Sorts each tile in shared memory, so that the entries of one digit leave side by side.
template <class Entry>
__global__ void __launch_bounds__(block_threads)
    move_digits_kernel(radix_pass pass, const Entry* from, Entry* to) {
  using scanner = cub::BlockScan<std::size_t, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using ranker = cub::BlockRadixRankMatch<block_threads, radix_bits, false>;
  __shared__ union {
    typename scanner::TempStorage scan;
    typename ranker::TempStorage rank;
    Entry entries[radix_tile];
  } shared;
  __shared__ std::size_t
      bases[block_threads];  // a digit's place in `to`, less its place in the tile
  __shared__ int starts[block_threads];

  if (pass.is_called_off()) return;
  const unsigned digit = threadIdx.x;
  std::size_t next = 0;
  scanner{shared.scan}.ExclusiveSum(pass.total(digit), next);
  next += pass.place(digit, blockIdx.x);
  Entry last{};  // pads a tile, and sorts to its end
  sort_key(last) = highest<std::remove_reference_t<decltype(sort_key(last))>>;

  for (std::size_t first = pass.first(); first < pass.last(); first += radix_tile) {
    const auto valid = static_cast<unsigned>(smaller(pass.last() - first, std::size_t{radix_tile}));
    Entry entries[radix_items];
#pragma unroll
    for (unsigned k = 0; k < radix_items; ++k) {  // the ranker takes a warp's entries in stripes
      const unsigned i = (threadIdx.x / 32 * radix_items + k) * 32 + threadIdx.x % 32;
      entries[k] = i < valid ? from[first + i] : last;
    }
    __syncthreads();
    int ranks[radix_items];
    int start[1];
    ranker{shared.rank}.RankKeys(entries, ranks, pass, start);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < radix_items; ++k) shared.entries[ranks[k]] = entries[k];
    starts[digit] = start[0];
    bases[digit] = next - static_cast<std::size_t>(start[0]);
    __syncthreads();
    const int end = digit + 1 < block_threads ? starts[digit + 1] : static_cast<int>(radix_tile);
    next += static_cast<std::size_t>(end - start[0]);
    for (unsigned i = threadIdx.x; i < valid; i += block_threads) {
      const Entry entry = shared.entries[i];
      to[bases[pass.Digit(entry)] + i] = entry;
    }
  }
}

inline constexpr std::size_t most_radix_blocks = radix_blocks_per_thread * block_threads;

inline std::size_t sort_table_size(const cuda_executor& /*on*/, std::size_t count) noexcept {
  return (smaller(divide_up(count, radix_tile), most_radix_blocks) + 1) * block_threads;
}

/// Only enqueues the work, which a `verdict` that fails calls off. An entry has at most 16 bytes.
template <class Entry>
void radix_sort(const cuda_executor& on, sort_arrays<Entry>& arrays, std::size_t count, int low,
                int bits, std::size_t most_blocks = most_radix_blocks, check_verdict verdict = {}) {
  if (count <= 1) return;
  const std::size_t share = radix_tile * divide_up(count, radix_tile * most_blocks);
  const auto blocks = static_cast<unsigned>(divide_up(count, share));
  for (int shift = low; shift < low + bits; shift += radix_bits) {
    const unsigned mask = (1U << smaller(radix_bits, low + bits - shift)) - 1;
    const radix_pass pass{count, share, arrays.table, blocks, shift, mask, verdict};
    on.launch(count_digits_kernel<Entry>, blocks, pass, arrays.entries);
    on.launch(scan_digits_kernel<std::remove_pointer_t<decltype(arrays.table)>>, block_threads,
              pass);
    on.launch(move_digits_kernel<Entry>, blocks, pass, arrays.entries, arrays.spare);
    std::swap(arrays.entries, arrays.spare);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
