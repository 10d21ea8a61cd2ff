// The double functions of two arguments at any values: C's special cases, and exact scaling into
// the range of the attempts. They need the default floating-point mode.
#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/bivariate/attempts.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL::scalar::math {

/// Infinity counts as whole.
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool is_whole(double v) noexcept {
  return !any(is_small(v, 0x1p52)) ||
         to_bits(subtract(add(absolute(v), 0x1p52), 0x1p52)) == magnitude_bits(v);
}

/// It is not for the squares and square roots of doubles.
template <std::same_as<pow_function> F>
SAMEBITS_HOST_DEVICE double at_any(F /*f*/, double x, double y) noexcept {
  const std::uint64_t size = magnitude_bits(x);
  if (magnitude_bits(y) == 0 || to_bits(x) == binary64::one) return 1;
  const bool has_log = size != 0 && size < binary64::infinity;
  if (is_nan(x) || is_nan(y) || (has_log && has_sign_bit(x) && !is_whole(y))) {
    return real_of(binary64::nan);
  }
  const bool grows = (size > binary64::one) != has_sign_bit(y);
  double power = real_of(size == binary64::one ? size : grows ? binary64::infinity : 0);
  if (has_log) {
    const bool is_large = size > binary64::one;
    const double scaled = multiply(real_of(size), is_large ? 0x1p-400 : 0x1p400);
    const power_parts parts = exponential_of(precise_log(scaled, is_large ? 623 : 1423), y);
    if (!any(is_beyond(parts, -1100, 1100))) {
      power = times_power(parts.digits, (bits_of(parts.steps) + 16 * 1023) >> 4 & 0xfff);
    }
  }
  return is_whole(y) && !is_whole(multiply(y, 0.5)) ? signed_like(power, x) : power;
}

template <std::same_as<hypot_function> F>
SAMEBITS_HOST_DEVICE double at_any(F /*f*/, double x, double y) noexcept {
  if (magnitude_bits(x) == binary64::infinity || magnitude_bits(y) == binary64::infinity) {
    return real_of(binary64::infinity);
  }
  const double longer = real_of(larger(magnitude_bits(x), magnitude_bits(y)));
  const int shift = any(is_small(longer, 0x1p-300))  ? 700
                    : any(is_small(longer, 0x1p400)) ? 0
                                                     : -700;
  const auto scale = power_of_two<double>(shift);
  return multiply(length_of(multiply(x, scale), multiply(y, scale)).value,
                  power_of_two<double>(-shift));
}

template <std::same_as<atan2_function> F>
SAMEBITS_HOST_DEVICE double at_any(F /*f*/, double y, double x) noexcept {
  if (is_nan(x) || is_nan(y)) return real_of(binary64::nan);
  folded_point p = fold_point(y, x);
  const double slope = to_bits(p.rise) == 0 ? 0 : is_finite(p.rise) ? divide(p.rise, p.run) : 1;
  if (any(is_small(slope, 0x1p-900)) || !is_finite(p.rise)) {
    p.rise = slope;
    p.run = 1;
  } else {
    const double normalise = any(is_small(p.rise, 0x1p-1022)) ? 0x1p52 : 1;
    const std::uint64_t run = to_bits(multiply(p.run, normalise));
    const std::uint64_t shift = binary64::one - (run & binary64::infinity);
    p.rise = real_of(to_bits(multiply(p.rise, normalise)) + shift);
    p.run = real_of(run + shift);
  }
  return signed_like(angle_of<rounding::nearest>(p), y);
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::math
