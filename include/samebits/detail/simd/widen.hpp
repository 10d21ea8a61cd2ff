#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/simd/widen.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Converts to a type of twice the size, as `convert` does. It needs the default floating-point
/// mode.
template <stored_real From, real To>
  requires(sizeof(To) == 2 * sizeof(From))
void widen(const From* from, std::size_t count, To* to) {
  SAMEBITS_DISPATCH(widen_all(from, count, to));
}

}  // namespace samebits::SAMEBITS_DETAIL
