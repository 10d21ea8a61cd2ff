// Sums of integers of fewer than 64 bits, and of their products, modulo 2^64.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <bool Products, integer T>
SAMEBITS_INLINE std::uint64_t sum_one_by_one(std::size_t first, std::size_t end, const T* x,
                                             const T* y) noexcept {
  std::uint64_t total = 0;
  for (std::size_t i = first; i < end; ++i)
    total += to_uint64(x[i]) * (Products ? to_uint64(y[i]) : 1);
  return total;
}

namespace scalar {

template <integer T, bool Products>
SAMEBITS_ENTRY std::uint64_t sum_short_integers(std::size_t count, const T* x,
                                                const T* y = nullptr) noexcept {
  return sum_one_by_one<Products>(0, count, x, y);
}

}  // namespace scalar
}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/integer_sum.inl>
#include <samebits/detail/simd/each_vector_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The sum of x[0..count), or with `y` of the products x[i] * y[i].
template <integer T, std::same_as<T>... Factor>
  requires(sizeof(T) < 8)
std::uint64_t sum_in_64_bits(std::size_t count, const T* x, const Factor*... y) {
  constexpr bool products = sizeof...(y) != 0;
  SAMEBITS_DISPATCH(sum_short_integers<T, products>(count, x, y...));
}

}  // namespace samebits::SAMEBITS_DETAIL
