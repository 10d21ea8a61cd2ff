// The last stage of a float function of two arguments, for results that a double cannot tell from a
// tie. `side_of_tie(f, x, y, tie)` is the sign of |f(x, y)| - tie. The arguments are finite floats,
// and `tie` is halfway between the two floats around |f(x, y)|.
#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/bivariate/attempts.hpp>
#include <samebits/detail/ops/bivariate/edges.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL::scalar::math {

/// A two's complement number with 64 bits before the point and 192 after it.
class fixed_point {
 public:
  fixed_point() = default;

  /// |value|, truncated.
  SAMEBITS_HOST_DEVICE explicit fixed_point(double value) noexcept {
    const std::uint64_t digits = to_bits(value) % binary64::hidden_bit + binary64::hidden_bit;
    int shift = static_cast<int>(magnitude_bits(value) >> 52) - 1075 + 192;
    for (std::uint32_t& word : words_) {
      if (shift > -64 && shift < 32) {
        word = static_cast<std::uint32_t>(shift < 0 ? digits >> -shift : digits << shift);
      }
      shift -= 32;
    }
  }

  /// Multiplies a number that is not negative by over / under, and truncates.
  SAMEBITS_HOST_DEVICE void scale(std::uint32_t over, std::uint32_t under) noexcept {
    std::uint64_t carry = 0;
    for (std::uint32_t& word : words_) {
      carry = (carry >> 32) + std::uint64_t{word} * over;
      word = static_cast<std::uint32_t>(carry);
    }
    std::uint64_t rest = 0;
    for (int i = size - 1; i >= 0; --i) {
      rest = rest << 32 | words_[i];
      words_[i] = static_cast<std::uint32_t>(rest / under);
      rest %= under;
    }
  }

  SAMEBITS_HOST_DEVICE void add(const fixed_point& term, bool negate) noexcept {
    std::uint64_t carry = negate ? std::uint64_t{1} << 32 : 0;
    for (int i = 0; i < size; ++i) {
      carry = (carry >> 32) + words_[i] + (negate ? ~term.words_[i] : term.words_[i]);
      words_[i] = static_cast<std::uint32_t>(carry);
    }
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE int sign() const noexcept {
    std::uint32_t all = 0;
    for (const std::uint32_t word : words_) all |= word;
    return all == 0 ? 0 : words_[size - 1] >> 31 == 0 ? 1 : -1;
  }

 private:
  static constexpr int size = 8;
  std::uint32_t words_[size]{};  // the lowest first
};

/// A positive double of at most 25 bits, as digits * 2^(exponent - 24).
struct short_real {
  SAMEBITS_HOST_DEVICE explicit short_real(double v) noexcept
      : digits(static_cast<std::uint32_t>(to_bits(v) >> 28) % one + one),
        exponent(static_cast<int>(to_bits(v) >> 52) - 1023) {}

  static constexpr std::uint32_t one = 1U << 24;
  std::uint32_t digits;
  int exponent;
};

/// Adds weight * atanh(p / q) within 2^-184, for p / q <= 1/3.
template <std::same_as<fixed_point> Sum>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE void add_atanh(Sum& sum, double weight, std::uint32_t p,
                                                   std::uint32_t q) noexcept {
  Sum power{weight};
  for (std::uint32_t i = 1; power.sign() != 0; ++i) {
    power.scale(p, q);
    if (i % 2 == 0) continue;
    Sum term = power;
    term.scale(1, i);
    sum.add(term, has_sign_bit(weight));
  }
}

/// Adds weight * ln(v) / 2, where `weight` is a float.
template <std::same_as<fixed_point> Sum>
SAMEBITS_HOST_DEVICE void add_half_log(Sum& sum, double weight, short_real v) noexcept {
  add_atanh(sum, multiply(weight, static_cast<double>(v.exponent)), 1, 3);
  add_atanh(sum, weight, v.digits - short_real::one, v.digits + short_real::one);
}

/// Whether x^y is `tie`. For y = n / 2^k with an odd n, it is rational only if k square roots of x
/// are, and each step to a result of 25 bits is then exact.
template <std::same_as<double> Double>
SAMEBITS_HOST_DEVICE bool is_power(Double x, Double y, Double tie) noexcept {
  while (!is_whole(y)) {
    const double root = square_root(x);
    if (rank(residual(root, root, x)) != 0) return false;
    x = root;
    y = add(y, y);
  }
  const double factor = has_sign_bit(y) ? divide(1.0, x) : x;
  if (has_sign_bit(y) && rank(residual(factor, x, 1.0)) != 0) return false;
  double power = 1;
  for (auto left = truncate_to<std::uint32_t>(absolute(y)); left != 0; --left) {
    const pair next = fused_pair(power, factor, 0);
    if (rank(next.low) != 0) return false;
    power = next.high;
  }
  return to_bits(power) == to_bits(tie);
}

/// The sign of y ln |x| - ln tie, which is computed within 2^-180. No power of 1 is near a tie.
template <std::same_as<pow_function> F>
SAMEBITS_HOST_DEVICE int side_of_tie(F /*f*/, double x, double y, double tie) noexcept {
  if (is_power(absolute(x), y, tie)) return 0;
  fixed_point sum;
  add_half_log(sum, y, short_real{absolute(x)});
  add_half_log(sum, -1, short_real{tie});
  return sum.sign();
}

/// The sign of x^2 + y^2 - tie^2. Only the last operation rounds.
template <std::same_as<hypot_function> F>
SAMEBITS_HOST_DEVICE int side_of_tie(F /*f*/, double x, double y, double tie) noexcept {
  const folded_point p = fold_point(y, x);
  const auto excess = rank(fused(p.rise, p.rise, residual(tie, tie, multiply(p.run, p.run))));
  return excess == 0 ? 0 : excess > 0 ? 1 : -1;
}

/// Adds weight * cos(angle) for a `phase` of 0, and weight * sin(angle) for 1, within 2^-182. The
/// angle is from 2^-27 to pi, and |weight| below 2.
template <std::same_as<fixed_point> Sum>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE void add_wave(Sum& sum, double weight, short_real angle,
                                                  std::uint32_t phase) noexcept {
  Sum term{weight};
  for (std::uint32_t i = 0; term.sign() != 0; ++i) {
    if (i % 2 == phase) sum.add(term, (i % 4 >= 2) != has_sign_bit(weight));
    term.scale(angle.digits, (i + 1) << 23);
    term.scale(1, 1U << (1 - angle.exponent));
  }
}

/// The sign of |y| cos tie - x sin tie, which is never 0. A tiny angle is just below its slope.
/// That is a quotient of floats, and so is either the tie or farther from it than 2^-49 of itself.
template <std::same_as<atan2_function> F>
SAMEBITS_HOST_DEVICE int side_of_tie(F /*f*/, double y, double x, double tie) noexcept {
  if (any(is_small(tie, 0x1p-27))) return rank(residual(tie, x, absolute(y))) > 0 ? 1 : -1;
  const auto scale = power_of_two<double>(-short_real{fold_point(y, x).run}.exponent);
  fixed_point sum;
  add_wave(sum, multiply(absolute(y), scale), short_real{tie}, 0);
  add_wave(sum, multiply(negated(x), scale), short_real{tie}, 1);
  return sum.sign();
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::math
