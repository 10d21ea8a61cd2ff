// The recurrent layers, clipping and optimisers of docs/specification.md, an element at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "reference/nn.hpp"

namespace reference::nn {

inline float exp_plus(float x, float shift) {
  const float n = std::fma(x, 0x1.715476p+0F, 12583039.0F) - 12583039.0F;
  const float r = std::fma(n, 0x1.05c610p-29F, std::fma(n, -0x1.62e430p-1F, x));
  float q = 1 / 5040.0F;
  for (const float factorial : {720.0F, 120.0F, 24.0F, 6.0F, 2.0F})
    q = std::fma(q, r, 1 / factorial);
  const float s = std::ldexp(1.0F, static_cast<int>(n));
  return std::fma(std::fma(q, r * r, r), s, s + shift);
}

template <class T>
T gate_sigmoid(T x) {
  if constexpr (std::is_same_v<T, double>) {
    return math::call(math::sigmoid, x);
  } else {
    return std::isnan(x) ? x : 1 / exp_plus(-std::clamp(x, -87.0F, 87.0F), 1);
  }
}

template <class T>
T gate_tanh(T x) {
  if constexpr (std::is_same_v<T, double>) {
    return math::call(math::tanh, x);
  } else {
    if (std::isnan(x)) return x;
    const float t = exp_plus(2 * std::min(std::fabs(x), 10.0F), -1);
    return std::copysign(t / (t + 2), x);
  }
}

template <class T>
struct recurrent_result {
  var<T> outputs;
  var<T> hidden;
  var<T> cell;
};

/// An LSTM if the weights have four blocks, and a GRU, which ignores `c0`, if they have three.
/// `p` has weight_ih, weight_hh, bias_ih and bias_hh.
template <class T>
recurrent_result<T> recurrent(var<T> x, var<T> h0, var<T> c0, const std::vector<var<T>>& p) {
  using list = std::vector<T>;
  const std::size_t batch = h0.shape()[0];
  const std::size_t units = h0.shape()[1];
  const std::size_t inputs = x.shape().back();
  const std::size_t width = p[2].size();
  const std::size_t rows = x.size() / inputs;
  const std::size_t state = batch * units;
  const bool lstm = width == 4 * units;
  const auto part = [](const list& all, std::size_t first, std::size_t n) {
    return listed<T>(n, [&](std::size_t i) { return all[first + i]; });
  };

  list a = reference::matmul(x->data, turned(p[0]->data, width, inputs), rows, inputs, width);
  list b;
  list h = h0->data;
  list c = c0->data;
  list gate(a.size());
  for (std::size_t row = 0; row < rows; ++row) {
    const list product = reference::matmul(part(h, row * units, units),
                                           turned(p[1]->data, width, units), 1, units, width);
    for (std::size_t j = 0; j < width; ++j) {
      a[row * width + j] += p[2]->data[j];
      b.push_back(product[j] + p[3]->data[j]);
    }
    for (std::size_t j = 0; j < units; ++j) {
      const auto at = [&](std::size_t k) { return row * width + k * units + j; };
      const T first = gate[at(0)] = gate_sigmoid(a[at(0)] + b[at(0)]);
      const T second = gate[at(1)] = gate_sigmoid(a[at(1)] + b[at(1)]);
      const T third = gate[at(2)] = gate_tanh(a[at(2)] + (lstm ? b[at(2)] : first * b[at(2)]));
      if (lstm) {
        gate[at(3)] = gate_sigmoid(a[at(3)] + b[at(3)]);
        c.push_back(canonical(second * c[row * units + j] + first * third));
        h.push_back(canonical(gate[at(3)] * gate_tanh(c.back())));
      } else {
        h.push_back(canonical(third + second * (h[row * units + j] - third)));
      }
    }
  }

  tape<T>& on = *x->on;
  sizes shape = x.shape();
  shape.back() = units;
  const var<T> last_h = on.make(h0.shape(), part(h, rows * units, state));
  const var<T> last_c = on.make(h0.shape(), lstm ? part(c, rows * units, state) : list(state));
  const auto back = [=, &on](const list& /*y*/, const list& dy) {
    list later = last_h->gradient;
    list carried = last_c->gradient;
    list da(gate.size());
    list db(gate.size());
    for (std::size_t row = rows; row-- != 0;) {
      const std::size_t sample = row % batch * units;
      for (std::size_t j = 0; j < units; ++j) {
        const auto at = [&](std::size_t k) { return row * width + k * units + j; };
        const auto slope = [&](std::size_t k, T d) {
          const T y = gate[at(k)];
          return da[at(k)] = db[at(k)] = d * (k == 2 ? 1 - y * y : y * (1 - y));
        };
        const std::size_t unit = row * units + j;
        T& e = carried[sample + j];
        if (lstm) {
          const T dh = later[sample + j] + dy[unit];
          const T s = gate_tanh(c[unit + state]);
          const T dc = e + dh * gate[at(3)] * (1 - s * s);
          slope(0, dc * gate[at(2)]);
          slope(1, dc * c[unit]);
          slope(2, dc * gate[at(0)]);
          slope(3, dh * s);
          e = dc * gate[at(1)];
        } else {
          const T dh = later[sample + j] + e + dy[unit];
          const T dn = slope(2, dh * (1 - gate[at(1)]));
          db[at(2)] = dn * gate[at(0)];
          slope(0, dn * b[at(2)]);
          slope(1, dh * (h[unit] - gate[at(2)]));
          e = dh * gate[at(1)];
        }
      }
      const list product =
          reference::matmul(part(db, row * width, width), p[1]->data, 1, width, units);
      for (std::size_t j = 0; j < units; ++j) later[sample + j] = product[j];
    }
    const sizes column = listed<std::size_t>(da.size(), [&](std::size_t i) { return i % width; });
    x->gain(reference::matmul(da, p[0]->data, rows, width, inputs));
    h0->gain(later);
    (lstm ? c0 : h0)->gain(carried);
    p[0]->gain(reference::matmul(turned(da, rows, width), x->data, width, rows, inputs));
    p[1]->gain(reference::matmul(turned(db, rows, width), h, width, rows, units));
    p[2]->gain(on.sums(da, column, width));
    p[3]->gain(on.sums(db, column, width));
  };
  const var<T> outputs = on.make(shape, part(h, state, rows * units), {x.to, h0.to, c0.to}, back);
  last_h->inputs = last_c->inputs = {outputs.to};
  return {outputs, last_h, last_c};
}

template <class T>
void clip(const std::vector<var<T>>& all, double limit) {
  const tape<T>& on = *all[0]->on;
  const auto squares = [&](T s) {
    return on.sum(listed<T>(all.size(), [&](std::size_t k) {
      const std::vector<T>& g = all[k]->gradient;
      return on.sum(listed<T>(g.size(), [&](std::size_t i) { return (g[i] * s) * (g[i] * s); }));
    }));
  };
  const T big = std::ldexp(T{1}, sizeof(T) == 4 ? 96 : 768);
  const T tiny = std::ldexp(T{1}, sizeof(T) == 4 ? -80 : -640);
  const T plain = squares(1);
  const T s = std::isinf(plain) ? 1 / big : plain < tiny ? big : 1;
  const T root = std::sqrt(squares(s));
  const auto most = static_cast<T>(limit);
  const T factor = std::min(std::isinf(root / s) ? most / root * s : most / (root / s), T{1});
  for (const var<T> p : all) {
    for (T& g : p->gradient)
      g = factor < std::numeric_limits<T>::min() ? g / root * most * s : g * factor;
  }
}

inline double power(double base, std::uint64_t exponent) {
  double result = 1;
  for (int bit = 0; bit < 64; ++bit) {
    if ((exponent >> bit & 1) != 0) result *= base;
    base *= base;
  }
  return result;
}

/// Adam, or SGD with `beta1` as its momentum.
template <class T>
struct optimizer {
  bool is_adam;
  double rate;
  double weight_decay;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  std::uint64_t steps = 0;
  std::vector<T> m{};  // NOLINT(readability-redundant-member-init): lets initializers omit it
  std::vector<T> v{};  // NOLINT(readability-redundant-member-init)

  /// Updates the second moment, which is negative where it is scaled.
  T direction(T first, T& second, T g) const {
    const T s = std::ldexp(T{1}, sizeof(T) == 4 ? -96 : -768);
    const auto beta = static_cast<T>(beta2);
    const auto rest = static_cast<T>(1 - beta2);
    const auto correction = static_cast<T>(1 / std::sqrt(1 - power(beta2, steps)));
    const T kept = beta * (second < 0 ? -second : second * s * s);
    const T scaled = kept + rest * (g * s) * (g * s);
    second = (second < 0 ? kept / s / s : beta * second) + rest * g * g;
    if (std::isfinite(second))
      return first / (std::sqrt(second) * correction + static_cast<T>(epsilon));
    if (std::isfinite(scaled)) second = -scaled;
    return first / (std::sqrt(scaled) * correction + static_cast<T>(epsilon) * s) * s;
  }

  void step(const std::vector<var<T>>& all) {
    ++steps;
    const auto t = [](double x) { return static_cast<T>(x); };
    std::size_t at = 0;
    for (const var<T> p : all) {
      m.resize(std::max(m.size(), at + p.size()));
      v.resize(m.size());
      for (std::size_t i = 0; i < p.size(); ++i, ++at) {
        const T g = p->gradient[i];
        const T kept = t(1 - rate * weight_decay) * p->data[i];
        if (is_adam) {
          m[at] = t(beta1) * m[at] + t(1 - beta1) * g;
          p->data[i] = kept - t(rate / (1 - power(beta1, steps))) * direction(m[at], v[at], g);
        } else {
          m[at] = t(beta1) * m[at] + g;
          p->data[i] = kept - t(rate) * m[at];
        }
      }
    }
  }
};

}  // namespace reference::nn
