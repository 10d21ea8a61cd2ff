// The elementary functions of one `float`, `double` or `strict<T>`, on the host and the device.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/specification.md.
// Same across: compilers, flags, instruction sets, flush-to-zero modes, CPU and GPU.
// Edges:       as in IEEE 754. Subnormals are kept, every NaN result is the canonical one, and
//              errno is never set. After `fesetround`, they need an `fp_scope`.
//
// A float function first makes an estimate in double, good to 2^-36. If every value that near
// rounds to the same float, that is the result. Otherwise the double algorithm runs, with its last
// addition rounded to odd, so there is no list of hard arguments. `rsqrt` needs no estimate: one
// step in float from 1 / sqrt(x) rounds correctly for every argument.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/elementary/scalar.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits {

/// e^x.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T exp(T x) noexcept {
  return detail::elementary<detail::exp_function>{}(x);
}

/// 2^x, which is exact at integers.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T exp2(T x) noexcept {
  return detail::elementary<detail::exp2_function>{}(x);
}

/// e^x - 1, without the loss of digits near 0.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T expm1(T x) noexcept {
  return detail::elementary<detail::expm1_function>{}(x);
}

/// The natural logarithm: -infinity at both zeros, and NaN below them.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T log(T x) noexcept {
  return detail::elementary<detail::log_function>{}(x);
}

/// The logarithm to base 2, which is exact at powers of 2.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T log2(T x) noexcept {
  return detail::elementary<detail::log2_function>{}(x);
}

/// The logarithm to base 10. The nearest number to 10^n gives n, if it is normal.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T log10(T x) noexcept {
  return detail::elementary<detail::log10_function>{}(x);
}

/// ln(1 + x), without the loss of digits near 0.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T log1p(T x) noexcept {
  return detail::elementary<detail::log1p_function>{}(x);
}

/// The sine of any finite number of radians, however large.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sin(T x) noexcept {
  return detail::elementary<detail::sin_function>{}(x);
}

/// The cosine of any finite number of radians, however large.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T cos(T x) noexcept {
  return detail::elementary<detail::cos_function>{}(x);
}

/// The tangent of any finite number of radians, however large.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T tan(T x) noexcept {
  return detail::elementary<detail::tan_function>{}(x);
}

/// sin(pi x). At an integer it is a zero of x's sign.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sinpi(T x) noexcept {
  return detail::elementary<detail::sinpi_function>{}(x);
}

/// cos(pi x). Halfway between integers it is +0.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T cospi(T x) noexcept {
  return detail::elementary<detail::cospi_function>{}(x);
}

/// The arcsine, from -pi/2 to pi/2. NaN beyond -1 and 1.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T asin(T x) noexcept {
  return detail::elementary<detail::asin_function>{}(x);
}

/// The arccosine, from 0 to pi. NaN beyond -1 and 1.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T acos(T x) noexcept {
  return detail::elementary<detail::acos_function>{}(x);
}

/// The arctangent, from -pi/2 to pi/2.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T atan(T x) noexcept {
  return detail::elementary<detail::atan_function>{}(x);
}

/// The hyperbolic sine.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sinh(T x) noexcept {
  return detail::elementary<detail::sinh_function>{}(x);
}

/// The hyperbolic cosine.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T cosh(T x) noexcept {
  return detail::elementary<detail::cosh_function>{}(x);
}

/// The hyperbolic tangent.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T tanh(T x) noexcept {
  return detail::elementary<detail::tanh_function>{}(x);
}

/// The inverse of `sinh`.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T asinh(T x) noexcept {
  return detail::elementary<detail::asinh_function>{}(x);
}

/// The inverse of `cosh`: +0 at 1, and NaN below it.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T acosh(T x) noexcept {
  return detail::elementary<detail::acosh_function>{}(x);
}

/// The inverse of `tanh`: infinite at -1 and 1, and NaN beyond them.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T atanh(T x) noexcept {
  return detail::elementary<detail::atanh_function>{}(x);
}

/// 1 / (1 + e^-x).
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sigmoid(T x) noexcept {
  return detail::elementary<detail::sigmoid_function>{}(x);
}

/// The error function.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T erf(T x) noexcept {
  return detail::elementary<detail::erf_function>{}(x);
}

/// 1 - erf(x), without the loss of digits for large x.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T erfc(T x) noexcept {
  return detail::elementary<detail::erfc_function>{}(x);
}

/// The square root, correctly rounded for `double` too.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T sqrt(T x) noexcept {
  return detail::elementary<detail::sqrt_function>{}(x);
}

/// 1 / sqrt(x). At a zero it is an infinity of x's sign.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T rsqrt(T x) noexcept {
  return detail::elementary<detail::rsqrt_function>{}(x);
}

/// The cube root, which is exact for cubes. cbrt(8 x) is exactly 2 cbrt(x).
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T cbrt(T x) noexcept {
  return detail::elementary<detail::cbrt_function>{}(x);
}

/// a * b + c with one rounding, also on a processor that has no such instruction.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T fma(T a, T b, T c) noexcept {
  using plain = detail::plain_t<T>;
  return detail::unflushed<detail::pinned::fused_multiply_add<plain>>(
      static_cast<plain>(a), static_cast<plain>(b), static_cast<plain>(c));
}

}  // namespace samebits
