// `write_accepted` on cuda_grid. Each block counts what its share of the words gives, and then
// makes those words again and writes their values after those of the blocks before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>

#include <cub/block/block_scan.cuh>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/frameworks/numpy/bounded.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// The sum of `value` over the threads before this one, and in `total` over the whole block.
template <class T>
__device__ T sum_before_thread(T value, T& total) {
  using scan = cub::BlockScan<T, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage storage;
  scan{storage}.ExclusiveSum(value, value, total);
  __syncthreads();
  return value;
}

/// Block b has the `share` words from b * share on. It sets counts[b], or reads those before it.
template <bool Writes, class Source, class Word, class Out>
__global__ void __launch_bounds__(block_threads)
    accept_kernel(Source source, lemire_range<Word> range, std::size_t size, std::size_t share,
                  std::size_t* counts, Out out) {
  std::size_t place = 0;
  if constexpr (Writes) {
    std::size_t part = 0;
    for (unsigned b = threadIdx.x; b < blockIdx.x; b += block_threads) part += counts[b];
    sum_before_thread(part, place);
  }
  const std::size_t end = smaller(size, (blockIdx.x + std::size_t{1}) * share);
  for (std::size_t tile = blockIdx.x * share; tile < end; tile += block_threads * Source::group) {
    const std::size_t first = tile + threadIdx.x * Source::group;
    const words<Word, Source::group> tried = source.few(first);
    unsigned accepted = 0;  // a bit for each word
    for (std::size_t i = 0; i < Source::group; ++i) {
      if (first + i < end && range.accepts(tried[i])) accepted |= 1U << i;
    }
    int total = 0;
    [[maybe_unused]] std::size_t at = place + to_uint64(sum_before_thread(__popc(accepted), total));
    if constexpr (Writes) {
      for (std::size_t i = 0; i < Source::group; ++i) {
        if ((accepted >> i & 1) == 0) continue;
        assign(out, at++, static_cast<std::iter_value_t<Out>>(range.one(tried[i])));
      }
    }
    place += to_uint64(total);
  }
  if (!Writes && threadIdx.x == 0) counts[blockIdx.x] = place;
}

template <class Source, class Word, class Out>
std::size_t write_accepted(const cuda_executor& on, const Source& source, lemire_range<Word> range,
                           const range_view<Out>& out) {
  constexpr std::size_t tile = block_threads * Source::group;
  const std::size_t tiles = divide_up(out.size(), tile);
  const std::size_t share = divide_up(tiles, on.resident_blocks(tiles)) * tile;
  const scratch<std::size_t> counts{executor{}, divide_up(out.size(), share)};
  const scratch<std::size_t> on_device{on, counts.size()};
  on.launch(accept_kernel<false, Source, Word, unaliased<Out>>, counts.size(), source, range,
            out.size(), share, on_device.data(), out.begin());
  on.launch(accept_kernel<true, Source, Word, unaliased<Out>>, counts.size(), source, range,
            out.size(), share, on_device.data(), out.begin());
  on.fetch(on_device.data(), counts.size(), counts.data());
  return std::accumulate(counts.data(), counts.data() + counts.size(), std::size_t{0});
}

}  // namespace samebits::SAMEBITS_DETAIL
