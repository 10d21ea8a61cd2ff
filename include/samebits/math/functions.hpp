// The elementary functions of one `float`, `double` or `strict<T>`, on the host and the device.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/specification.md.
// Same across: compilers, flags, instruction sets, flush-to-zero modes, CPU and GPU.
// Edges:       as in IEEE 754. Subnormals are kept, every NaN result is the canonical one, and
//              errno is never set. After `fesetround`, they need an `fp_scope`.
#pragma once

#include <concepts>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// `float`, `double`, or `strict` of either.
template <class T>
concept real_or_strict = real<detail::plain_t<T>>;

/// Whether a subnormal can count in `F` of `x`. A double has low parts far below itself. Only the
/// two functions that decay have tiny results elsewhere, and they soon reach 0 in any mode.
template <class F, real T>
SAMEBITS_INLINE bool nears_subnormals(T x) noexcept {
  constexpr bool is_float = std::same_as<T, float>;
  if constexpr (std::same_as<F, exp_function> || std::same_as<F, sigmoid_function>) {
    constexpr auto first = __builtin_bit_cast(bits_t<T>, T{is_float ? -87 : -700});
    constexpr auto last = __builtin_bit_cast(bits_t<T>, T{is_float ? -110 : -750});
    return to_bits(x) - first < last - first;
  } else {
    return is_tiny<is_float ? -100 : -200>(x);
  }
}

/// The function `F` as a callable.
template <class F>
struct elementary {
  template <real_or_strict T>
  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    const auto value = static_cast<plain_t<T>>(x);
#if !defined(__CUDA_ARCH__)
    if (nears_subnormals<F>(value)) [[unlikely]] {
      return without_flushing<scalar::math::apply<F, plain_t<T>>>(value);
    }
#endif
    return scalar::math::apply<F>(value);
  }
};

}  // namespace SAMEBITS_DETAIL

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
