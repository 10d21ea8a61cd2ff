// The definitions of the double functions, in scalar code. It takes only the tables from the
// library, and needs flags that round as written.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <samebits/detail/ops/elementary/coefficients.hpp>

namespace reference::math {

using namespace samebits::detail::coefficients;
using std::fma;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct two {
  double h;
  double l;
};

inline two sum(double a, double b) {
  const double h = a + b;
  const double from_a = h - b;
  return {h, (a - from_a) + (b - (h - from_a))};
}

inline two linear(double a, double b, double c) {
  const double h = fma(a, b, c);
  return {h, fma(a, b, c - h)};
}

inline two divide(two a, two b) {
  const double i = 1 / b.h;
  const double q = a.h * i;
  return {q, fma(-q, b.l, fma(-q, b.h, a.h) + a.l) * i};
}

inline double ratio(two a, two b) { return divide(a, b).h + divide(a, b).l; }

/// a + b * t.
inline two affine(two a, two b, two t) {
  const two u = linear(b.h, t.h, a.h);
  return {u.h, fma(t.l, b.h, fma(b.l, t.h, a.l)) + u.l};
}

template <std::size_t Size>
double poly(const double (&c)[Size], double x) {
  double odd = 0;
  double even = 0;
  for (std::size_t i = Size; i > 0; i -= 2) {
    odd = fma(odd, x * x, c[i - 1]);
    even = fma(even, x * x, c[i - 2]);
  }
  return fma(odd, x, even);
}

/// The integer nearest to the exact product.
inline double nearest(double a, double b) { return fma(a, b, 0x1.8p52) - 0x1.8p52; }

struct exponential {
  int k;
  double t;
  double r;
  double rest;

  exponential(double x, bool precise) {
    const double n = nearest(x, 16 * inverse_ln2);
    const int j = static_cast<int>(n) & 15;
    k = static_cast<int>(n) >> 4;
    t = exp_high()[j];
    const double a = fma(-n, ln2_high / 16, x);
    r = fma(-n, ln2_low / 16, a);
    const double p = poly(exp_tail(), r);
    const double low = exp_low()[j];
    rest = precise ? fma(fma(p, r * r, fma(-n, ln2_low / 16, a - r)), t, fma(low, r, low))
                   : fma(p * (r * r), t, low);
  }

  [[nodiscard]] two less_one() const {
    const two s = sum(t, -std::ldexp(1.0, std::max(-k, -200)));
    const two u = linear(t, r, s.h);
    return {u.h, (u.l + s.l) + rest};
  }
};

inline double exp(double x) {
  const exponential e{std::clamp(x, -750.0, 710.0), false};
  return std::ldexp(e.t + fma(e.r, e.t, e.rest), e.k);
}

inline double expm1(double x) {
  const exponential e{std::clamp(x, -40.0, 710.0), true};
  return std::copysign(std::ldexp(e.less_one().h + e.less_one().l, e.k), x);
}

inline double tanh(double x) {
  const exponential e{2 * std::min(std::fabs(x), 20.0), true};
  const two u = sum(e.less_one().h, e.less_one().l);
  const two d = sum(u.h, std::ldexp(2.0, -e.k));
  return std::copysign(ratio(u, {d.h, d.l + u.l}), x);
}

inline double sigmoid(double x) {
  const exponential e{-std::min(std::fabs(x), 750.0), true};
  const two v = linear(e.t, e.r, e.t);
  const two u = sum(v.h, v.l + e.rest);
  const double p = std::ldexp(1.0, std::max(e.k, -200));
  const two s = sum(1, u.h * p);
  const two d{s.h, fma(u.l, p, s.l)};
  return std::signbit(x) ? std::ldexp(ratio(u, d), e.k) : ratio({1, 0}, d);
}

inline double exp2(double x) {
  const double a = std::clamp(x, -1080.0, 1080.0);
  const auto n = static_cast<int>(nearest(a, 16));
  const double d = a - n / 16.0;
  const double t = exp_high()[n & 15];
  const double p = fma(poly(exp2_tail(), d), d, ln2_high);
  return std::ldexp(t + fma(p, d * t, exp_low()[n & 15]), n >> 4);
}

inline double hyperbolic(double x, double sign) {
  const double a = std::min(std::fabs(x), 711.0);
  const double n = nearest(a, 16 * inverse_ln2);
  const int j = static_cast<int>(n) & 15;
  const int k = static_cast<int>(n) >> 4;
  const double d = fma(-n, ln2_high / 16, a);
  const double e = -n * (ln2_low / 16);
  const double r = d + e;
  const double z = r * r;
  const auto both = [j](double w) {
    const two s = sum(exp_high()[j], w * exp_inverse_high()[j]);
    return two{s.h, s.l + fma(w, exp_inverse_low()[j], exp_low()[j])};
  };
  const double w = std::ldexp(sign, std::max(-2 * k, -200));
  const two f = both(w);
  const two g = both(-w);
  const two u = linear(g.h, d, f.h);
  const auto& c = exp_tail();
  const double curve =
      fma(fma(fma(c[4], z, c[2]), z, c[0]), f.h, fma(fma(c[5], z, c[3]), z, c[1]) * (g.h * r));
  return std::ldexp(u.h + fma(curve, z, fma(g.h, e, fma(g.l, d, f.l + u.l))), k - 1);
}

inline double sinh(double x) { return std::copysign(hyperbolic(x, -1), x); }
inline double cosh(double x) { return hyperbolic(x, 1); }

inline double log_from(double start, double rest, double r) {
  const two s = sum(start, r);
  return s.h + fma(poly(log_tail(), r), r * r, s.l + rest);
}

/// ln x, with `extra` added to the rest.
inline double log_with(double x, double extra) {
  if (x == 0) return -infinity;
  if (x < 0) return nan;
  if (x == infinity) return x;
  int k = std::ilogb(x);
  if (std::ldexp(x, -k) >= 2 - 1.0 / 32) ++k;
  const double m = std::ldexp(x, -k);
  const auto j = static_cast<int>(std::floor(16 * (m - 1) + 0.5));
  return log_from(fma(k, ln2_coarse, log_coarse()[j]), fma(k, ln2_rest, log_rest()[j]) + extra,
                  fma(m, log_inverse()[j], -1));
}

inline double log(double x) { return log_with(x, 0); }

inline double log1p(double x) {
  if (std::fabs(x) < 0x1p-7) return std::copysign(log_from(0, 0, x), x);
  const two u = sum(1, x);
  return log_with(u.h, u.l / u.h);
}

/// A positive, finite x is 2^k (1 + s) / (1 - s), times about 1 + e.
struct factored {
  double k;
  double s;
  double e;

  explicit factored(double x) {
    int exponent = 0;
    double m = std::frexp(x, &exponent);
    if (m < std::sqrt(0.5)) {
      m *= 2;
      --exponent;
    }
    k = exponent;
    s = (m - 1) / (m + 1);
    const double g = fma(-s, m - 1, (m - 1) - 2 * s);
    e = fma(s * s - s, g, g);
  }

  [[nodiscard]] double series(double start, double rest, double c, const double (&tail)[8]) const {
    const two u = linear(s, 2 * c, start);
    return u.h + fma(poly(tail, s * s), s, fma(rest, c, u.l));
  }
};

inline double log2(double x) {
  if (x <= 0 || x == infinity) return log(x);
  const factored f{x};
  return f.series(f.k, f.e, inverse_ln2, log2_tail());
}

inline double log10(double x) {
  if (x <= 0 || x == infinity) return log(x);
  const factored f{x};
  return f.series(f.k * log10_coarse, fma(f.k, log10_rest, f.e), inverse_ln10, log10_tail());
}

/// ln x + extra, with x doubled `more` times.
inline double natural(double x, double extra, int more = 0) {
  const factored f{x};
  const double k = f.k + more;
  return f.series(k * ln2_coarse, fma(k, ln2_rest, extra) + f.e, 1, ln_tail());
}

inline double area(double c, double s, double d) {
  const two p = linear(c, c, 0);
  const two u = sum(c, s);
  return natural(u.h, fma(u.l, d, fma(-s, s, p.h - 1) + p.l) / (d * u.h));
}

inline double asinh(double x) {
  const double a = std::fabs(x);
  if (a < 0x1p-27 || a == infinity) return x;
  const double r = std::sqrt(fma(a, a, 1));
  return std::copysign(a < 0x1p500 ? area(r, a, -2 * r) : natural(a, 0, 1), x);
}

inline double acosh(double x) {
  if (x <= 1) return x == 1 ? 0 : nan;
  if (x == infinity) return x;
  const double r = std::sqrt(fma(x, x, -1));
  return x < 0x1p500 ? area(x, r, 2 * r) : natural(x, 0, 1);
}

inline double atanh(double x) {
  const double a = std::fabs(x);
  if (a < 0x1p-27) return x;
  if (a >= 1) return a == 1 ? x * infinity : nan;
  const two u = divide(sum(1, a), sum(1, -a));
  return std::copysign(natural(u.h, u.l / u.h) / 2, x);
}

inline double sine(std::int64_t n, two angle) {
  const auto [r, e] = angle;
  const std::int64_t j = n & 15;
  const double s = sin_high()[j];
  const double c = cos_high()[j];
  const two u = linear(c, r, s);
  const double small = fma(fma(-s, r, c), e, fma(cos_low()[j], r, sin_low()[j])) + u.l;
  const double curve = fma(poly(cos_tail(), r * r), s, poly(sin_tail(), r * r) * (c * r));
  const double value = u.h + fma(curve, r * r, small);
  return (n & 16) == 0 ? value : -value;
}

inline two times_pi(two t) {
  const two p = linear(t.h, pi_high, 0);
  return {p.h, fma(t.l, pi_high, fma(t.h, pi_middle, p.l))};
}

/// The top 128 of the low 192 bits of m * W, adding W's bits one at a time.
inline __uint128_t fraction_of_turn(double a) {
  const int e = std::ilogb(a) - 52;
  const auto m = static_cast<std::uint64_t>(std::ldexp(a, -e));
  __uint128_t high = 0;
  __uint128_t low = 0;
  for (int i = 0; i < 192; ++i) {
    const int place = 64 + e + i;
    if ((inverse_turn()[place / 64] >> (63 - place % 64) & 1) == 0) continue;
    if (i < 128) {
      high += __uint128_t{m} << (127 - i);
    } else {
      low += __uint128_t{m} << (191 - i);
    }
  }
  return high + (low >> 64);
}

inline double of_radians(double a, int ahead, double (*at)(std::int64_t, two) = sine) {
  if (a == infinity) return nan;
  if (a < 0x1p30) {
    const double n = nearest(a, 16 * inverse_pi);
    const two p = linear(-n, pi_middle / 16, 0);
    const two r = sum(fma(-n, pi_high / 16, a), p.h);
    return at(static_cast<std::int64_t>(n) + ahead, {r.h, fma(-n, pi_low / 16, r.l + p.l)});
  }
  const __uint128_t f = fraction_of_turn(a);
  const __uint128_t n = (f + (__uint128_t{1} << 122)) >> 123;
  const auto g = static_cast<__int128_t>(f - (n << 123));
  constexpr std::int64_t piece = (std::int64_t{1} << 41) - 1;
  const two s =
      sum(static_cast<double>(g >> 82) * 0x1p-45, static_cast<double>(g >> 41 & piece) * 0x1p-86);
  return at(static_cast<std::int64_t>(n) + ahead,
            times_pi(sum(s.h, fma(static_cast<double>(g & piece), 0x1p-127, s.l))));
}

inline double sin(double x) { return std::copysign(1.0, x) * of_radians(std::fabs(x), 0); }
inline double cos(double x) { return of_radians(std::fabs(x), 8); }

inline double tangent(std::int64_t n, two angle) {
  const auto [r, e] = angle;
  const two s{sin_high()[n & 15], sin_low()[n & 15]};
  const two c{cos_high()[n & 15], cos_low()[n & 15]};
  const two t = sum(r, fma(fma(poly(tan_tail(), r * r), r, e), r * r, e));
  return ratio(affine(s, c, t), affine(c, {-s.h, -s.l}, t));
}

inline double tan(double x) { return std::copysign(1.0, x) * of_radians(std::fabs(x), 0, tangent); }

inline double of_half_turns(double a, int ahead) {
  if (a == infinity) return nan;
  const double t = std::remainder(a, 2);
  const double n = nearest(t, 16);
  return sine(static_cast<std::int64_t>(n) + ahead, times_pi({t - n / 16, 0})) + 0.0;
}

inline double sinpi(double x) {
  if (x != 0 && std::fabs(x) < 0x1p-900) return sinpi(x * 0x1p200) * 0x1p-200;
  return std::copysign(1.0, x) * of_half_turns(std::fabs(x), 0);
}

inline double cospi(double x) { return of_half_turns(std::fabs(x), 8); }

inline double erf(double x) {
  if (x != 0 && std::fabs(x) < 0x1p-900) return erf(x * 0x1p200) * 0x1p-200;
  const double a = std::min(std::fabs(x), 6.0);
  const auto j = static_cast<int>(nearest(a, 2.56));
  const double d = a - j * 25.0 / 64;
  double p = 0;
  for (int i = 12; i >= 0; --i) p = fma(p, d, erf_tails()[16 * i + j]);
  const two u = linear(erf_slope_high()[j], d, erf_value_high()[j]);
  return std::copysign(u.h + fma(fma(p, d, erf_slope_low()[j]), d, u.l + erf_value_low()[j]), x);
}

inline double erfc(double x) {
  const double a = std::min(std::fabs(x), 27.5);
  constexpr double centres[]{0, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 14, 18, 22, 26};
  int j = 0;
  while (j < 15 && a + 2 >= (centres[j] + centres[j + 1]) / 2 + 2) ++j;
  const double d = a - centres[j];
  double p = 0;
  for (int i = 12; i >= 0; --i) p = fma(p, d, erfc_tails()[16 * i + j]);
  const two u = linear(erfc_slope_high()[j], d, erfc_value_high()[j]);
  const two g = sum(u.h, fma(fma(p, d, erfc_slope_low()[j]), d, u.l + erfc_value_low()[j]));
  const two q = linear(-a, a, 0);
  const exponential split{q.h, true};
  const two v = linear(split.t, split.r, split.t);
  const two e = sum(v.h, v.l + split.rest);
  const bool negative = std::signbit(x);
  const double w = negative ? -std::ldexp(1.0, std::max(split.k, -200)) : 1;
  const two y = affine({negative ? 2.0 : 0.0, 0}, {e.h * w, fma(q.l, e.h, e.l) * w}, g);
  return std::ldexp(y.h + y.l, negative ? 0 : split.k);
}

inline double cbrt(double x) {
  if (x == 0 || std::isinf(x)) return x;
  const int k = std::ilogb(x);
  const auto q = static_cast<int>(std::lround(k / 3.0));
  const int i = k - 3 * q;
  const double f = std::ldexp(std::fabs(x), -k);
  const double m = std::ldexp(f, i);
  const double r = poly(cbrt_start(), f) * fma(fma(i, cbrt_even, cbrt_odd), i, 1);
  const double g = m * (r * r);
  const double e = fma(-g, r, 1);
  const double y = fma(fma(e, 5.0 / 9, 2.0 / 3), g * e, g);
  const two s = linear(y, y, 0);
  return std::copysign(std::ldexp(y + fma(-s.l, y, fma(-s.h, y, m)) * (r * r * (1.0 / 3)), q), x);
}

inline double sqrt(double x) { return x < 0 ? nan : std::sqrt(x); }

inline double rsqrt(double x) {
  if (x < 0) return nan;
  const double y = 1 / std::sqrt(x);
  if (x == 0 || x == infinity) return y;
  const two s = linear(x, y, 0);
  return y + (y / 2) * fma(-s.l, y, fma(-s.h, y, 1));
}

/// f(x), with the rule for NaN.
inline double call(double (*f)(double), double x) {
  const double y = std::isnan(x) ? x : f(x);
  return std::isnan(y) ? nan : y;
}

}  // namespace reference::math
