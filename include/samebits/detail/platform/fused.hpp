// The fused multiply-add, pinned like the operations of pinned.hpp. It never calls the C library,
// and Clang's -ffast-math, which splits std::fma, cannot see it.
#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal
namespace samebits::SAMEBITS_DETAIL {

/// The number (-1)^negative * digits * 2^exponent.
struct wide_float {
  __uint128_t digits;
  int exponent;
  bool negative;

  /// The position of the highest set bit of `digits`, which is not 0.
  [[nodiscard]] int top() const noexcept {
    const auto high = static_cast<std::uint64_t>(digits >> 64);
    return high != 0 ? 64 + floor_log2(high) : floor_log2(static_cast<std::uint64_t>(digits));
  }

  /// Changes the exponent to `unit`. If that drops any set bit, the lowest bit left is set.
  void align(int unit) noexcept {
    const int shift = smaller(unit - exponent, 127);
    if (shift <= 0) {
      digits <<= -shift;
    } else {
      digits = digits >> shift | (digits << (128 - shift) != 0 ? 1U : 0U);
    }
    exponent = unit;
  }
};

/// `value` is finite.
template <real T>
wide_float to_wide_float(T value) noexcept {
  using format = float_format<T>;
  const bits_t<T> bits = magnitude_bits(value);
  const bits_t<T> binades = larger<bits_t<T>>(bits >> format::fraction_bits, 1) - 1;
  return {bits - (binades << format::fraction_bits), format::min_unit + static_cast<int>(binades),
          has_sign_bit(value)};
}

/// Rounds to nearest even. `value` is not 0.
template <real T>
T from_wide_float(wide_float value) noexcept {
  using format = float_format<T>;
  const bits_t<T> sign = value.negative ? format::sign : 0;
  const int leading = value.exponent + value.top();
  if (leading >= format::max_exponent) return from_bits<T>(sign | format::infinity);
  const int unit = larger(leading - format::fraction_bits, int{format::min_unit});
  value.align(unit - 2);
  const auto digits = static_cast<bits_t<T>>((value.digits + 1 + (value.digits >> 2 & 1)) >> 2);
  const auto binades = static_cast<bits_t<T>>(unit - format::min_unit);
  return from_bits<T>(sign | ((binades << format::fraction_bits) + digits));
}

/// a * b + c with one rounding, for processors that have no such instruction.
template <real T>
[[gnu::noinline, gnu::const, gnu::cold]] T emulated_fma(T a, T b, T c) noexcept {
  if (!is_finite(a) || !is_finite(b) || rank(a) == 0 || rank(b) == 0) {
    return pinned::add(pinned::multiply(a, b), c);
  }
  if (!is_finite(c)) return c;
  if (rank(c) == 0) return pinned::multiply(a, b);
  const wide_float x = to_wide_float(a);
  const wide_float y = to_wide_float(b);
  wide_float sum{x.digits * y.digits, x.exponent + y.exponent, x.negative != y.negative};
  wide_float term = to_wide_float(c);
  // Bits are dropped only from an operand far below the other, so they cannot come to the front.
  const int unit = larger(sum.exponent + sum.top(), term.exponent + term.top()) - 125;
  sum.align(unit);
  term.align(unit);
  if (sum.negative == term.negative) {
    sum.digits += term.digits;
  } else if (sum.digits >= term.digits) {
    sum.digits -= term.digits;
  } else {
    sum = {term.digits - sum.digits, unit, term.negative};
  }
  return sum.digits == 0 ? from_bits<T>(0) : from_wide_float<T>(sum);
}

namespace pinned {

/// a * b + c with one rounding. A build for any x86-64 asks the processor for the instruction.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T fused_multiply_add(T a, T b, T c) noexcept {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4) {
    asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(a) : "f"(a), "f"(b), "f"(c));
  } else {
    asm("fma.rn.f64 %0, %1, %2, %3;" : "=d"(a) : "d"(a), "d"(b), "d"(c));
  }
#elif defined(__x86_64__)
#if !defined(__FMA__)
  if (!__builtin_cpu_supports("fma")) [[unlikely]] {
    return emulated_fma(a, b, c);
  }
#endif
  if constexpr (sizeof(T) == 4) {
    asm volatile("vfmadd213ss {%2, %1, %0|%0, %1, %2}" : "+x"(a) : "x"(b), "x"(c));
  } else {
    asm volatile("vfmadd213sd {%2, %1, %0|%0, %1, %2}" : "+x"(a) : "x"(b), "x"(c));
  }
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) {
    asm volatile("fmadd %s0, %s1, %s2, %s3" : "=w"(a) : "w"(a), "w"(b), "w"(c));
  } else {
    asm volatile("fmadd %d0, %d1, %d2, %d3" : "=w"(a) : "w"(a), "w"(b), "w"(c));
  }
#elif defined(__FP_FAST_FMA)
  if constexpr (sizeof(T) == 4) {
    a = opaque(__builtin_fmaf(opaque(a), opaque(b), opaque(c)));
  } else {
    a = opaque(__builtin_fma(opaque(a), opaque(b), opaque(c)));
  }
#else
  a = emulated_fma(a, b, c);
#endif
  return a;
}

}  // namespace pinned
}  // namespace samebits::SAMEBITS_DETAIL
// NOLINTEND(bugprone-branch-clone)
