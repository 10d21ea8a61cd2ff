// The activations' frozen constants, from docs/coefficients/activations.py. A rate is two numbers:
// its rounded value, and by how much that is too high. A polynomial has its constant term first.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>

namespace samebits::SAMEBITS_DETAIL::frozen {

/// 1 / ln 2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 2, 2> unit_rate() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.715476p+0F, -0x1.4ae0cp-26F};
  } else {
    return {0x1.71547652b82fep+0, -0x1.777d0ffda0d24p-56};
  }
}

/// 1 / (2 ln 2).
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 2, 2> normal_rate() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.715476p-1F, -0x1.4ae0cp-27F};
  } else {
    return {0x1.71547652b82fep-1, -0x1.777d0ffda0d24p-57};
  }
}

/// 2 sqrt(2 / pi) / ln 2, with five bits to spare, so that a larger rate less it is exact.
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 2, 2> linear_rate() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.26aecp+1F, -0x1.0de73ap-22F};
  } else {
    return {0x1.26aec21bce76p+1, 0x1.ad12d7a64bcebp-49};
  }
}

/// 0.044715 * 2 sqrt(2 / pi) / ln 2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 2, 2> cubic_rate() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.a5a7dp-4F, 0x1.151aaep-29F};
  } else {
    return {0x1.a5a7cf7572a98p-4, 0x1.b91c940e4cfcfp-58};
  }
}

/// 2 sqrt(2 / pi) (1 + 3 * 0.044715 a^2), at a^2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 2, 2> tanh_steepness() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.988454p+0F, 0x1.b6676cp-3F};
  } else {
    return {0x1.9884533d43651p+0, 0x1.b6676bf7450fp-3};
  }
}

/// (a + 3) e^(a^2 / 2) Phi(-a) at a / (a + 3) - 1/2, for a up to 15 or 39, at Chebyshev points.
template <real T>
SAMEBITS_HOST_DEVICE constexpr sampler::polynomial<T, 9, 24> mills_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.754a74p-1F, -0x1.04c728p+0F, 0x1.d714bcp-1F, -0x1.832aeep-2F, -0x1.579992p-3F,
            0x1.c72b48p-3F, 0x1.1f3accp-4F,  -0x1.e5c8dp-4F, -0x1.2e60f6p-4F};
  } else {
    return {
        0x1.754a751a56f4ap-1,  -0x1.04c7295a48f38p+0, 0x1.d71387c654ce2p-1,  -0x1.832dbf6990615p-2,
        -0x1.56d8e3d80068fp-3, 0x1.c8f52c303a251p-3,  0x1.0d608c957c5b7p-4,  -0x1.12285e853851fp-3,
        -0x1.0d09eb595bca9p-4, 0x1.43c9c9d5a8691p-4,  0x1.4a906e6debfd8p-4,  -0x1.bc6d2e58d9eecp-6,
        -0x1.5b1a8bacaff6ep-4, -0x1.d8a9ab9d47f81p-6, 0x1.e881ccde720ap-5,   0x1.301ab84efaf24p-4,
        0x1.21e0e91bbe698p-11, -0x1.46222cf385c07p-4, -0x1.25702ce0b1fc8p-4, 0x1.e84b2b7ffb078p-6,
        0x1.9779389f9713bp-4,  0x1.1cad168d40e77p-5,  -0x1.c358e4634462ep-5, -0x1.48f7101b92a8bp-5};
  }
}

/// 1 / sqrt(2 pi).
inline constexpr double normal_peak = 0x1.9884533d43651p-2;

}  // namespace samebits::SAMEBITS_DETAIL::frozen
