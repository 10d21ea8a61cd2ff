// The statistics of one row, as docs/specification.md words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "reference/exact.hpp"
#include "reference/math.hpp"
#include "reference/tree.hpp"

namespace reference {

/// The position of the first NaN, or else of the first element that `Extreme` prefers to all.
template <class Extreme, class T>
std::size_t position_of(const std::vector<T>& x) {
  std::size_t best = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isnan(x[i])) return i;
    const T better = Extreme{}(x[best], x[i]);
    if (better != x[best] || std::signbit(better) != std::signbit(x[best])) best = i;
  }
  return best;
}

template <class T>
struct statistics {
  using row = std::vector<T>;

  bool is_exact = false;

  [[nodiscard]] T mean(const row& x) const {
    const auto n = static_cast<T>(x.size());
    if (std::isfinite(sum(x))) return canonical(sum(x) / n);
    const T s = std::ldexp(T{1}, -2 - std::ilogb(n));
    const T total = sum(deviations(x, s, 0));
    const T most = std::isfinite(total) ? limits::max() : limits::infinity();
    return canonical(std::clamp(total / n / s, -most, most));
  }

  [[nodiscard]] T variance(const row& x, std::size_t correction = 0) const {
    const auto n = static_cast<T>(x.size());
    const auto freedom = static_cast<T>(x.size() > correction ? x.size() - correction : 0);
    const T m = sum(x) / n;
    const T q = squares(x, 1, m);
    if (std::isfinite(q / n) && q / n >= square(std::ldexp(m, is_float ? -11 : -25))) {
      return canonical(q / freedom);
    }
    const T s = zoom(m, q / n);
    return canonical(moments_of(x, s).squares / freedom / s / s);
  }

  [[nodiscard]] T norm(const row& x) const {
    const T big = std::ldexp(T{1}, sizeof(T) == 4 ? 96 : 768);
    const T tiny = std::ldexp(T{1}, sizeof(T) == 4 ? -80 : -640);
    const T plain = squares(x, 1, 0);
    const T s = std::isinf(plain) ? 1 / big : plain < tiny ? big : 1;
    return canonical(std::sqrt(s == 1 ? plain : squares(x, s, 0)) / s);
  }

  [[nodiscard]] T logsumexp(const row& x) const {
    if (x.empty()) return -std::numeric_limits<T>::infinity();
    const T m = tree<T>(x, maximum{});
    return canonical(std::isfinite(m) ? m + log(sum(exponentials(x, m))) : m);
  }

  [[nodiscard]] row softmax(const row& x) const {
    if (x.empty()) return x;
    row e = exponentials(x, tree<T>(x, maximum{}));
    const T s = sum(e);
    for (T& value : e) value = canonical(value / s);
    return e;
  }

  [[nodiscard]] row log_softmax(row x) const {
    if (x.empty()) return x;
    const T m = tree<T>(x, maximum{});
    const T l = log(sum(exponentials(x, m)));
    for (T& value : x) value = canonical((value - m) - l);
    return x;
  }

  /// An empty weight or bias is none.
  [[nodiscard]] row layer_norm(row x, const row& weight, const row& bias, T epsilon) const {
    const auto n = static_cast<T>(x.size());
    const T m = sum(x) / n;
    const T v = squares(x, 1, m) / n;
    if (std::isnormal(v + epsilon) && v >= square(m / 1024) && (m == 0 || v >= limits::min())) {
      for (T& value : x) value = (value - m) * (1 / std::sqrt(v + epsilon));
      return affine(x, weight, bias);
    }
    const T s = zoom(m, v + epsilon);
    const moments found = moments_of(x, s);
    const T w = found.squares / n;
    return affine(w < square(found.plain_mean / 1024)
                      ? standardized(x, s, found.mean, found.rest, w, epsilon)
                      : standardized(x, s, found.plain_mean, 0, w, epsilon),
                  weight, bias);
  }

  [[nodiscard]] row rms_norm(row x, const row& weight, T epsilon) const {
    const auto n = static_cast<T>(x.size());
    const T v = squares(x, 1, 0) / n;
    if (std::isnormal(v + epsilon)) {
      for (T& value : x) value = value * (1 / std::sqrt(v + epsilon));
      return affine(x, weight, {});
    }
    const T s = zoom(0, v + epsilon);
    return affine(standardized(x, s, 0, 0, squares(x, s, 0) / n, epsilon), weight, {});
  }

 private:
  using limits = std::numeric_limits<T>;
  static constexpr bool is_float = sizeof(T) == 4;

  struct moments {
    T plain_mean;
    T mean;
    T rest;
    T squares;
  };

  [[nodiscard]] T sum(const row& x) const { return is_exact ? exact_sum(x) : tree_sum(x); }

  static T square(T x) { return x * x; }

  static row deviations(row x, T s, T centre) {
    for (T& value : x) value = value * s - centre;
    return x;
  }

  [[nodiscard]] T squares(const row& x, T s, T centre) const {
    row d = deviations(x, s, centre);
    for (T& value : d) value = square(value);
    return sum(d);
  }

  static T zoom(T m, T v) {
    if (!std::isfinite(v)) return std::ldexp(T{1}, is_float ? -96 : -768);
    const T size = std::max(std::abs(m), std::ldexp(T{1}, is_float ? -72 : -576));
    return std::ldexp(T{1}, (is_float ? 32 : 256) - std::ilogb(size));
  }

  [[nodiscard]] moments moments_of(const row& x, T s) const {
    const auto n = static_cast<T>(x.size());
    const T a = sum(deviations(x, s, 0)) / n;
    const T error = sum(deviations(x, s, a));
    const T b = a + error / n;
    const T c = (error - n * (b - a)) / n;
    const T q = squares(x, s, b) - n * square(c);
    return q <= 0 ? moments{a, b, 0, 0} : moments{a, b, c, q};
  }

  static row standardized(row x, T s, T centre, T rest, T w, T epsilon) {
    const T t = std::clamp(s, T{0.25}, std::ldexp(T{1}, is_float ? 62 : 510));
    const T e = epsilon * s * s;
    const T r = w == 0 || (std::isinf(e) && std::isfinite(w)) ? 1 / std::sqrt(epsilon) / t
                                                              : 1 / std::sqrt(w + e) / (t / s);
    for (T& value : x) value = ((value * t - centre * (t / s)) - rest * (t / s)) * r;
    return x;
  }

  static row affine(row x, const row& weight, const row& bias) {
    for (std::size_t j = 0; j < weight.size(); ++j) x[j] = x[j] * weight[j];
    for (std::size_t j = 0; j < bias.size(); ++j) x[j] = x[j] + bias[j];
    for (T& value : x) value = canonical(value);
    return x;
  }

  // A float function is correctly rounded. The C library's long double one rounds to that for all
  // but about one argument in 2^39.
  static row exponentials(row x, T m) {
    for (T& value : x) {
      if constexpr (sizeof(T) == 4) {
        value = static_cast<T>(std::exp(static_cast<long double>(value - m)));
      } else {
        value = math::call(math::exp, value - m);
      }
    }
    return x;
  }

  static T log(T x) {
    if constexpr (sizeof(T) == 4) {
      return static_cast<T>(std::log(static_cast<long double>(x)));
    } else {
      return math::call(math::log, x);
    }
  }
};

}  // namespace reference
