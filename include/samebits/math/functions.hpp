// The elementary functions of one `float`, `double` or `strict<T>`, on the host and the device.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/math.md.
// Same across: compilers, flags, instruction sets, CPU and GPU.
// Edges:       as in IEEE 754. Subnormals are kept, every NaN result is the canonical one, and
//              errno is never set. On the host, outside a bulk call's callable, they need the
//              default floating-point mode: see `fp_scope`.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/convert.hpp>
#include <samebits/core/float_bits.hpp>
#include <samebits/core/fused.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/math/kernels.hpp>

namespace samebits {
namespace detail {

/// `float`, `double`, or `strict` of either.
template <class T>
concept real_or_strict = real<detail::plain_t<T>>;

/// The function `F` as a callable.
template <class F>
struct SAMEBITS_ABI_TAG elementary {
  template <real_or_strict T>
  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    return scalar::math::apply<F>(static_cast<plain_t<T>>(x));
  }
};

}  // namespace detail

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
  return detail::canonical(detail::pinned::fused_multiply_add(
      static_cast<plain>(a), static_cast<plain>(b), static_cast<plain>(c)));
}

}  // namespace samebits
