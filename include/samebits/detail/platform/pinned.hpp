// Single IEEE 754 operations that no compiler flag can fuse, reorder, approximate or flush.
// NaN results are left as the processor makes them; callers apply `canonical`.
//
// On the device each is inline PTX: --use_fast_math adds .ftz even to __fadd_rn but leaves that
// alone, and the explicit .rn keeps ptxas from fusing. On the host the statements are volatile, so
// that they stay inside the fp_scope that surrounds them.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

// Each macro computes a = a (operation) b, for a T that is float or double.
#if defined(__CUDA_ARCH__)
#define SAMEBITS_INSTRUCTION(ptx, x86, arm, formula)           \
  if constexpr (sizeof(T) == 4) {                              \
    asm(ptx ".rn.f32 %0, %1, %2;" : "=f"(a) : "f"(a), "f"(b)); \
  } else {                                                     \
    asm(ptx ".rn.f64 %0, %1, %2;" : "=d"(a) : "d"(a), "d"(b)); \
  }
#elif defined(__x86_64__) && defined(__AVX__)
#define SAMEBITS_INSTRUCTION(ptx, x86, arm, formula)                               \
  if constexpr (sizeof(T) == 4) {                                                  \
    asm volatile("v" x86 "ss {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b)); \
  } else {                                                                         \
    asm volatile("v" x86 "sd {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b)); \
  }
#elif defined(__x86_64__)
#define SAMEBITS_INSTRUCTION(ptx, x86, arm, formula)           \
  if constexpr (sizeof(T) == 4) {                              \
    asm volatile(x86 "ss {%1, %0|%0, %1}" : "+x"(a) : "x"(b)); \
  } else {                                                     \
    asm volatile(x86 "sd {%1, %0|%0, %1}" : "+x"(a) : "x"(b)); \
  }
#elif defined(__aarch64__)
#define SAMEBITS_INSTRUCTION(ptx, x86, arm, formula)               \
  if constexpr (sizeof(T) == 4) {                                  \
    asm volatile(arm " %s0, %s1, %s2" : "=w"(a) : "w"(a), "w"(b)); \
  } else {                                                         \
    asm volatile(arm " %d0, %d1, %d2" : "=w"(a) : "w"(a), "w"(b)); \
  }
#else
#define SAMEBITS_INSTRUCTION(ptx, x86, arm, formula) \
  a = opaque(a);                                     \
  b = opaque(b);                                     \
  a = opaque(formula);
#endif

// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal
namespace samebits::SAMEBITS_DETAIL::pinned {

/// Hides `value` from the optimiser, which then cannot merge its making with its use.
template <number T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T opaque(T value) noexcept {
#if !defined(__CUDA_ARCH__)
  if constexpr (integer<T>) {
    asm volatile("" : "+r"(value));
  } else {
#if defined(__x86_64__)
    asm volatile("" : "+x"(value));
#elif defined(__aarch64__)
    asm volatile("" : "+w"(value));
#else
    asm volatile("" : "+m"(value));
#endif
  }
#endif
  return value;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T add(T a, T b) noexcept {
  SAMEBITS_INSTRUCTION("add", "add", "fadd", a + b)
  return a;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T subtract(T a, T b) noexcept {
  SAMEBITS_INSTRUCTION("sub", "sub", "fsub", a - b)
  return a;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T multiply(T a, T b) noexcept {
  SAMEBITS_INSTRUCTION("mul", "mul", "fmul", a * b)
  return a;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T divide(T a, T b) noexcept {
  SAMEBITS_INSTRUCTION("div", "div", "fdiv", a / b)
  return a;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T square_root(T a) noexcept {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4) {
    asm("sqrt.rn.f32 %0, %0;" : "+f"(a));
  } else {
    asm("sqrt.rn.f64 %0, %0;" : "+d"(a));
  }
#elif defined(__x86_64__)
  const T b = a;  // the scalar instruction takes the root of its last source
  SAMEBITS_INSTRUCTION("", "sqrt", "", b)
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) {
    asm volatile("fsqrt %s0, %s0" : "+w"(a));
  } else {
    asm volatile("fsqrt %d0, %d0" : "+w"(a));
  }
#else
  a = opaque(static_cast<T>(__builtin_sqrt(opaque(a))));  // rounding twice is harmless for a root
#endif
  return a;
}

/// Converts to a floating-point type, rounding to nearest even.
template <real To, number From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To round_to(From value) noexcept {
#if defined(__CUDA_ARCH__)
  To result;
  if constexpr (std::same_as<From, float> && std::same_as<To, double>) {
    asm("cvt.f64.f32 %0, %1;" : "=d"(result) : "f"(value));
  } else if constexpr (std::same_as<From, double> && std::same_as<To, float>) {
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(result) : "d"(value));
  } else {
    result = static_cast<To>(value);
  }
  return result;
#else
  return opaque(static_cast<To>(opaque(value)));
#endif
}

}  // namespace samebits::SAMEBITS_DETAIL::pinned

#undef SAMEBITS_INSTRUCTION
// NOLINTEND(bugprone-branch-clone)
