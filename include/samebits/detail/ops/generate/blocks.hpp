// An rng's stream in bulk, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>
#include <samebits/random/rng.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/blocks.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// By name, since a user's engine may derive from one of these and replace its `block`.
template <class Engine>
concept has_block_kernel = std::same_as<Engine, philox4x32> || std::same_as<Engine, philox4x64> ||
                           std::same_as<Engine, threefry4x32> || std::same_as<Engine, threefry4x64>;

/// Writes blocks [first, first + count), which do not straddle a multiple of 2^32. `next` is
/// where the caller will put as many bytes, so that those can be fetched meanwhile.
template <engine Engine>
void write_blocks(const rng<Engine>& stream, std::uint64_t first, std::size_t count, std::byte* out,
                  [[maybe_unused]] const void* next) {
  SAMEBITS_UNLESS_PREBUILT(write_blocks, (Engine), stream, first, count, out, next) {
    if constexpr (has_block_kernel<Engine>) {
      SAMEBITS_DISPATCH(fill_blocks<Engine::family>(
          stream_key<Engine>(stream.identity()), stream_counter<Engine>(stream.identity(), first),
          count, out, next));
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        const typename Engine::counter_type block = stream.block(first + i);
        std::memcpy(out + i * sizeof block, &block, sizeof block);
      }
    }
  }
}
SAMEBITS_PREBUILD(write_blocks, every<types<philox4x32, philox4x64, threefry4x32, threefry4x64>>);

}  // namespace samebits::SAMEBITS_DETAIL
