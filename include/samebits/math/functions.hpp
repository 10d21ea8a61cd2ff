// The elementary functions of one `float`, `double` or `strict<T>`, on the host and the device.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/specification.md.
// Same across: compilers, flags, instruction sets, flush-to-zero modes, CPU and GPU.
// Edges:       as in IEEE 754. Subnormals are kept, every NaN result is the canonical one, and
//              errno is never set. After `fesetround`, they need an `fp_scope`.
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

/// The hyperbolic tangent.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T tanh(T x) noexcept {
  return detail::elementary<detail::tanh_function>{}(x);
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

/// a * b + c with one rounding, also on a processor that has no such instruction.
template <detail::real_or_strict T>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T fma(T a, T b, T c) noexcept {
  using plain = detail::plain_t<T>;
  return detail::unflushed<detail::pinned::fused_multiply_add<plain>>(
      static_cast<plain>(a), static_cast<plain>(b), static_cast<plain>(c));
}

}  // namespace samebits
