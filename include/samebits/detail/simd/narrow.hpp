#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/simd/narrow.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Rounds floats, whose NaNs are canonical, to 16 bits. It needs the default floating-point mode.
template <int Precision>
void narrow(const float* from, std::size_t count, float16<Precision>* to) {
  SAMEBITS_DISPATCH(narrow_all(from, count, to));
}

}  // namespace samebits::SAMEBITS_DETAIL
