// Upper tails of Student's and the chi-square distribution, in strict arithmetic. They keep their
// relative accuracy far out and for any degrees of freedom. All need the default mode.
#pragma once

#include <cstdint>

#include <samebits/core/strict.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL::stats {

using wide = strict<double>;

inline constexpr double pi = 0x1.921fb54442d18p1;
inline constexpr double two_pi = 0x1.921fb54442d18p2;

/// A term this much smaller than its sum changes nothing.
inline constexpr double negligible = 0x1p-56;

/// ln(z!) less Stirling's formula, z ln z - z + ln(2 pi z) / 2.
inline wide stirling_error(wide z) {
  wide steps = 0;
  for (; z < 16; z += 1) steps += (z + 0.5) * samebits::log1p(1 / z) - 1;
  wide series = 0;
  for (const int divisor : {1188, -1680, 1260, -360, 12}) {
    series = series / (z * z) + 1 / wide{divisor};
  }
  return steps + series / z;
}

/// count ln(count / mean) + mean - count, without its cancellation (C. Loader, 2000).
inline wide deviance(wide count, wide mean) {
  const wide v = (count - mean) / (count + mean);
  if (abs(v) > 0.25) return count * samebits::log(count / mean) + (mean - count);
  wide series = 0;
  for (int odd = 29; odd >= 3; odd -= 2) series = (series + 1 / wide{odd}) * (v * v);
  return v * (count - mean + 2 * count * series);
}

/// mean^count e^-mean / count!, for a count above 0 that need not be whole.
inline wide poisson_mass(wide count, wide mean) {
  return samebits::exp(-stirling_error(count) - deviance(count, mean)) / sqrt(two_pi * count);
}

struct fraction_level {
  wide above;
  wide below;
};

/// first + a1 / (b1 + a2 / (b2 + ...)), where `level(m)` is am and bm, by Lentz's method.
template <class Level>
wide continued_fraction(wide first, const Level& level) {
  wide value = first;
  wide c = first;
  wide d = 0;
  for (int m = 1; m < 1 << 24; ++m) {
    const fraction_level next = level(wide{m});
    d = 1 / (next.below + next.above * d);
    c = next.below + next.above / c;
    value *= c * d;
    if (!(abs(c * d - 1) > 0x1p-52)) break;
  }
  return value;
}

/// The chance that a chi-square variable is above `statistic`.
inline wide chi_square_tail(wide statistic, wide freedom) {
  const wide a = freedom / 2;
  const wide x = statistic / 2;
  if (!isfinite(x)) return 0;
  const wide mass = poisson_mass(a, x);
  if (x >= a + 1) {
    return a * mass / continued_fraction(x - a + 1, [&](wide m) -> fraction_level {
             return {m * (a - m), x - a + 1 + 2 * m};
           });
  }
  wide sum = 1;
  wide term = 1;
  for (wide next = a + 1; term > sum * negligible; next += 1) {
    term *= x / next;
    sum += term;
  }
  return 1 - mass * sum;
}

/// x^a y^b / B(a, b) over the regularised incomplete beta function, where y = 1 - x and x is at
/// most a / (a + b). DiDonato and Morris's form of the fraction does not cancel when x is near 1.
inline wide beta_fraction(wide a, wide b, wide x, wide y) {
  const wide lead = a * y - b * x + 1;
  return continued_fraction(a * lead / (a + 1), [&](wide m) -> fraction_level {
    const wide odd = a + 2 * m - 1;
    const wide shared = m * (b - m) * x / odd;
    return {(a + m - 1) * (a + b + m - 1) * shared * x / odd,
            m + shared + (a + m) * (lead + m * (1 + y)) / (odd + 2)};
  });
}

/// The chance that Student's variable is above `t`.
inline wide student_tail(wide t, wide freedom) {
  const wide a = freedom / 2;
  const wide ratio = t * t / freedom;
  const wide x = 1 / (1 + ratio);
  const wide y = 1 / (1 + 1 / ratio);
  // ln(Gamma(a + 1/2) / (Gamma(a) sqrt(a))), whose large parts have cancelled on paper.
  const wide gammas =
      (a * samebits::log1p(0.5 / a) - 0.5) + (stirling_error(a + 0.5) - stirling_error(a));
  const wide powers = samebits::exp(gammas - a * samebits::log1p(ratio)) * sqrt(y * a / pi);
  const wide both_tails =
      abs(t) >= 1 ? powers / beta_fraction(a, 0.5, x, y) : 1 - powers / beta_fraction(0.5, a, y, x);
  return t < 0 ? 1 - both_tails / 2 : both_tails / 2;
}

/// The t whose `student_tail` is `chance`, which is below 1/2. Positive doubles are in the order of
/// their bits, so those are bisected.
inline wide student_quantile(wide chance, wide freedom) {
  std::uint64_t low = 0;
  std::uint64_t high = float_format<double>::infinity - 1;
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    (student_tail(from_bits<double>(middle), freedom) > chance ? low : high) = middle;
  }
  return from_bits<double>(high);
}

}  // namespace samebits::SAMEBITS_DETAIL::stats
