#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/random/distribution.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// Raw bits. The stream is its blocks' little-endian bytes, and element i is the i-th `T` of them.
template <integer T = std::uint32_t>
struct bits {
  using result_type = T;

  template <engine Engine, integer Index>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T operator()(const rng<Engine>& stream,
                                                           Index index) const {
    constexpr std::size_t per_block = detail::words_per_block<T, Engine>;
    const std::uint64_t i = detail::checked_size("draw", "the index", index);
    return static_cast<T>(
        detail::piece_of<detail::bits_t<T>>(stream.block(i / per_block), i % per_block));
  }
};

template <integer T>
struct detail::word_sampler<bits<T>> {
  using word = bits_t<T>;

  SAMEBITS_API SAMEBITS_HOST_DEVICE static T one(bits<T> /*dist*/, word w) noexcept {
    return static_cast<T>(w);
  }

  SAMEBITS_API static void many(bits<T> /*dist*/, const std::byte* from, std::size_t count,
                                T* out) noexcept {
    std::memcpy(out, from, count * sizeof(T));
  }
};

}  // namespace samebits
