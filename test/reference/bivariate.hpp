// The definitions of the double pow, hypot and atan2, in scalar code. It takes only the tables
// from the library, and needs flags that round as written.
#pragma once

#include <algorithm>
#include <cmath>

#include <samebits/detail/ops/bivariate/coefficients.hpp>

#include "reference/arctangent.hpp"
#include "reference/math.hpp"

namespace reference::math {

/// a^y for a positive finite a.
inline double power(double a, double y) {
  int k = std::ilogb(a);
  if (std::ldexp(a, -k) >= 2 - 1.0 / 32) ++k;
  const double m = std::ldexp(a, -k);
  const auto j = static_cast<int>(std::floor(16 * (m - 1) + 0.5));
  const double c = 1 + j / 16.0;
  const double i = 2 / (m + c);
  const double u = (m - c) * i;
  const double e = fma(-u, (m - c) / 2, fma(-u, c, m - c)) * i;
  const two s = sum(fma(k, ln2_coarse, pow_log_coarse()[j]), u);
  const double rest = fma(k, ln2_rest, pow_log_rest()[j]) + s.l + e;
  const two ln = sum(s.h, fma(fma(poly(pow_log_tail(), u * u), u, e / 4), u * u, rest));

  const double n = nearest(y * (16 * inverse_ln2), ln.h);
  if (std::fabs(n) >= 17600) return n > 0 ? infinity : 0;
  const double r = fma(y, ln.h, -n * pow_step_coarse) + fma(y, ln.l, -n * pow_step_rest);
  const int step = static_cast<int>(n) & 15;
  const double t = exp_high()[step];
  return std::ldexp(fma(fma(poly(exp_tail(), r), r * r, r), t, exp_low()[step]) + t,
                    static_cast<int>(n) >> 4);
}

inline double pow(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (std::isnan(x) || std::isnan(y)) return nan;
  if (y == 2) return x * x;
  if (y == 0.5 && x > 0) return std::sqrt(x);
  const double a = std::fabs(x);
  const double sign = std::signbit(x) && std::fabs(std::fmod(y, 2)) == 1 ? -1 : 1;
  if (a == 0 || a == infinity) return sign * ((a == 0) == (y < 0) ? infinity : 0);
  if (x < 0 && y != std::trunc(y)) return nan;
  return sign * (a == 1 ? 1 : power(a, y));
}

inline double hypot(double x, double y) {
  if (std::isinf(x) || std::isinf(y)) return infinity;
  if (std::isnan(x) || std::isnan(y)) return nan;
  if (x == 0 && y == 0) return 0;
  const int k = std::ilogb(std::max(std::fabs(x), std::fabs(y)));
  const two p = linear(std::ldexp(x, -k), std::ldexp(x, -k), 0);
  const two q = linear(std::ldexp(y, -k), std::ldexp(y, -k), 0);
  const two s = sum(p.h, q.h);
  const double h = std::sqrt(s.h);
  return std::ldexp(h + (fma(-h, h, s.h) + (s.l + (p.l + q.l))) / (2 * h), k);
}

inline double atan2(double y, double x) {
  if (std::isnan(x) || std::isnan(y)) return nan;
  double a = std::fabs(y);
  double b = std::fabs(x);
  if (a == 0 || (a == infinity && b == infinity)) {
    a = std::min(a, 1.0);
    b = 1;
  } else if (a / b < 0x1p-900) {
    a /= b;
    b = 1;
  } else if (b / a < 0x1p-900) {
    b /= a;
    a = 1;
  } else {
    const int k = std::ilogb(std::max(a, b));
    a = std::ldexp(a, -k);
    b = std::ldexp(b, -k);
  }
  return std::copysign(angle(a, std::copysign(b, x)), y);
}

}  // namespace reference::math
