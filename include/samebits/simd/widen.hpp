#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/convert.hpp>
#include <samebits/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/simd/widen.inl>
#include <samebits/simd/each_isa.inl>

namespace samebits::detail {

/// Converts floats to doubles, as `convert` does. It needs the default floating-point mode.
template <std::same_as<float> Float>
SAMEBITS_ABI_TAG void widen(const Float* from, std::size_t count, double* to) {
  SAMEBITS_DISPATCH(widen_all(from, count, to));
}

}  // namespace samebits::detail
