// The definitions of the activations, entropy and rotary embeddings, in scalar code. It takes
// only the constants from the library, and needs flags that round as written.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <samebits/detail/ops/activations/coefficients.hpp>

#include "reference/bivariate.hpp"
#include "reference/exact.hpp"
#include "reference/math.hpp"
#include "reference/tree.hpp"
#include "reference/variates.hpp"

namespace reference::activations {

namespace frozen = samebits::detail::frozen;
using std::fma;

enum class curve : unsigned char { silu, gelu, gelu_tanh };

template <class T>
T either(int of_float, int of_double) {
  return static_cast<T>(sizeof(T) == 4 ? of_float : of_double);
}

template <class T>
T drop() {
  return std::ldexp(T{1}, sizeof(T) == 4 ? -64 : -512);
}

template <class Terms, class T>
T horner(const Terms& terms, T x) {
  T sum = 0;
  for (std::size_t k = std::size(terms); k-- > 0;) sum = fma(sum, x, terms[k]);
  return sum;
}

template <class T>
T decay(T a, T high, T excess, T lost = 0) {
  const T big = std::ldexp(T{1.5}, sizeof(T) == 4 ? 23 : 52);
  const T n = fma(a, high, big) - big;
  const T r = fma(-lost, high, fma(a, excess, fma(-a, high, n)));
  return std::ldexp(horner(exp2_terms<T>(), r), static_cast<int>(either<T>(64, 512) - n));
}

/// The value's tail, and the slope's.
template <class T>
std::pair<T, T> logistic_tails(T a, T e, T start) {
  const T b = fma(e, drop<T>(), T{1});
  return {a * e / b, fma(e, drop<T>(), start) * e / (b * b)};
}

template <class T>
std::pair<T, T> tails(curve shape, T size) {
  if (shape == curve::silu) {
    const T a = std::min(size, either<T>(112, 760));
    const auto [h, g] = frozen::unit_rate<T>().coefficient;
    return logistic_tails(a, decay(a, h, g), 1 - a);
  }
  if (shape == curve::gelu) {
    const T a = std::min(size, either<T>(15, 39));
    const auto [h, g] = frozen::normal_rate<T>().coefficient;
    const T e = decay(a, a * h, fma(a, g, fma(-a, h, a * h)));
    const T q = a / (a + 3);
    const T p = horner(frozen::mills_polynomial<T>().coefficient, q - T{0.5});
    return {q * e * p, e * fma(-a, static_cast<T>(frozen::normal_peak), p / (a + 3))};
  }
  const T a = std::min(size, either<T>(11, 22));
  const auto [h1, g1] = frozen::linear_rate<T>().coefficient;
  const auto [h3, g3] = frozen::cubic_rate<T>().coefficient;
  const T s = a * a;
  const T h = fma(s, h3, h1);
  const T g = fma(-s, h3, h - h1) + fma(fma(-a, a, s), h3, fma(s, g3, g1));
  const T steepness = horner(frozen::tanh_steepness<T>().coefficient, s);
  return logistic_tails(a, decay(a, h, g), fma(-a, steepness, T{1}));
}

template <class T>
T value(curve shape, T x) {
  if (std::isnan(x)) return canonical(x);
  const T tail = tails(shape, std::abs(x)).first;
  return std::signbit(x) ? -(tail * drop<T>()) : fma(-tail, drop<T>(), x);
}

template <class T>
T slope(curve shape, T x) {
  if (std::isnan(x)) return canonical(x);
  const T tail = tails(shape, std::abs(x)).second;
  return std::signbit(x) ? tail * drop<T>() : fma(-tail, drop<T>(), T{1});
}

template <class T>
class entropy {
 public:
  explicit entropy(const std::vector<T>& x, bool is_exact = false) : x_(x), is_exact_(is_exact) {
    const auto [h, g] = frozen::unit_rate<T>().coefficient;
    const T limit = either<T>(112, 760);
    T m = x.empty() ? 0 : tree<T>(x, maximum{});
    if (is_masked(m)) m = 0;
    is_nan_ = !std::isfinite(m);
    if (is_nan_) return;
    std::vector<T> likelihoods;
    for (const T logit : x) {
      const T d = std::min(std::abs(m - logit), limit);
      const T lost = m >= -logit ? (m - d) - logit : m - (d + logit);
      depths_.push_back(d);
      lifted_.push_back(decay(d, h, g, d < limit ? lost : 0));
      likelihoods.push_back(lifted_.back() * drop<T>());
    }
    total_ = std::max(sum(likelihoods), T{1});
  }

  [[nodiscard]] T value() const {
    if (is_nan_) return static_cast<T>(math::nan);
    const T k = total_ < 2 ? 1 : 0;
    // The C library's long double logarithm rounds to the correct float but for one in 2^39.
    const auto log = sizeof(T) == 4 ? static_cast<T>(std::log(static_cast<long double>(total_)))
                                    : static_cast<T>(math::log(total_));
    return weighted(k) / total_ + (log - k * ((total_ - 1) / total_));
  }

  [[nodiscard]] std::vector<T> gradient(T dy) const {
    const T mean = is_nan_ ? 0 : weighted(0) / total_;
    std::vector<T> out(x_.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (is_masked(x_[i])) continue;
      out[i] = is_nan_ ? static_cast<T>(math::nan)
                       : canonical(lifted_[i] * (depths_[i] - mean) / total_ * drop<T>() * dy);
    }
    return out;
  }

 private:
  static bool is_masked(T x) { return std::isinf(x) && x < 0; }

  [[nodiscard]] T sum(const std::vector<T>& terms) const {
    return is_exact_ ? exact_sum(terms) : tree_sum(terms);
  }

  [[nodiscard]] T weighted(T k) const {
    std::vector<T> terms = depths_;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      terms[i] = lifted_[i] * (terms[i] == 0 ? 0 : terms[i] + k) * drop<T>();
    }
    return sum(terms);
  }

  std::vector<T> x_;
  bool is_exact_;
  bool is_nan_ = false;
  std::vector<T> depths_;
  std::vector<T> lifted_;
  T total_ = 1;
};

struct rotary_table {
  double scale = 1;
  bool float_angles = false;

  [[nodiscard]] double rounded(double x) const { return float_angles ? static_cast<float>(x) : x; }

  [[nodiscard]] double frequency(double base, std::size_t j, std::size_t n) const {
    const double share = rounded(static_cast<double>(j) / static_cast<double>(n));
    return 1 / rounded(math::pow(rounded(base), share));
  }

  /// The cosine and the sine.
  template <class T>
  [[nodiscard]] std::pair<T, T> at(double position, double frequency) const {
    const double h = rounded(rounded(position) * rounded(frequency));
    const double l = float_angles ? 0 : fma(position, frequency, -h);
    return {static_cast<T>(fma(-l, math::sin(h), math::cos(h)) * scale),
            static_cast<T>(fma(l, math::cos(h), math::sin(h)) * scale)};
  }
};

template <class T>
std::pair<T, T> turned(T a, T b, T c, T s) {
  return {canonical(a * c - b * s), canonical(b * c + a * s)};
}

}  // namespace reference::activations
