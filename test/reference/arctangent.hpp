// The definitions of the double arcsine, arccosine and arctangents, in scalar code. It takes
// only the tables from the library, and needs flags that round as written.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include <samebits/detail/ops/elementary/arctangent_coefficients.hpp>

#include "reference/math.hpp"

namespace reference::math {

/// The angle of the point (x, y), where y has no sign.
inline double angle(double y, double x) {
  const bool steep = y > std::fabs(x);
  const bool left = std::signbit(x);
  const double n = std::min(y, std::fabs(x));
  const double d = std::max(y, std::fabs(x));
  const auto gap = std::bit_cast<std::int64_t>(d) - std::bit_cast<std::int64_t>(n);
  int k = 0;
  while (k < 3 && gap >= (2 * k + 1) * (std::int64_t{1} << 51)) ++k;
  const double c = k == 3 ? 0 : std::ldexp(1.0, -k);
  const int j = k + (steep ? 4 : 0) + (left ? 8 : 0);
  const double u = steep == left ? fma(-c, d, n) : -fma(-c, d, n);
  const two v = linear(c, n, d);
  const double i = 1 / v.h;
  const double r = u * i;
  const double e = fma(-r, v.l, fma(-r, v.h, u)) * i;
  const two s = sum(atan_high()[j], r);
  return s.h + fma(-(r * r), fma(-r, poly(atan_tail(), r * r), e), s.l + atan_low()[j] + e);
}

inline double atan(double x) { return std::copysign(angle(std::min(std::fabs(x), 0x1p100), 1), x); }

/// q right angles, plus `sign` times the arcsine of a below 1/2, or its arccosine from there on.
inline double arc(double q, double sign, double a) {
  if (a > 1) return nan;
  const double z = a < 0.5 ? a * a : (1 - a) / 2;
  const double u = sign * (a < 0.5 ? a : std::sqrt(4 * z));
  const double e = a < 0.5 || a == 1 ? 0 : fma(-u, u, 4 * z) / (2 * u);
  const two s = sum(q * (pi_high / 2), u);
  return s.h + fma(poly(asin_tail(), z), u * z, fma(q, pi_middle / 2, e) + s.l);
}

inline double asin(double x) {
  const double a = std::fabs(x);
  return std::copysign(a < 0.5 ? arc(0, 1, a) : arc(1, -1, a), x);
}

inline double acos(double x) {
  if (std::fabs(x) < 0.5) return arc(1, std::signbit(x) ? 1 : -1, std::fabs(x));
  return x > 0 ? arc(0, 1, x) : arc(2, -1, -x);
}

}  // namespace reference::math
