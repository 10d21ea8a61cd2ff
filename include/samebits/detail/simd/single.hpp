// The one-lane case once more, for calls that compute a single value: `scalar::single`.
//
// A build for any x86-64 asks for FMA at each `scalar::fused`, and copies the operands that SSE
// overwrites. Code in `scalar::single` does neither, and so runs only after `can_run_single()`:
//
//   #define SAMEBITS_KERNEL_FILE <samebits/some/kernel.inl>
//   #include <samebits/detail/simd/single.inl>
//   ... scalar::can_run_single() ? scalar::single::f(x, y) : scalar::f(x, y)
//
// The operations here hide those of scalar.inl. On other processors and on
// the device, `scalar::single` is `scalar` itself.
#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>

// NOLINTBEGIN(bugprone-branch-clone): it takes all `asm` statements for equal
namespace samebits::SAMEBITS_DETAIL::scalar {

#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
#define SAMEBITS_SINGLE_KERNELS

/// Every processor with FMA has the other instructions here too.
SAMEBITS_INLINE bool can_run_single() noexcept {
#if defined(__FMA__)
  return true;
#else
  return static_cast<bool>(__builtin_cpu_supports("fma"));
#endif
}

namespace single {

// Only GCC can be offered memory for an operand: Clang would put a register there.
#if defined(__clang__)
#define SAMEBITS_LAST "x"
#else
#define SAMEBITS_LAST "xm"
#endif

/// An instruction on a T, with the rest of `asm`'s arguments. It is volatile, so that it moves
/// neither ahead of the test nor out of an fp_scope.
#define SAMEBITS_ON_REAL(instruction, ...)       \
  if constexpr (sizeof(T) == 4) {                \
    asm volatile(instruction "ss " __VA_ARGS__); \
  } else {                                       \
    asm volatile(instruction "sd " __VA_ARGS__); \
  }

#define SAMEBITS_OF_TWO(name, instruction)                                                        \
  template <real T>                                                                               \
  SAMEBITS_INLINE T name(T a, T b) noexcept {                                                     \
    SAMEBITS_ON_REAL(instruction, "{%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), SAMEBITS_LAST(b)) \
    return a;                                                                                     \
  }

SAMEBITS_OF_TWO(add, "vadd")
SAMEBITS_OF_TWO(subtract, "vsub")
SAMEBITS_OF_TWO(multiply, "vmul")
SAMEBITS_OF_TWO(divide, "vdiv")

// These two return NaN if `b` is one.
SAMEBITS_OF_TWO(lesser_or_nan, "vmin")
SAMEBITS_OF_TWO(greater_or_nan, "vmax")

template <real T>
SAMEBITS_INLINE T fused(T a, T b, T c) noexcept {
  SAMEBITS_ON_REAL("vfmadd213", "{%3, %2, %0|%0, %2, %3}" : "=x"(a) : "%0"(a), "x"(b),
                   SAMEBITS_LAST(c))
  return a;
}

template <real T>
SAMEBITS_INLINE T fused_multiply_add(T a, T b, T c) noexcept {
  SAMEBITS_ON_REAL("vfmadd231", "{%2, %1, %0|%0, %1, %2}" : "+x"(c) : "x"(a), SAMEBITS_LAST(b))
  return c;
}

template <real T>
SAMEBITS_INLINE T residual(T a, T b, T c) noexcept {
  SAMEBITS_ON_REAL("vfnmadd231", "{%2, %1, %0|%0, %1, %2}" : "+x"(c) : "x"(a), SAMEBITS_LAST(b))
  return c;
}

SAMEBITS_INLINE double horner_step(double a, double b, const double& c) noexcept {
  asm volatile("vfmadd213sd {%2, %1, %0|%0, %1, %2}" : "+x"(a) : "x"(b), "m"(c));
  return a;
}

// A trip to the integer registers and back takes as long as two multiplications.
#define SAMEBITS_ON_BITS(name, instruction)                            \
  SAMEBITS_INLINE double name(double v, std::uint64_t bits) noexcept { \
    using words __attribute__((vector_size(16))) = std::uint64_t;      \
    asm volatile(instruction " {%2, %1, %0|%0, %1, %2}"                \
                 : "=x"(v)                                             \
                 : "x"(v), SAMEBITS_LAST((words{bits, 0})));           \
    return v;                                                          \
  }

SAMEBITS_ON_BITS(and_bits, "vandpd")
SAMEBITS_ON_BITS(or_bits, "vorpd")
SAMEBITS_ON_BITS(xor_bits, "vxorpd")

#undef SAMEBITS_ON_BITS
#undef SAMEBITS_OF_TWO
#undef SAMEBITS_ON_REAL
#undef SAMEBITS_LAST

SAMEBITS_INLINE double at_most(double a, double high) noexcept { return lesser_or_nan(high, a); }

SAMEBITS_INLINE double clamp(double v, double low, double high) noexcept {
  return lesser_or_nan(high, greater_or_nan(low, v));
}

// `select` is never a branch, which would often be mispredicted. A rare case belongs under
// `if (any(m))`.

SAMEBITS_INLINE std::uint64_t select(mask<double> where, std::uint64_t yes,
                                     std::uint64_t no) noexcept {
  return no ^ ((yes ^ no) & opaque_bits(0 - std::uint64_t{where.bits}));
}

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
// NOLINTEND(bugprone-branch-clone)
