// Floating-point values as bit patterns. Tests for NaN, infinity and sign are done here on
// integers, because fast-math modes delete or flush the floating-point ones.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct float_format {
  using bits = bits_t<T>;
  static constexpr int precision = sizeof(T) == 4 ? 24 : 53;
  static constexpr int fraction_bits = precision - 1;
  /// Finite values are below 2^max_exponent.
  static constexpr int max_exponent = sizeof(T) == 4 ? 128 : 1024;
  /// Every value is a multiple of 2^min_unit.
  static constexpr int min_unit = 3 - max_exponent - precision;
  static constexpr bits sign = bits{1} << (bit_count<T> - 1);
  static constexpr bits hidden_bit = bits{1} << fraction_bits;
  static constexpr bits infinity = sign - hidden_bit;
  static constexpr bits nan = infinity | (hidden_bit >> 1);
  static constexpr bits one = static_cast<bits>(max_exponent - 1) << fraction_bits;
};

/// Hides where `bits` came from, so that no assumption about NaN or signed zero reaches it.
template <class Bits>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Bits opaque_bits(Bits bits) noexcept {
#if defined(__CUDA_ARCH__)
  // For sm_120, nvcc turns work on a float's bits back into instructions that fast math flushes.
  // With an empty statement here, nvcc 13.0 can read a register that nothing wrote.
  if constexpr (sizeof(Bits) == 4) asm("mov.b32 %0, %1;" : "=r"(bits) : "r"(bits));
#else
  asm("" : "+r"(bits));
#endif
  return bits;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bits_t<T> to_bits(T value) noexcept {
  return opaque_bits(__builtin_bit_cast(bits_t<T>, value));
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T from_bits(bits_t<T> bits) noexcept {
  return __builtin_bit_cast(T, opaque_bits(bits));
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bits_t<T> magnitude_bits(T value) noexcept {
  return to_bits(value) & ~float_format<T>::sign;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_nan(T value) noexcept {
  return magnitude_bits(value) > float_format<T>::infinity;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_finite(T value) noexcept {
  return magnitude_bits(value) < float_format<T>::infinity;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool has_sign_bit(T value) noexcept {
  return (to_bits(value) & float_format<T>::sign) != 0;
}

/// Replaces any NaN by the library's one NaN; processors disagree on sign and payload.
template <number T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T canonical(T value) noexcept {
  if constexpr (real<T>) {
    if (is_nan(value)) [[unlikely]] {
      return from_bits<T>(float_format<T>::nan);
    }
  }
  return value;
}

/// An integer that orders values other than NaN as IEEE 754 compares them: both zeros give 0.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE std::make_signed_t<bits_t<T>> rank(T value) noexcept {
  const auto magnitude = static_cast<std::make_signed_t<bits_t<T>>>(magnitude_bits(value));
  return has_sign_bit(value) ? -magnitude : magnitude;
}

/// The greatest value below `value`, which is finite.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T next_down(T value) noexcept {
  return from_bits<T>(rank(value) > 0 ? to_bits(value) - 1
                                      : (to_bits(value) | float_format<T>::sign) + 1);
}

/// 2^exponent, which is a normal number.
template <real T>
SAMEBITS_HOST_DEVICE constexpr T power_of_two(int exponent) noexcept {
  using format = float_format<T>;
  const auto field = static_cast<bits_t<T>>(exponent + format::max_exponent - 1);
  return __builtin_bit_cast(T, static_cast<bits_t<T>>(field << format::fraction_bits));
}

}  // namespace samebits::SAMEBITS_DETAIL
