// The standard normal and exponential variates, on which the continuous samplers build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/variates.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The `fractions` of word `i`, with 63 bits behind q. A float's word has too few for a tail, so
/// word `i` of retry 1 continues it.
template <real T, engine Engine>
SAMEBITS_HOST_DEVICE scalar::sampling::fractions<T> refined_fractions(
    bits_t<T> word, [[maybe_unused]] const rng<Engine>& stream, [[maybe_unused]] std::uint64_t i) {
  scalar::sampling::fractions<T> parts = scalar::sampling::fractions_of<T>(word);
  if constexpr (sizeof(T) == 4) {
    const std::int64_t continued =
        std::int64_t{word & ~float_format<T>::sign} << 32 | bits<>{}(stream.retry(1), i);
    parts.q = pinned::fused_multiply_add(pinned::round_to<T>(continued), 0x1p-63F, 0x1p-64F);
  }
  return parts;
}

}  // namespace samebits::SAMEBITS_DETAIL
