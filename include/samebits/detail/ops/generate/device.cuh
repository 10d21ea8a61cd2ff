// generate on cuda_grid.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each thread takes some of the `blocks` engine blocks that hold the elements.
template <engine Engine, samples_words D, class Out>
__global__ void __launch_bounds__(block_threads)
    sample_blocks_kernel(rng<Engine> stream, D dist, std::uint64_t offset, std::size_t count,
                         std::size_t blocks, Out out) {
  using word = typename word_sampler<D>::word;
  using result = typename D::result_type;
  constexpr std::size_t per_block = words_per_block<word, Engine>;
  const std::size_t skipped = offset % per_block;
  [[maybe_unused]] std::size_t whole_blocks = 0;  // those that end within `out`, if it suits words
  if constexpr (std::same_as<Out, result*>) {
    if (suits_words<result, per_block>(out - skipped)) whole_blocks = (skipped + count) / per_block;
  }
  for (std::size_t b = grid_thread(); b < blocks; b += grid_threads()) {
    const typename Engine::counter_type block = stream.block(offset / per_block + b);
    result samples[per_block];
#pragma unroll
    for (std::size_t k = 0; k < per_block; ++k) {
      samples[k] = sample_one(dist, block, k, stream, (offset / per_block + b) * per_block + k);
    }
    const std::size_t first = b * per_block - skipped;  // wraps if it is before `out`
    if constexpr (std::same_as<Out, result*>) {
      if (b < whole_blocks && first < count) {
        store_words(samples, out + first);
        continue;
      }
    }
#pragma unroll
    for (std::size_t k = 0; k < per_block; ++k) {
      if (first + k < count) assign(out, first + k, std::iter_value_t<Out>(samples[k]));
    }
  }
}

template <engine Engine, class D, class Out>
__global__ void __launch_bounds__(block_threads)
    sample_each_kernel(rng<Engine> stream, const D dist, std::uint64_t offset, std::size_t count,
                       Out out) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    assign(out, i, std::iter_value_t<Out>(dist(stream, std::uint64_t{offset + i})));
  }
}

template <engine Engine, class D, class Out>
void write_samples(const cuda_executor& on, const rng<Engine>& stream, const D& dist,
                   std::uint64_t offset, const range_view<Out>& out) {
  if (out.size() == 0) return;
  if constexpr (samples_words<D>) {
    constexpr std::size_t per_block = words_per_block<typename word_sampler<D>::word, Engine>;
    const std::size_t blocks = divide_up(offset % per_block + out.size(), per_block);
    // Once the device is full, a thread takes up to 16, which share its keys and constants.
    const std::size_t grid =
        larger(on.resident_blocks(blocks_for(blocks)), blocks_for(blocks, 16 * block_threads));
    on.launch(sample_blocks_kernel<Engine, D, unaliased<Out>>, grid, stream, dist, offset,
              out.size(), blocks, out.begin());
  } else {
    on.launch(sample_each_kernel<Engine, D, unaliased<Out>>, blocks_for(out.size()), stream, dist,
              offset, out.size(), out.begin());
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
