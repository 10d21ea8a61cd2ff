// The distributions of the Kolmogorov-Smirnov statistics. All need the default mode.
//
// The choice of method for one sample follows Simard and L'Ecuyer, "Computing the two-sided
// Kolmogorov-Smirnov distribution" (2011).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/audit/tails.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL::stats {

/// The chance that sqrt(n) D is at least `z`, as n grows without bound.
inline wide kolmogorov_limit(wide z) {
  if (z < 0.1) return 1;
  wide sum = 0;
  if (z < 1) {
    for (int odd = 7; odd > 0; odd -= 2) sum += samebits::exp(-pi * (odd * odd / (8 * z * z)) * pi);
    return 1 - sqrt(wide{two_pi}) / z * sum;
  }
  for (int j = 5; j > 0; --j) sum = samebits::exp(-2 * j * j * z * z) - sum;
  return 2 * sum;
}

/// The chance that the one-sided statistic is at least `d`: Birnbaum and Tingey's sum. Its terms
/// are smooth in j and vanish at both ends, so a few thousand evenly spaced ones give the total.
inline wide one_sided_tail(std::size_t count, wide d) {
  const wide n = count;
  const wide reach = n * d;
  const std::size_t stride = larger<std::size_t>(count / 4096, 1);
  const wide whole = stirling_error(n);
  wide sum = 0;
  for (wide j = stride; n - j > reach; j += stride) {
    const wide rest = n - j;
    const wide exponent = whole - stirling_error(j) - stirling_error(rest) -
                          deviance(j, j + reach) - deviance(rest, rest - reach);
    sum += samebits::exp(exponent) * sqrt(n / (two_pi * j * rest)) * reach / (j + reach);
  }
  return samebits::exp(n * samebits::log1p(-d)) + sum * stride;
}

/// The chance that D is below `d`, from the middle element of the nth power of Durbin's matrix.
/// The matrix is applied to a vector n times, as a band: 1 / 21! is negligible.
inline wide durbin_chance(std::size_t count, wide d) {
  constexpr std::size_t band = 21;
  const auto k = static_cast<std::size_t>(count * d) + 1;
  const std::size_t size = 2 * k - 1;
  const wide h = k - count * d;
  std::array<double, band> inner{};  // Poisson's chances for a mean of 1, so that nothing overflows
  std::array<wide, band> cut{};      // h^i of them, which the first column and the last row lose
  wide corner = 0;                   // what their shared element gets back
  wide chance = samebits::exp(-1.0);
  wide power = 1;
  wide overlap = 2 * h > 1 ? 1 : 0;
  for (std::size_t i = 0; i < band; ++i) {
    inner[i] = chance.value();
    cut[i] = chance * power;
    if (i == size) corner = chance * overlap;
    chance /= i + 1;
    power *= h;
    overlap *= 2 * h - 1;
  }

  std::vector<double> now(size + 1);  // the last element stays 0
  std::vector<double> next(size + 1);
  now[k - 1] = 1;
  for (std::size_t step = 0; step < count; ++step) {
    for (std::size_t row = 0; row < size; ++row) {
      double sum = 0;
      for (std::size_t i = smaller(band, row + 2); i-- > 0;) {
        sum = pinned::add(sum, pinned::multiply(inner[i], now[row + 1 - i]));
      }
      next[row] = row + 1 < band ? (sum - cut[row + 1] * now[0]).value() : sum;
    }
    wide last = next[size - 1] + corner * now[0];
    for (std::size_t i = 1; i < smaller(band, size + 1); ++i) last -= cut[i] * now[size - i];
    next[size - 1] = last.value();
    now.swap(next);
  }
  return now[k - 1] / poisson_mass(count, count);
}

/// The same chance by Pelz and Good's expansion, whose error falls as 1 / n^2. `z` is at most 2.
inline wide pelz_good_chance(wide n, wide z) {
  const wide s = z * z;
  std::array<wide, 4> orders{};
  for (int k = 12; k > 0; --k) {
    const wide w = (k - wide{0.5}) * (k - wide{0.5}) * pi * pi;
    const wide q = samebits::exp(-w / (2 * s));
    const wide v = wide{k * k} * pi * pi;
    const wide r = samebits::exp(-v / (2 * s));
    const wide second = ((1 - 2 * s) * w + (2 * s - 5) * s) * w + (6 * s + 2) * s * s;
    const wide third = (((5 - 30 * s) * w + (212 * s - 60) * s) * w + (135 - 96 * s) * s * s) * w -
                       (30 + 90 * s) * s * s * s;
    orders[0] += q / z;
    orders[1] += (w - s) * q / (6 * s * s);
    orders[2] += (second * q / (72 * s * s) - v * r / 36) / (s * z);
    orders[3] += (third * q / (6480 * s * s) + (3 * s - v) * v * r / 216) / (s * s * s);
  }
  const wide root = sqrt(n);
  return sqrt(wide{two_pi}) *
         (orders[0] + (orders[1] + (orders[2] + orders[3] / root) / root) / root);
}

inline wide as_chance(wide p) { return p < 0 ? 0 : p > 1 ? 1 : p; }

/// The chance that the statistic of one sample of `count` values is at least `d`.
inline wide one_sample_tail(std::size_t count, wide d) {
  const wide n = count;
  if (2 * n * d <= 1) return 1;
  if (d >= 1) return 0;
  // Both sides are then passed together never, or with a relative chance of exp(-6 n d^2).
  if (d >= 0.5 || n * d * d >= 4) return as_chance(2 * one_sided_tail(count, d));
  return as_chance(1 -
                   (count <= 4096 ? durbin_chance(count, d) : pelz_good_chance(n, sqrt(n) * d)));
}

/// The share of the lattice paths from (0, 0) to (n, m) that reach |i m - j n| >= gap. The paths
/// are followed one diagonal at a time. Adding up those that leave keeps a small share accurate.
inline wide two_sample_tail(std::int64_t n, std::int64_t m, std::int64_t gap) {
  if (gap <= 0) return 1;
  constexpr double scale = 0x1p200;  // keeps the chances that matter away from slow subnormals
  std::vector<double> chances(static_cast<std::size_t>(n) + 2);
  double* const at = chances.data();  // by i, with j = taken - i
  at[0] = scale;
  wide left = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;
  for (std::int64_t taken = 0; taken < n + m && low <= high; ++taken) {
    const double remaining = wide{n + m - taken}.value();
    double carried = 0;
    for (std::int64_t i = low; i <= high; ++i) {
      const double each = pinned::divide(at[i], remaining);
      at[i] = pinned::add(carried, pinned::multiply(each, static_cast<double>(m - (taken - i))));
      carried = pinned::multiply(each, static_cast<double>(n - i));
    }
    at[++high] = carried;
    const auto ends = [&](std::int64_t i) {
      const std::int64_t lead = i * m - (taken + 1 - i) * n;
      const bool leaves = lead >= gap || lead <= -gap;
      if (leaves) left += at[i];
      return leaves || wide{at[i]} < 0x1p-900;
    };
    while (low <= high && ends(low)) ++low;
    while (low <= high && ends(high)) --high;
  }
  return as_chance(left / scale);
}

}  // namespace samebits::SAMEBITS_DETAIL::stats
