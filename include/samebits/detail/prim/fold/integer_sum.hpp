// Sums of integers of fewer than 64 bits, and of their products, modulo 2^64.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/integer_sum.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The sum of x[0..count), or with `y` of the products x[i] * y[i].
template <integer T, std::same_as<T>... Factor>
  requires(sizeof(T) < 8)
std::uint64_t sum_in_64_bits(std::size_t count, const T* x, const Factor*... y) {
  constexpr bool products = sizeof...(y) != 0;
  SAMEBITS_DISPATCH(sum_short_integers<T, products>(count, x, y...));
}

}  // namespace samebits::SAMEBITS_DETAIL
