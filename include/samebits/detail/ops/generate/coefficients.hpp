// The samplers' frozen polynomials, constant term first, from docs/coefficients/samplers.py.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL::sampler {

template <real T, std::size_t FloatSize, std::size_t DoubleSize>
struct polynomial {
  static constexpr std::size_t size = sizeof(T) == 4 ? FloatSize : DoubleSize;
  T coefficient[size];
};

/// (log(1 + f) - f) / f^2, for 1 + f from sqrt(1/2) to sqrt(2).
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 9, 20> log_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {-0x1.fffffep-2F, 0x1.555554p-2F,  -0x1.00020cp-2F, 0x1.99a012p-3F, -0x1.548382p-3F,
            0x1.22ea5ap-3F,  -0x1.0cda32p-3F, 0x1.048f72p-3F,  -0x1.3a4ff6p-4F};
  } else {
    return {-0x1p-1,
            0x1.5555555555548p-2,
            -0x1.ffffffffff607p-3,
            0x1.999999999c6b5p-3,
            -0x1.5555555602023p-3,
            0x1.249249238817p-3,
            -0x1.ffffff6f60a91p-4,
            0x1.c71c71c4bb249p-4,
            -0x1.9999b7df8ac3dp-4,
            0x1.745d381f8b9fap-4,
            -0x1.5551d43abcc59p-4,
            0x1.3b0cd8396ef66p-4,
            -0x1.24cc9f1cc2daap-4,
            0x1.11b5ca2e8d528p-4,
            -0x1.fc1d1c7f36ff1p-5,
            0x1.d1d857a2cf5e1p-5,
            -0x1.d0750c3a9ae34p-5,
            0x1.07f6a730be813p-4,
            -0x1.e6e9eaf6d12bap-5,
            0x1.ae3ddab18c15ep-6};
  }
}

/// 2^r, for r from -1/2 to 1/2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 7, 12> exp2_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1p+0F,        0x1.62e43p-1F,  0x1.ebfbep-3F, 0x1.c6aeccp-5F,
            0x1.3b2a1cp-7F, 0x1.5f48cp-10F, 0x1.444p-13F};
  } else {
    return {0x1p+0,
            0x1.62e42fefa39efp-1,
            0x1.ebfbdff82c5aep-3,
            0x1.c6b08d704a0c6p-5,
            0x1.3b2ab6fb9f1a5p-7,
            0x1.5d87fe78a3f9cp-10,
            0x1.430913112c61bp-13,
            0x1.ffcbfc6da6ed1p-17,
            0x1.62bfc2c86d7p-20,
            0x1.b524ebd13a55fp-24,
            0x1.e6228acd1c6e5p-28,
            0x1.e9ec1fcb69a7fp-32};
  }
}

/// sqrt(2) erfinv(t) / t at x = w - 2, where w = -log(1 - t^2) is at most 11 log 2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 12, 26> central_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.f29aecp+0F,  0x1.69b3e8p-2F,  -0x1.6cd792p-9F,  -0x1.39a512p-9F,
            0x1.4056e2p-12F, 0x1.635a72p-17F, -0x1.cf0c1cp-18F, 0x1.06b14ap-21F,
            0x1.6f5566p-24F, -0x1.61021p-26F, 0x1.d8e564p-30F,  -0x1.e5d8ccp-35F};
  } else {
    return {0x1.f29aec2be3e76p+0,   0x1.69b3eab04ee4ep-2,   -0x1.6cd293ae80e75p-9,
            -0x1.39a9bdc7b5141p-9,  0x1.4037659168a85p-12,  0x1.67c4b068c0803p-17,
            -0x1.ce9e28d6e8f1dp-18, 0x1.e14721832a4c9p-22,  0x1.a37bc94788f58p-24,
            -0x1.39528a3af819bp-26, -0x1.8e926d9cad7cbp-32, 0x1.c906d410902f9p-32,
            -0x1.082ca660e5cf8p-35, -0x1.aedd107ebaa38p-38, 0x1.50d0e51ef44f5p-40,
            0x1.a26ea54f27fe9p-46,  -0x1.f8d49da4744bep-46, 0x1.2d816caf4ee61p-49,
            0x1.e20fb00adf043p-52,  -0x1.a10d86ac898d1p-54, 0x1.56d52a2c3e21ap-60,
            0x1.112c00290ea29p-59,  -0x1.8004828d8f3c2p-62, 0x1.07a9cd1e83988p-65,
            -0x1.844004945638fp-70, 0x1.ed24408c22717p-76};
  }
}

/// The same divided by sqrt(w), at x = 1 / sqrt(w) - 1/4, for w up to 68 log 2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 10, 28> tail_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.5b899ep+0F, -0x1.1f022p-2F, 0x1.d2f1cep-4F, 0x1.9a6a74p-1F,  -0x1.93db6cp-1F,
            0x1.fdc154p+2F, 0x1.822dcep+5F, 0x1.d9542ep+6F, -0x1.a62a8ep+9F, -0x1.e778fap+11F};
  } else {
    return {0x1.5b899d5044f83p+0,   -0x1.1f02365636073p-2,  0x1.d30f663d83868p-4,
            0x1.9ac9d5a0bc24p-1,    -0x1.9cd8d84760745p-1,  0x1.e401b77adce6cp+2,
            0x1.a08630094b1ffp+5,   0x1.a43c057294201p+7,   -0x1.2350d7e0988f4p+10,
            -0x1.ba4b981f4ac5cp+13, 0x1.b6ebfc0112127p+12,  0x1.31603f73a8405p+19,
            0x1.8b790d9f828fep+17,  -0x1.8f2f5472a43dep+24, 0x1.6d3efb3da22e3p+23,
            0x1.f65ae97252003p+29,  -0x1.2e19452767146p+31, -0x1.105d6cf80d84dp+35,
            0x1.7583c8a36124fp+37,  0x1.9b03114e583c6p+39,  -0x1.2cda2d786d11fp+43,
            -0x1.02d4a7694efc5p+42, 0x1.499b7177d08c1p+48,  -0x1.2b0bec6e95c55p+49,
            -0x1.c27ded35da864p+52, 0x1.743a55834e0bp+54,   0x1.228e723433474p+56,
            -0x1.3dae09b4807bep+58};
  }
}

/// -3 (log(1 + y) - y + y^2/2 - y^3/3) / y^4, for y from -1/16 to 1/16.
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 4, 10> gamma_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.7fffe8p-1F, -0x1.33331ep-1F, 0x1.00c086p-1F, -0x1.b831b8p-2F};
  } else {
    return {0x1.8000000000003p-1,  -0x1.3333333333336p-1, 0x1.ffffffffea638p-2,
            -0x1.b6db6db6c741bp-2, 0x1.800000acd3ed8p-2,  -0x1.555555f6a67cep-2,
            0x1.33314faa7dc23p-2,  -0x1.17440e20d801fp-2, 0x1.0227a1f27a0cep-2,
            -0x1.dca34d04e459ep-3};
  }
}

/// Stirling's series: k (log(k!) - (k + 1/2) log(k) + k - log(2 pi) / 2), at x = 1 / k^2.
SAMEBITS_HOST_DEVICE constexpr polynomial<double, 6, 6> stirling_polynomial() noexcept {
  return {0x1.5555555555555p-4,   -0x1.6c16c16c16c17p-9, 0x1.a01a01a01a01ap-11,
          -0x1.3813813813814p-11, 0x1.b951e2b18ff23p-11, -0x1.f6ab0d9993c7dp-10};
}

}  // namespace samebits::SAMEBITS_DETAIL::sampler
