// Fills a range with draws, on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/generate/blocks.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Fills `out` from element `offset` on, a tile of engine blocks at a time.
template <engine Engine, samples_words D, class Out>
void sample_tiles(const rng<Engine>& stream, const D& dist, std::uint64_t offset,
                  const range_view<Out>& out) {
  using word = typename word_sampler<D>::word;
  using result = typename D::result_type;
  constexpr std::size_t per_block = words_per_block<word, Engine>;
  constexpr std::size_t per_tile = tile_blocks * per_block;  // aligned, so within 2^32 blocks
  alignas(cache_line) std::byte blocks[per_tile * sizeof(word) + tile_padding];
  for (std::size_t done = 0; done < out.size();) {
    const std::uint64_t first = offset + done;
    const std::size_t count = smaller<std::size_t>(per_tile - first % per_tile, out.size() - done);
    const std::size_t skipped = first % per_block;
    const auto make_blocks = [&](const void* destination) {
      write_blocks(stream, first / per_block, divide_up(skipped + count, per_block), blocks,
                   destination);
      std::memset(blocks + (skipped + count) * sizeof(word), 0, tile_padding);
    };
    const std::byte* const from = blocks + skipped * sizeof(word);
    if constexpr (std::same_as<Out, result*>) {
      make_blocks(out.begin() + done);
      sample_many(dist, from, count, out.begin() + done, stream, first);
    } else {
      result tile[per_tile];
      make_blocks(blocks);
      sample_many(dist, from, count, tile, stream, first);
      for (std::size_t i = 0; i < count; ++i) out[done + i] = std::iter_value_t<Out>(tile[i]);
    }
    done += count;
  }
}

template <engine Engine, class D, class Out>
void write_samples(const executor& on, const rng<Engine>& stream, const D& dist,
                   std::uint64_t offset, const range_view<Out>& out) {
  const std::size_t chunk =
      on.output_chunk_size(out, samples_words<D> ? kernel_grain : callable_grain);
  on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
    if constexpr (samples_words<D>) {
      sample_tiles(stream, dist, offset + first, out.subview(first, count));
    } else {
      for (std::size_t i = first; i < first + count; ++i) {
        out[i] = std::iter_value_t<Out>(dist(stream, std::uint64_t{offset + i}));
      }
    }
  });
}

template <class Executor, engine Engine, class Method, class Out>
void write_by_method(const Executor& on, const rng<Engine>& stream, const Method& method,
                     std::uint64_t offset, const range_view<Out>& out) {
  constexpr bool whole = fills_blocks<typename Method::input, Engine>;
  write_samples(on, stream, method_sampler<Method, whole>{method}, offset, out);
}

template <class Executor, engine Engine, class First, class Second, class Out>
void write_by_method(const Executor& on, const rng<Engine>& stream,
                     const either_method<First, Second>& methods, std::uint64_t offset,
                     const range_view<Out>& out) {
  if (methods.uses_first) {
    write_by_method(on, stream, methods.first, offset, out);
  } else {
    write_by_method(on, stream, methods.second, offset, out);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
