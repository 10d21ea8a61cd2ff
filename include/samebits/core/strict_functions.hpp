// The functions of <cmath> that have one right answer, for `strict<T>` and mostly for `T` too, on
// the host, on the device and in constant expressions. core/strict.hpp includes them.
//
// Bits:        C's. Every NaN counts as the canonical one, whose sign is clear.
// Same across: all that `strict<T>` is the same across.
// Edges:       errno is not set. Beside a `strict<T>`, an argument may be a `T` or an integer.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/on_bits.hpp>
#include <samebits/detail/platform/strictly.hpp>

namespace samebits::inline SAMEBITS_ABI {

// For a plain number, these four would be ambiguous with libc++'s after a using-directive.

template <real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr bool isnan(detail::passed<strict<T>> x) noexcept {
  return detail::holds_nan(x);
}

template <real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr bool isfinite(detail::passed<strict<T>> x) noexcept {
  return detail::on_bits<T>::is_finite(detail::held_bits(x));
}

template <real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr bool isinf(detail::passed<strict<T>> x) noexcept {
  return detail::on_bits<T>::magnitude(detail::held_bits(x)) == detail::float_format<T>::infinity;
}

template <real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr bool signbit(detail::passed<strict<T>> x) noexcept {
  return detail::observed_bits(x) >= detail::float_format<T>::sign;
}

template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T fabs(detail::passed<T> x) noexcept {
  using on_bits = detail::on_bits<detail::plain_t<T>>;
  return detail::compiling() ? detail::result_from<T>(on_bits::magnitude(detail::held_bits(x)))
                             : detail::result_as<T>(detail::strictly::magnitude(detail::held(x)));
}

template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T abs(detail::passed<T> x) noexcept {
  return samebits::fabs(x);
}

template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T floor(detail::passed<T> x) noexcept {
  return detail::whole_number<detail::toward::below>(x);
}

template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T ceil(detail::passed<T> x) noexcept {
  return detail::whole_number<detail::toward::above>(x);
}

template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T trunc(detail::passed<T> x) noexcept {
  return detail::whole_number<detail::toward::zero>(x);
}

/// The nearest integer. Ties go away from 0.
template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T round(detail::passed<T> x) noexcept {
  return detail::whole_number<detail::toward::nearest>(x);
}

/// x * 2^power, rounded once.
template <detail::holds_real T>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T ldexp(detail::passed<T> x, int power) noexcept {
  return detail::result_from<T>(
      detail::on_bits<detail::plain_t<T>>::scaled(detail::held_bits(x), power));
}

template <class A, class B, class T = detail::joint_t<A, B>>
  requires detail::real_pair<A, B>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T copysign(detail::passed<A> magnitude,
                                                        detail::passed<B> sign) noexcept {
  return detail::result_from<T>(detail::on_bits<detail::plain_t<T>>::with_sign(
      detail::held_bits<T>(magnitude), detail::observed_bits<T>(sign)));
}

/// x - n * y, where n is x / y truncated. It is exact, and has the sign of x.
template <class A, class B, class T = detail::joint_t<A, B>>
  requires detail::real_pair<A, B>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T fmod(detail::passed<A> x,
                                                    detail::passed<B> y) noexcept {
  return detail::result_from<T>(detail::on_bits<detail::plain_t<T>>::remainder(
      detail::held_bits<T>(x), detail::held_bits<T>(y)));
}

/// Orders -0 below +0, which C leaves open. Unlike `minimum`, it skips a NaN.
template <class A, class B, class T = detail::joint_t<A, B>>
  requires detail::real_pair<A, B>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T fmin(detail::passed<A> a,
                                                    detail::passed<B> b) noexcept {
  return detail::result_from<T>(detail::on_bits<detail::plain_t<T>>::template extreme<false>(
      detail::held_bits<T>(a), detail::held_bits<T>(b)));
}

/// Orders -0 below +0, which C leaves open. Unlike `maximum`, it skips a NaN.
template <class A, class B, class T = detail::joint_t<A, B>>
  requires detail::real_pair<A, B>
[[nodiscard]] SAMEBITS_HOST_DEVICE constexpr T fmax(detail::passed<A> a,
                                                    detail::passed<B> b) noexcept {
  return detail::result_from<T>(detail::on_bits<detail::plain_t<T>>::template extreme<true>(
      detail::held_bits<T>(a), detail::held_bits<T>(b)));
}

}  // namespace samebits::inline SAMEBITS_ABI
