// A stable sort of 64-bit words by a range of their bits. cub::DeviceRadixSort would add its
// compile time to every file that includes cuda.cuh, so this is built from the block primitives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_scan.cuh>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Each thread of a block looks after one digit.
inline constexpr int radix_bits = 8;
static_assert(1 << radix_bits == block_threads);

inline constexpr int radix_items = 8;
inline constexpr std::size_t radix_tile = radix_items * block_threads;
inline constexpr int radix_blocks_per_thread = 4;

/// One pass. Block b takes the words from b * share on.
struct radix_pass {
  std::size_t count;
  std::size_t share;
  std::uint64_t* places;  // [digit][block]: counts, then their prefix sums; then a total per digit
  unsigned blocks;
  int shift;

  // NOLINTNEXTLINE(readability-identifier-naming): CUB calls it
  [[nodiscard]] __device__ unsigned Digit(std::uint64_t word) const noexcept {
    return static_cast<unsigned>(word >> shift) % block_threads;
  }
  [[nodiscard]] __device__ std::uint64_t& place(unsigned digit, unsigned block) const noexcept {
    return places[digit * blocks + block];
  }
  [[nodiscard]] __device__ std::uint64_t& total(unsigned digit) const noexcept {
    return place(block_threads, digit);
  }
  [[nodiscard]] __device__ std::size_t first() const noexcept { return blockIdx.x * share; }
  [[nodiscard]] __device__ std::size_t last() const noexcept {
    return smaller(first() + share, count);
  }
};

template <class Word>
__global__ void __launch_bounds__(block_threads)
    count_digits_kernel(radix_pass pass, const Word* from) {
  __shared__ unsigned counts[block_threads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (std::size_t i = pass.first() + threadIdx.x; i < pass.last(); i += block_threads) {
    atomicAdd(&counts[pass.Digit(from[i])], 1U);
  }
  __syncthreads();
  pass.place(threadIdx.x, blockIdx.x) = counts[threadIdx.x];
}

/// Block d scans the counts of digit d.
template <class Word>
__global__ void __launch_bounds__(block_threads) scan_digits_kernel(radix_pass pass) {
  using scanner = cub::BlockScan<Word, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scanner::TempStorage shared;
  const unsigned first = threadIdx.x * radix_blocks_per_thread;
  Word counts[radix_blocks_per_thread];
  for (unsigned k = 0; k < radix_blocks_per_thread; ++k) {
    counts[k] = first + k < pass.blocks ? pass.place(blockIdx.x, first + k) : 0;
  }
  Word total = 0;
  scanner{shared}.ExclusiveSum(counts, counts, total);
  for (unsigned k = 0; k < radix_blocks_per_thread; ++k) {
    if (first + k < pass.blocks) pass.place(blockIdx.x, first + k) = counts[k];
  }
  if (threadIdx.x == 0) pass.total(blockIdx.x) = total;
}

/// Sorts each tile in shared memory, so that the words of one digit leave side by side.
template <class Word>
__global__ void __launch_bounds__(block_threads)
    move_digits_kernel(radix_pass pass, const Word* from, Word* to) {
  using scanner = cub::BlockScan<Word, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  using ranker = cub::BlockRadixRankMatch<block_threads, radix_bits, false>;
  __shared__ union {
    typename scanner::TempStorage scan;
    typename ranker::TempStorage rank;
    Word words[radix_tile];
  } shared;
  __shared__ Word bases[block_threads];  // a digit's place in `to`, less its place in the tile
  __shared__ int starts[block_threads];

  const unsigned digit = threadIdx.x;
  Word next = 0;
  scanner{shared.scan}.ExclusiveSum(pass.total(digit), next);
  next += pass.place(digit, blockIdx.x);

  for (std::size_t first = pass.first(); first < pass.last(); first += radix_tile) {
    const auto valid = static_cast<unsigned>(smaller(pass.last() - first, std::size_t{radix_tile}));
    Word words[radix_items];
#pragma unroll
    for (unsigned k = 0; k < radix_items; ++k) {  // the ranker takes a warp's words in stripes
      const unsigned i = (threadIdx.x / 32 * radix_items + k) * 32 + threadIdx.x % 32;
      words[k] = i < valid ? from[first + i] : ~Word{0};
    }
    __syncthreads();
    int ranks[radix_items];
    int start[1];
    ranker{shared.rank}.RankKeys(words, ranks, pass, start);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < radix_items; ++k) shared.words[ranks[k]] = words[k];
    starts[digit] = start[0];
    bases[digit] = next - static_cast<Word>(start[0]);
    __syncthreads();
    const int end = digit + 1 < block_threads ? starts[digit + 1] : static_cast<int>(radix_tile);
    next += static_cast<Word>(end - start[0]);
    for (unsigned i = threadIdx.x; i < valid; i += block_threads) {
      const Word word = shared.words[i];
      to[bases[pass.Digit(word)] + i] = word;
    }
  }
}

/// The plan for sorting `count` > 0 words.
class radix_plan {
 public:
  explicit radix_plan(std::size_t count,
                      std::size_t most_blocks = radix_blocks_per_thread * block_threads) noexcept
      : count_(count),
        share_(radix_tile * divide_up(count, radix_tile * most_blocks)),
        blocks_(divide_up(count, share_)) {}

  /// The words to sort come first in this much memory.
  [[nodiscard]] std::size_t words() const noexcept {
    return 2 * count_ + (blocks_ + 1) * block_threads;
  }

  /// Enqueues the sort by the bits from `low` up, of which only `bits` may differ. Returns where
  /// the result will be.
  template <class Word>
  const Word* enqueue(const cuda_executor& on, Word* memory, int low, int bits) const {
    Word* from = memory;
    Word* to = memory + count_;
    for (int shift = low; shift < low + bits; shift += radix_bits) {
      const radix_pass pass{count_, share_, memory + 2 * count_, static_cast<unsigned>(blocks_),
                            shift};
      on.launch(count_digits_kernel<Word>, blocks_, pass, from);
      on.launch(scan_digits_kernel<Word>, block_threads, pass);
      on.launch(move_digits_kernel<Word>, blocks_, pass, from, to);
      std::swap(from, to);
    }
    return from;
  }

 private:
  std::size_t count_;
  std::size_t share_;
  std::size_t blocks_;
};

}  // namespace samebits::SAMEBITS_DETAIL
