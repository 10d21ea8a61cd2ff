// A function of two numbers.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/bivariate/attempts.hpp>
#include <samebits/detail/ops/bivariate/edges.hpp>
#include <samebits/detail/ops/bivariate/float_power.hpp>
#include <samebits/detail/ops/bivariate/ties.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits::SAMEBITS_DETAIL {
namespace scalar::math {

/// The result at any arguments, on any processor. A float comes from the double function, unless
/// twice its error could cross a tie.
template <class F, real T>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE T settle_two(T narrow_x, T narrow_y) noexcept {
  const double x = pinned::round_to<double>(narrow_x);
  const double y = pinned::round_to<double>(narrow_y);
  const double value = at_any(F{}, x, y);
  if constexpr (std::same_as<T, double>) {
    return canonical(value);
  } else {
    const float inner = narrowed(multiply(value, 1 - 0x1p-51));
    const float outer = narrowed(multiply(value, 1 + 0x1p-51));
    if (to_bits(inner) == to_bits(outer)) return canonical(inner);
    const double above = is_finite(outer) ? absolute(pinned::round_to<double>(outer)) : 0x1p128;
    const double tie = multiply(add(absolute(pinned::round_to<double>(inner)), above), 0.5);
    const int side = side_of_tie(F{}, x, y, tie);
    return side < 0 || (side == 0 && to_bits(inner) % 2 == 0) ? inner : outer;
  }
}

template <class F, real T>
SAMEBITS_HOST_DEVICE inline T attempt_or_settle(T x, T y) noexcept {
  constexpr bool is_float = std::same_as<T, float>;
  if constexpr (is_float && std::same_as<F, pow_function>) {
    double estimate = 0;
    if (can_run_single() && estimate_one_power(x, y, estimate) && !any(is_near_tie(estimate)))
        [[likely]] {
      return narrowed(estimate);
    }
    if (to_bits(x) == 0 && to_bits(y) - 1 < float_format<T>::infinity) return x;
  } else if (can_run_single() && !(is_float && any_subnormal(x, y))) [[likely]] {
    // A thread that flushes would have read a subnormal float as 0.
    const auto tried =
        single::math::attempt_at<T>(F{}, pinned::round_to<double>(x), pinned::round_to<double>(y));
    if (!any(tried.doubtful)) [[likely]] {
      return pinned::round_to<T>(tried.value);
    }
  }
#if defined(__CUDA_ARCH__)
  return settle_two<F>(x, y);
#else
  return without_flushing<settle_two<F, T>>(x, y);
#endif
}

/// The tests of a constant exponent fold away.
template <class F, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T apply_two(T x, T y) noexcept {
  if constexpr (std::same_as<F, pow_function>) {
    const auto exponent = as<bits_t<T>>(y);
    if (exponent == as<bits_t<T>>(T{2})) return unflushed<pinned::multiply<T>>(x, x);
    if (exponent == as<bits_t<T>>(T{0.5}) && !has_sign_bit(x)) {
      return unflushed<pinned::square_root<T>>(x);
    }
  }
  return attempt_or_settle<F>(x, y);
}

}  // namespace scalar::math

/// A real of precision `T`, plain or strict, or an integer.
template <class X, class T>
concept suits_precision = real<T> && (integer<X> || std::same_as<plain_t<X>, T>);

template <class X, class Y>
concept one_precision = suits_precision<X, plain_t<Y>> || suits_precision<Y, plain_t<X>>;

/// Strict if either is.
template <class X, class Y>
using result_of_two = std::conditional_t<integer<X> || (real<X> && !integer<Y>), Y, X>;

/// The kernels take any NaN and round every step, so they need none of `strict`'s care on the way
/// in or out.
template <real T, class X>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T as_argument(X x) noexcept {
  if constexpr (integer<X>) {
    return rounded_to<T>(x);
  } else {
    return __builtin_bit_cast(T, x);
  }
}

template <class X>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_odd_integer([[maybe_unused]] X x) noexcept {
  if constexpr (integer<X>) {
    return x % 2 != 0;
  } else {
    return false;
  }
}

/// `was_odd` says that y is an odd integer's nearest real, which may be even.
template <class F, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T apply_to_numbers(T x, T y, bool was_odd) noexcept {
  const T result = scalar::math::apply_two<F>(x, y);
  if (!std::same_as<F, pow_function> || !was_odd || is_nan(result)) return result;
  return from_bits<T>(to_bits(result) | (to_bits(x) & float_format<T>::sign));
}

/// The function `F` as a callable.
template <class F>
struct bivariate {
  template <class X, one_precision<X> Y>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE result_of_two<X, Y> operator()(X x, Y y) const noexcept {
    using result = result_of_two<X, Y>;
    using T = plain_t<result>;
    return __builtin_bit_cast(
        result, apply_to_numbers<F>(as_argument<T>(x), as_argument<T>(y), is_odd_integer(y)));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
