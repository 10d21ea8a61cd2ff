// The one-lane case once more, for calls that compute a single value: `scalar::single`.
//
// A build for any x86-64 asks for FMA at each `scalar::fused`, and copies the operands that SSE
// overwrites. Code in `scalar::single` does neither, and so runs only after `can_run_single()`:
//
//   #define SAMEBITS_KERNEL_FILE <samebits/some/kernel.inl>
//   #include <samebits/detail/simd/single.inl>
//   ... scalar::can_run_single() ? scalar::single::f(x, y) : scalar::f(x, y)
//
// The operations here hide those of scalar.inl, and take doubles only. On other processors and on
// the device, `scalar::single` is `scalar` itself.
#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL::scalar {

#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
#define SAMEBITS_SINGLE_KERNELS

SAMEBITS_INLINE bool can_run_single() noexcept {
#if defined(__FMA__)
  return true;
#else
  return __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
#endif
}

namespace single {

// Only GCC can be offered memory for an operand: Clang would put a register there.
#if defined(__clang__)
#define SAMEBITS_LAST "x"
#else
#define SAMEBITS_LAST "xm"
#endif

// The statements are volatile, so that none moves ahead of the test or out of an fp_scope.
#define SAMEBITS_OF_TWO(name, instruction, last)                                      \
  SAMEBITS_INLINE double name(double a, double b) noexcept {                          \
    asm volatile(instruction " {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), last(b)); \
    return a;                                                                         \
  }

SAMEBITS_OF_TWO(add, "vaddsd", SAMEBITS_LAST)
SAMEBITS_OF_TWO(subtract, "vsubsd", SAMEBITS_LAST)
SAMEBITS_OF_TWO(multiply, "vmulsd", SAMEBITS_LAST)
SAMEBITS_OF_TWO(divide, "vdivsd", SAMEBITS_LAST)

// These two return NaN if `b` is one.
SAMEBITS_OF_TWO(lesser_or_nan, "vminsd", "x")
SAMEBITS_OF_TWO(greater_or_nan, "vmaxsd", "x")

// A trip to the integer registers and back takes as long as two multiplications.
SAMEBITS_OF_TWO(and_reals, "vandpd", "x")
SAMEBITS_OF_TWO(or_reals, "vorpd", "x")
SAMEBITS_OF_TWO(xor_reals, "vxorpd", "x")

SAMEBITS_INLINE double fused(double a, double b, double c) noexcept {
  asm volatile("vfmadd213sd {%3, %2, %0|%0, %2, %3}" : "=x"(a) : "%0"(a), "x"(b), SAMEBITS_LAST(c));
  return a;
}

SAMEBITS_INLINE double fused_multiply_add(double a, double b, double c) noexcept {
  asm volatile("vfmadd231sd {%2, %1, %0|%0, %1, %2}" : "+x"(c) : "x"(a), SAMEBITS_LAST(b));
  return c;
}

SAMEBITS_INLINE double residual(double a, double b, double c) noexcept {
  asm volatile("vfnmadd231sd {%2, %1, %0|%0, %1, %2}" : "+x"(c) : "x"(a), SAMEBITS_LAST(b));
  return c;
}

#undef SAMEBITS_OF_TWO
#undef SAMEBITS_LAST

SAMEBITS_INLINE double at_most(double a, double high) noexcept { return lesser_or_nan(high, a); }

SAMEBITS_INLINE double clamp(double v, double low, double high) noexcept {
  return lesser_or_nan(high, greater_or_nan(low, v));
}

SAMEBITS_INLINE double and_bits(double v, std::uint64_t bits) noexcept {
  return and_reals(v, real_of(bits));
}

SAMEBITS_INLINE double or_bits(double v, std::uint64_t bits) noexcept {
  return or_reals(v, real_of(bits));
}

SAMEBITS_INLINE double xor_bits(double v, std::uint64_t bits) noexcept {
  return xor_reals(v, real_of(bits));
}

using scalar::select;

/// Never a branch, which would often be mispredicted. A rare case belongs under `if (any(m))`.
SAMEBITS_INLINE double select(mask<double> where, double yes, double no) noexcept {
  const double sign = real_of(0 - std::uint64_t{where.bits});
  asm volatile("vblendvpd {%3, %2, %1, %0|%0, %1, %2, %3}"
               : "=x"(no)
               : "x"(no), "x"(yes), "x"(sign));
  return no;
}

}  // namespace single

#else

SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool can_run_single() noexcept { return true; }

namespace single = scalar;

#endif

}  // namespace samebits::SAMEBITS_DETAIL::scalar
