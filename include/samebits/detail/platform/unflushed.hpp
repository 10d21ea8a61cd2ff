// Scalar results that do not depend on whether the thread flushes subnormals to zero.
//
// Reading the floating-point mode costs many times what an operation does, and a program that is
// linked with -ffast-math would have to change it for every one. So the values decide: only those
// that a subnormal could have touched are computed in the default mode. The device never flushes.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The least normal number is 2^least_exponent.
template <real T>
inline constexpr int least_exponent = 2 - float_format<T>::max_exponent;

/// Whether |x| is from 2^Low to below 2^High, which may be infinity.
template <int Low, int High, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_between_powers(T x) noexcept {
  constexpr auto low = __builtin_bit_cast(bits_t<T>, power_of_two<T>(Low));
  constexpr auto span = static_cast<bits_t<T>>(High - Low) << float_format<T>::fraction_bits;
  return magnitude_bits(x) - low < span;
}

/// Whether |x| is below 2^Exponent, and not 0.
template <int Exponent, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_tiny(T x) noexcept {
  constexpr auto limit = __builtin_bit_cast(bits_t<T>, power_of_two<T>(Exponent));
  return 2 * to_bits(x) - 1 < 2 * limit - 1;
}

template <real... T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool any_subnormal(T... x) noexcept {
  return (is_tiny<least_exponent<T>>(x) || ...);
}

/// Whether flushing cannot have changed a sum, product, quotient or root that came out as `result`.
/// It turns the last three into 0, infinity or NaN, and a sum this large ignores a subnormal term.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_clear_of_subnormals(T result) noexcept {
  using format = float_format<T>;
  return is_between_powers<least_exponent<T> + format::precision + 2, format::max_exponent>(result);
}

/// `Function(x...)` in the default mode, with the canonical NaN.
template <auto Function, class... T>
[[gnu::noinline, gnu::cold, gnu::const]] auto without_flushing(T... x) noexcept {
  return canonical(in_default_mode([=] { return Function(x...); }));
}

/// One pinned operation, with the canonical NaN.
template <auto Operation, real... T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE auto unflushed(T... x) noexcept {
  const auto result = Operation(x...);
#if defined(__CUDA_ARCH__)
  return canonical(result);
#else
  // In a fused multiply-add, a subnormal can count beside a result of any size.
  if (!is_clear_of_subnormals(result) || (sizeof...(x) == 3 && any_subnormal(x...))) [[unlikely]] {
    // Zeros are common, and are right as they are if no operand is near an end of the range.
    const bool moderate = ((magnitude_bits(x) == 0 || is_between_powers<-60, 60>(x)) && ...);
    if (!moderate || magnitude_bits(result) != 0) return without_flushing<Operation>(x...);
  }
  return result;
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL
