// The samplers' frozen polynomials, constant term first, from tools/sampler_coefficients.py.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::detail::sampler {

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

/// sqrt(2) erfinv(t) / t at x = w - 4, where w = -log(1 - t^2) is at most 11 log 2.
template <real T>
SAMEBITS_HOST_DEVICE constexpr polynomial<T, 12, 26> central_polynomial() noexcept {
  if constexpr (sizeof(T) == 4) {
    return {0x1.507998p+1F,   0x1.4ab16p-2F,    -0x1.4ea1d2p-7F, -0x1.2e6904p-12F,
            0x1.609e2p-13F,   -0x1.70b1d8p-16F, 0x1.6fcc2cp-21F, 0x1.15dd14p-22F,
            -0x1.98a6eep-25F, 0x1.d5984cp-30F,  0x1.15c0bp-31F,  -0x1.e5d8ccp-35F};
  } else {
    return {0x1.50799705c9275p+1,   0x1.4ab1626c56ea8p-2,  -0x1.4ea17aaf20614p-7,
            -0x1.2e78e3d003673p-12, 0x1.6091f9ebc02f7p-13, -0x1.701efba7182e8p-16,
            0x1.71684c1a63655p-21,  0x1.0d2506c3b72e8p-22, -0x1.962faa614a264p-25,
            0x1.67976636cdcaep-29,  0x1.c47b8f2c5317fp-32, -0x1.be5bd431fe34p-34,
            0x1.04cd9d0da6309p-37,  0x1.731e678ac7b88p-41, -0x1.e97e5ad1cb598p-43,
            0x1.5e15dbee8a459p-46,  0x1.0955d7c4c5b55p-50, -0x1.08583481d527ap-51,
            0x1.e06eb7f034239p-55,  0x1.19d698319a724p-61, -0x1.5e4156623ae12p-60,
            0x1.627144896f0bep-63,  0x1.713f73f24930bp-67, -0x1.dc2fbede18e78p-69,
            -0x1.7dd9136da82aep-77, 0x1.ed24408c22717p-76};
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

}  // namespace samebits::detail::sampler
