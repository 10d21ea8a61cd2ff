// The statistics of one row, as docs/statistics.md words them.
#pragma once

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

  [[nodiscard]] T mean(const row& x) const { return canonical(sum(x) / static_cast<T>(x.size())); }

  [[nodiscard]] T variance(const row& x, std::size_t correction = 0) const {
    const T m = mean(x);
    const std::size_t freedom = x.size() > correction ? x.size() - correction : 0;
    return canonical(squares(x, m, 1) / static_cast<T>(freedom));
  }

  [[nodiscard]] T norm(const row& x) const {
    const T big = std::ldexp(T{1}, sizeof(T) == 4 ? 96 : 768);
    const T tiny = std::ldexp(T{1}, sizeof(T) == 4 ? -80 : -640);
    const T plain = squares(x, 0, 1);
    const T s = std::isinf(plain) ? 1 / big : plain < tiny ? big : 1;
    return canonical(std::sqrt(s == 1 ? plain : squares(x, 0, s)) / s);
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
    const T m = mean(x);
    const T r = 1 / std::sqrt(variance(x) + epsilon);
    for (T& value : x) value = (value - m) * r;
    return affine(x, weight, bias);
  }

  [[nodiscard]] row rms_norm(row x, const row& weight, T epsilon) const {
    const T r = 1 / std::sqrt(squares(x, 0, 1) / static_cast<T>(x.size()) + epsilon);
    for (T& value : x) value = value * r;
    return affine(x, weight, {});
  }

 private:
  [[nodiscard]] T sum(const row& x) const { return is_exact ? exact_sum(x) : tree_sum(x); }

  [[nodiscard]] T squares(row x, T shift, T scale) const {
    for (T& value : x) value = ((value - shift) * scale) * ((value - shift) * scale);
    return sum(x);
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
