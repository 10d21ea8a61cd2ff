// The losses on tensors and their gradients, as docs/specification.md words them. Arrays are
// row-major with the classes last, and weights are not broadcast.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "reference/math.hpp"
#include "reference/tree.hpp"

namespace reference {

enum class loss_kind : std::uint8_t { cross_entropy, likelihood, binary, binary_logits };

template <class T>
struct loss_problem {
  loss_kind kind = loss_kind::cross_entropy;
  int reduction = 2;  ///< none, sum or mean
  std::size_t rows = 0;
  std::size_t classes = 1;
  double smoothing = 0;
  std::int64_t ignored = -100;
  bool has_labels = true;
  std::vector<T> x, targets, weight, pos_weight, out_gradient;
  std::vector<std::int64_t> labels;
};

template <class T>
struct loss_answers {
  std::vector<T> out;
  std::vector<T> gradient;
};

template <class T>
class losses {
 public:
  explicit losses(const loss_problem<T>& problem) : p_(problem) {}

  [[nodiscard]] loss_answers<T> answers() const {
    std::vector<T> weights;
    weights.reserve(p_.labels.size());
    for (const std::int64_t label : p_.labels) {
      weights.push_back(label == p_.ignored ? 0 : or_one(p_.weight, std::size_t(label)));
    }
    const T divisor = p_.reduction != 2 ? 1 : p_.has_labels ? tree_sum(weights) : T(p_.rows);
    loss_answers<T> found = each(1, divisor);
    if (p_.reduction == 0) return found;
    const T zoom = std::ldexp(T{1}, sizeof(T) == 4 ? -96 : -768);
    const T sum = tree_sum(found.out);
    found.out = {canonical(
        std::isfinite(sum) ? sum / divisor : tree_sum(each(zoom, divisor).out) / divisor / zoom)};
    return found;
  }

 private:
  static T call(double (*own)(double), long double (*wide)(long double), T x) {
    return sizeof(T) == 4 ? T(wide(x)) : T(math::call(own, x));
  }
  static T exp(T x) { return call(math::exp, expl, x); }
  static T log(T x) { return call(math::log, logl, x); }
  static T log1p(T x) { return call(math::log1p, log1pl, x); }
  static T or_one(const std::vector<T>& x, std::size_t i) { return x.empty() ? 1 : x[i]; }
  static T times(T weight, T cost) { return weight == 0 && std::isinf(cost) ? 0 : weight * cost; }

  [[nodiscard]] loss_answers<T> each(T zoom, T divisor) const {
    loss_answers<T> found{{}, std::vector<T>(p_.x.size())};
    for (std::size_t row = 0; row < p_.rows; ++row) {
      const T g = p_.reduction == 0 ? p_.out_gradient[row] : p_.out_gradient[0] / divisor;
      T* const slopes = &found.gradient[row * p_.classes];
      found.out.push_back(canonical(p_.kind >= loss_kind::binary ? of_element(row, zoom, g, *slopes)
                                                                 : of_row(row, zoom, g, slopes)));
    }
    for (T& slope : found.gradient) slope = canonical(slope);
    return found;
  }

  T of_row(std::size_t row, T zoom, T g, T* slopes) const {
    if (p_.has_labels && p_.labels[row] == p_.ignored) return 0;
    const std::size_t label = p_.has_labels ? std::size_t(p_.labels[row]) : 0;
    const T* const x = &p_.x[row * p_.classes];
    const T w = or_one(p_.weight, label);
    if (p_.kind == loss_kind::likelihood) {
      slopes[label] = -(w * g);
      return times(w, -(x[label] * zoom));
    }
    T m = x[0];
    for (std::size_t c = 0; c < p_.classes; ++c) m = maximum{}(m, x[c]);
    const T smoothing = T(p_.smoothing);
    std::vector<T> e;
    std::vector<T> t;
    std::vector<T> q;
    std::vector<T> l;
    std::vector<T> terms;
    for (std::size_t c = 0; c < p_.classes; ++c) {
      e.push_back(exp(x[c] - m));
      t.push_back(p_.has_labels ? T(c == label ? 1 : 0) : p_.targets[row * p_.classes + c]);
      q.push_back(or_one(p_.weight, c) * (t[c] * (1 - smoothing) + smoothing / T(p_.classes)));
    }
    const T total = tree_sum(e);
    const T log_total = log(total);
    const T all = tree_sum(q);
    const bool is_dense = !p_.has_labels || p_.smoothing != 0;
    for (std::size_t c = 0; c < p_.classes; ++c) {
      const T plain = (x[c] - m) - log_total;
      l.push_back(std::isinf(plain) ? x[c] * zoom - m * zoom : plain * zoom);
      terms.push_back(times(q[c], -l[c]));
      slopes[c] = is_dense ? (e[c] / total * all - q[c]) * g : (e[c] / total - t[c]) * (w * g);
    }
    return is_dense ? tree_sum(terms) : times(w, -l[label]);
  }

  T of_element(std::size_t i, T zoom, T g, T& slope) const {
    const T x = p_.x[i];
    const T w = or_one(p_.weight, i);
    const T a = 1 - p_.targets[i];
    const T b = p_.targets[i] * or_one(p_.pos_weight, i);
    T of_zero = 0;
    T of_one = 0;
    if (p_.kind == loss_kind::binary) {
      of_zero = std::min<T>(std::abs(log1p(-x)), 100);
      of_one = std::min<T>(std::abs(log(x)), 100);
      slope = (x - p_.targets[i]) / std::max<T>((1 - x) * x, 1e-12F) * (w * g);
    } else {
      const T e = exp(-std::abs(x));
      of_zero = x < 0 ? log1p(e) : x + log1p(e);
      of_one = x < 0 ? -x + log1p(e) : log1p(e);
      slope = (x < 0 ? a * e - b : a - b * e) / (1 + e) * (w * g);
    }
    return times(w, times(a, of_zero * zoom) + times(b, of_one * zoom));
  }

  const loss_problem<T>& p_;
};

}  // namespace reference
