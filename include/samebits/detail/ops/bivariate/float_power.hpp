// The estimate of one float's power. Its time is the length of its chain of operations, so it reads
// tables, which vectors would pay for, and evaluates its polynomials as trees.
#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/ops/bivariate/attempts.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits::SAMEBITS_DETAIL::scalar::math {

/// log2 of the positive normal float with those bits, to 2^-43.9 of itself.
template <std::same_as<std::uint32_t> Bits>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE double estimate_one_log2(Bits bits) noexcept {
  constexpr double lowest = 1 - 0x1p-6;
  const std::uint32_t above = bits - as<std::uint32_t>(float{lowest});
  const double m = real_of((std::uint64_t{above % (1U << 23)} << 29) + as<std::uint64_t>(lowest));
  const auto k = static_cast<double>(static_cast<std::int32_t>(above) >> 23);
  const double r = single::fused(m, look_up(pow_inverse(), above >> 19), -1.0);
  const double square = single::multiply(r, r);
  const auto& c = pow_single_log();
  const double start = single::add(k, look_up(pow_log2(), above >> 19));
  const double front = single::fused(single::fused(c[2], r, c[1]), square,
                                     single::fused_multiply_add(r, c[0], start));
  const double back =
      single::fused(single::fused(c[6], r, c[5]), square, single::fused(c[4], r, c[3]));
  return single::fused(back, single::multiply(square, square), front);
}

/// Whether x and x^y are normal floats, and if so sets `estimate`. The exponent is below 128, so
/// that the logarithm's error adds 2^-37.4 to the polynomial's 2^-38.
template <std::same_as<float> Float>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool estimate_one_power(Float x, Float y,
                                                             double& estimate) noexcept {
  using format = float_format<Float>;
  const double exponent = pinned::round_to<double>(y);
  std::uint32_t size = to_bits(x);
  std::uint64_t unbias = 0 - binary64::one;
  if (size - format::hidden_bit >= format::infinity - format::hidden_bit) [[unlikely]] {
    const double whole = single::add(exponent, shifter);
    if (!is_between_powers<-126, 128>(x) || !is_between_powers<0, 50>(y) ||
        to_bits(single::subtract(whole, shifter)) != to_bits(exponent)) {
      return false;
    }
    size -= format::sign;
    unbias += to_bits(whole) << 63;
  }
  constexpr double offset = shifter / 16 + 1023;
  const double log = estimate_one_log2(size);
  const double shifted = single::fused(exponent, log, offset);
  if (any(is_outside(shifted, offset - 125, offset + 128))) [[unlikely]] {
    return false;
  }
  const std::uint64_t steps = to_bits(shifted);
  const double base = real_of(to_bits(look_up(exp_high(), steps)) + unbias + (steps >> 4 << 52));
  const double t = single::fused(exponent, log, single::subtract(offset, shifted));
  const double square = single::multiply(t, t);
  const auto& c = pow_single_exp();
  const double back = single::fused_multiply_add(square, c[4], single::fused(c[3], t, c[2]));
  estimate = single::multiply(single::fused(back, square, single::fused(c[1], t, c[0])), base);
  return true;
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::math
