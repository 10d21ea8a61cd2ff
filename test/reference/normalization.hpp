// The norms and the gradients of rows, as docs/specification.md words them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "reference/statistics.hpp"
#include "reference/tree.hpp"

namespace reference {

enum class norm_kind : std::uint8_t { batch, inference, group, layer, rms, softmax, log_softmax };

/// `x` and `dy` are row-major. Rows are the planes, with a weight for each position. An empty
/// weight or bias is none. The softmaxes' gradients take x for their y.
template <class T>
struct norm_problem {
  norm_kind kind = norm_kind::batch;
  std::size_t samples = 0;
  std::size_t channels = 0;
  std::size_t positions = 0;
  std::size_t groups = 1;
  double epsilon = 1e-5;
  double momentum = 0.1;
  std::vector<T> x, dy, weight, bias, running_mean, running_variance;

  [[nodiscard]] bool is_of_rows() const { return kind >= norm_kind::layer; }
  [[nodiscard]] std::size_t parameters() const { return is_of_rows() ? positions : channels; }
  [[nodiscard]] std::size_t sets() const {
    return kind < norm_kind::group ? channels
                                   : samples * (kind == norm_kind::group ? groups : channels);
  }
};

template <class T>
struct norm_results {
  std::vector<T> out, dx, dweight, dbias, mean, inverse, running_mean, running_variance;

  [[nodiscard]] std::vector<T> all() const {
    std::vector<T> joined;
    for (const auto* part :
         {&out, &dx, &dweight, &dbias, &mean, &inverse, &running_mean, &running_variance}) {
      joined.insert(joined.end(), part->begin(), part->end());
    }
    return joined;
  }
};

template <class T>
class normalization {
 public:
  explicit normalization(const norm_problem<T>& problem) : p_(problem) {}

  /// `is_exact` counts for the softmaxes.
  norm_results<T> results(bool is_exact = false) {
    if (p_.kind >= norm_kind::softmax) return shares(is_exact);
    r_.out = r_.dx = h_ = p_.x;
    r_.running_mean = p_.running_mean;
    r_.running_variance = p_.running_variance;
    for (std::size_t set = 0; set < p_.sets(); ++set) normalize(set);
    for (std::size_t j = 0; j < p_.parameters(); ++j) {
      r_.dweight.push_back(parameter_sum(j, true));
      r_.dbias.push_back(parameter_sum(j, false));
    }
    if (p_.kind == norm_kind::rms) r_.mean.clear();
    return r_;
  }

 private:
  using row = std::vector<T>;
  using limits = std::numeric_limits<T>;
  static constexpr bool is_float = sizeof(T) == 4;

  /// The standardized element is ((x * t - centre) - rest) * r.
  struct numbers {
    T t;
    T centre;
    T rest;
    T r;
    T variance;
  };

  static T square(T x) { return x * x; }

  /// The tree of each plane's terms, times the plane's `factors` if any, and the tree of those.
  [[nodiscard]] T sum(const row& terms, const row& factors = {}) const {
    row planes;
    for (std::size_t first = 0; first < terms.size(); first += p_.positions) {
      const T total = tree_sum(std::span{terms}.subspan(first, p_.positions));
      planes.push_back(factors.empty() ? total : total * factors[planes.size()]);
    }
    return tree_sum(planes);
  }

  [[nodiscard]] T deviations(row x, T s, T centre, bool squares) const {
    for (T& value : x) value = squares ? square(value * s - centre) : value * s - centre;
    return sum(x);
  }

  [[nodiscard]] numbers statistics_of(const row& x) const {
    const auto epsilon = static_cast<T>(p_.epsilon);
    const auto n = static_cast<T>(x.size());
    const auto freedom = static_cast<T>(x.empty() ? 0 : x.size() - 1);
    const bool centres = p_.kind != norm_kind::rms;
    const T m = centres ? sum(x) / n : 0;
    const T v = deviations(x, 1, m, true) / n;
    if (std::isnormal(v + epsilon) && v >= square(m / 1024) && (m == 0 || v >= limits::min())) {
      return {1, m, 0, 1 / std::sqrt(v + epsilon), deviations(x, 1, m, true) / freedom};
    }
    const T size = std::max(std::abs(m), std::ldexp(T{1}, is_float ? -72 : -576));
    const T s =
        std::ldexp(T{1}, !std::isfinite(v + epsilon) ? (is_float ? -96 : -768)
                                                     : (is_float ? 32 : 256) - std::ilogb(size));
    const T a = centres ? deviations(x, s, 0, false) / n : 0;
    const T error = centres ? deviations(x, s, a, false) : 0;
    T b = a + error / n;
    T c = (error - n * (b - a)) / n;
    T q = deviations(x, s, b, true) - n * square(c);
    if (q <= 0) q = c = 0;
    const T w = q / n;
    if (!(w < square(a / 1024))) {
      b = a;
      c = 0;
    }
    const T t = std::clamp(s, T{0.25}, std::ldexp(T{1}, is_float ? 62 : 510));
    const T e = epsilon * s * s;
    const T r = w == 0 || (std::isinf(e) && std::isfinite(w)) ? 1 / std::sqrt(epsilon) / t
                                                              : 1 / std::sqrt(w + e) / (t / s);
    return {t, b * (t / s), c * (t / s), r, q / freedom / s / s};
  }

  [[nodiscard]] numbers running(std::size_t channel) const {
    const T m = p_.running_mean[channel];
    const T t = std::abs(m) < std::ldexp(T{1}, is_float ? 96 : 768) ? T{1} : T{0.25};
    return {t, m * t, 0,
            1 / std::sqrt(p_.running_variance[channel] + static_cast<T>(p_.epsilon)) / t, 0};
  }

  [[nodiscard]] std::vector<std::size_t> places_of(std::size_t set) const {
    const bool pools = p_.kind < norm_kind::group;
    const std::size_t planes = pools                         ? p_.samples
                               : p_.kind == norm_kind::group ? p_.channels / p_.groups
                                                             : 1;
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < planes; ++k) {
      const std::size_t plane = pools ? k * p_.channels + set : set * planes + k;
      for (std::size_t i = 0; i < p_.positions; ++i) places.push_back(plane * p_.positions + i);
    }
    return places;
  }

  [[nodiscard]] std::size_t parameter_at(std::size_t place) const {
    return p_.is_of_rows() ? place % p_.positions : place / p_.positions % p_.channels;
  }

  [[nodiscard]] T weight_at(std::size_t place) const {
    return p_.weight.empty() ? 1 : p_.weight[parameter_at(place)];
  }

  /// The mean of dy times the weight, or also times h.
  [[nodiscard]] T weighted_mean(const std::vector<std::size_t>& places, bool with_h) const {
    row terms;
    row factors;
    for (const std::size_t i : places) {
      const T g = p_.is_of_rows() ? p_.dy[i] * weight_at(i) : p_.dy[i];
      terms.push_back(with_h ? g * h_[i] : g);
      if (p_.kind == norm_kind::group && i % p_.positions == 0) factors.push_back(weight_at(i));
    }
    const T total =
        p_.kind == norm_kind::batch ? sum(terms) * weight_at(places[0]) : sum(terms, factors);
    return total / static_cast<T>(places.size());
  }

  void normalize(std::size_t set) {
    const std::vector<std::size_t> places = places_of(set);
    row x;
    for (const std::size_t i : places) x.push_back(p_.x[i]);
    const numbers k = p_.kind == norm_kind::inference ? running(set) : statistics_of(x);
    const T mean = k.centre / k.t;
    const T inverse = k.r * k.t;
    r_.mean.push_back(canonical(mean));
    r_.inverse.push_back(canonical(inverse));
    if (places.empty()) return;
    if (p_.kind == norm_kind::batch && !p_.running_mean.empty()) {
      const auto f = static_cast<T>(p_.momentum);
      r_.running_mean[set] = canonical(f * mean + (1 - f) * p_.running_mean[set]);
      r_.running_variance[set] = canonical(f * k.variance + (1 - f) * p_.running_variance[set]);
    }
    for (const std::size_t i : places) {
      h_[i] = ((p_.x[i] * k.t - k.centre) - k.rest) * k.r;
      const T weighted = h_[i] * weight_at(i);
      r_.out[i] = canonical(p_.bias.empty() ? weighted : weighted + p_.bias[parameter_at(i)]);
    }
    const T a = p_.kind == norm_kind::rms ? 0 : weighted_mean(places, false);
    const T b = weighted_mean(places, true);
    for (const std::size_t i : places) {
      const T g = p_.dy[i] * weight_at(i);
      r_.dx[i] = canonical((p_.kind == norm_kind::inference ? g : (g - a) - h_[i] * b) * inverse);
    }
  }

  [[nodiscard]] T parameter_sum(std::size_t j, bool with_h) const {
    row terms;
    const std::size_t count = p_.samples * (p_.is_of_rows() ? p_.channels : p_.positions);
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t i =
          p_.is_of_rows() ? k * p_.positions + j
                          : (k / p_.positions * p_.channels + j) * p_.positions + k % p_.positions;
      terms.push_back(with_h ? p_.dy[i] * h_[i] : p_.dy[i]);
    }
    return p_.is_of_rows() ? tree_sum(terms) : sum(terms);
  }

  /// Correctly rounded for a float, as in statistics.hpp.
  static T exponential(T x) {
    if constexpr (is_float) {
      return static_cast<T>(std::exp(static_cast<long double>(x)));
    } else {
      return math::call(math::exp, x);
    }
  }

  norm_results<T> shares(bool is_exact) {
    const bool is_log = p_.kind == norm_kind::log_softmax;
    const statistics<T> of_rows{is_exact};
    for (std::size_t first = 0; first < p_.x.size(); first += p_.positions) {
      const row y(&p_.x[first], &p_.x[first] + p_.positions);
      const row d(&p_.dy[first], &p_.dy[first] + p_.positions);
      for (const T value : is_log ? of_rows.log_softmax(y) : of_rows.softmax(y)) {
        r_.out.push_back(value);
      }
      row terms = d;
      for (std::size_t i = 0; !is_log && i < y.size(); ++i) terms[i] = d[i] * y[i];
      const T total = is_exact ? exact_sum(terms) : tree_sum(terms);
      for (std::size_t i = 0; i < y.size(); ++i) {
        r_.dx.push_back(
            canonical(is_log ? d[i] - exponential(y[i]) * total : (d[i] - total) * y[i]));
      }
    }
    return r_;
  }

  const norm_problem<T>& p_;
  norm_results<T> r_;
  row h_;
};

}  // namespace reference
