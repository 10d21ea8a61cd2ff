// Convolution and its gradients, as the specification words them. All arrays are row-major.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "reference/matmul.hpp"

namespace reference {

struct convolution_axis {
  std::size_t input = 1;
  std::size_t taps = 1;
  std::size_t stride = 1;
  std::size_t before = 0;
  std::size_t after = 0;
  std::size_t dilation = 1;

  [[nodiscard]] std::size_t output() const {
    return (input + before + after - (taps - 1) * dilation - 1) / stride + 1;
  }
};

/// `channels` and `filters` are those of one group.
struct convolution_problem {
  std::size_t samples;
  std::size_t groups;
  std::size_t channels;
  std::size_t filters;
  std::vector<convolution_axis> axes;

  /// Over all spatial axes.
  [[nodiscard]] std::array<std::size_t, 3> inputs_taps_and_outputs() const {
    std::array<std::size_t, 3> counts{1, 1, 1};
    for (const convolution_axis& a : axes) {
      counts = {counts[0] * a.input, counts[1] * a.taps, counts[2] * a.output()};
    }
    return counts;
  }

  static constexpr std::size_t outside = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t between = outside - 1;

  /// The input under a tap of an output, or `outside`. Each is a number in row-major order.
  [[nodiscard]] std::size_t input_of(std::size_t output, std::size_t tap) const {
    std::size_t input = 0;
    for (std::size_t i = axes.size(), weight = 1; i-- > 0; weight *= axes[i].input) {
      const convolution_axis& a = axes[i];
      const std::size_t padded = output % a.output() * a.stride + tap % a.taps * a.dilation;
      if (padded < a.before || padded >= a.before + a.input) return outside;
      input += (padded - a.before) * weight;
      output /= a.output();
      tap /= a.taps;
    }
    return input;
  }

  /// The output whose tap is on an input: `between` two, or else perhaps `outside`.
  [[nodiscard]] std::size_t output_of(std::size_t input, std::size_t tap) const {
    std::size_t output = 0;
    bool exists = true;
    for (std::size_t i = axes.size(), weight = 1; i-- > 0; weight *= axes[i].output()) {
      const convolution_axis& a = axes[i];
      const std::size_t padded = input % a.input + a.before;
      const std::size_t shift = tap % a.taps * a.dilation;
      if (padded % a.stride != shift % a.stride) return between;
      exists = exists && padded >= shift && (padded - shift) / a.stride < a.output();
      output += (padded - shift) / a.stride * weight;
      input /= a.input;
      tap /= a.taps;
    }
    return exists ? output : outside;
  }
};

/// The factors of one element of a product.
template <class T>
struct factor_pairs {
  std::vector<T> a;
  std::vector<T> b;

  void add(T x, T y) {
    a.push_back(x);
    b.push_back(y);
  }

  /// Also forgets the factors.
  T sum(const std::vector<T>& bias, std::size_t channel) {
    T value = a.empty() ? T{0} : matmul(a, b, 1, a.size(), 1)[0];
    if (!bias.empty()) value += bias[channel];
    a.clear();
    b.clear();
    return std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
  }
};

/// `bias` may be empty.
template <class T>
std::vector<T> convolution(const convolution_problem& p, const std::vector<T>& x,
                           const std::vector<T>& weight, const std::vector<T>& bias) {
  const auto [inputs, taps, outputs] = p.inputs_taps_and_outputs();
  const std::size_t filters = p.groups * p.filters;
  std::vector<T> out(p.samples * filters * outputs);
  std::vector<std::size_t> under(taps);
  factor_pairs<T> terms;
  for (std::size_t o = 0; o < outputs; ++o) {
    for (std::size_t t = 0; t < taps; ++t) under[t] = p.input_of(o, t);
    for (std::size_t image = 0; image < p.samples * filters; ++image) {
      const std::size_t f = image % filters;
      for (std::size_t c = 0; c < p.channels; ++c) {
        const std::size_t first = (image / p.filters * p.channels + c) * inputs;
        for (std::size_t t = 0; t < taps; ++t) {
          terms.add(under[t] == p.outside ? T{0} : x[first + under[t]],
                    weight[(f * p.channels + c) * taps + t]);
        }
      }
      out[image * outputs + o] = terms.sum(bias, f);
    }
  }
  return out;
}

/// Also the input's gradient, without a bias.
template <class T>
std::vector<T> transposed_convolution(const convolution_problem& p, const std::vector<T>& y,
                                      const std::vector<T>& weight, const std::vector<T>& bias) {
  const auto [inputs, taps, outputs] = p.inputs_taps_and_outputs();
  const std::size_t channels = p.groups * p.channels;
  std::vector<T> x(p.samples * channels * inputs);
  std::vector<std::size_t> over(taps);
  factor_pairs<T> terms;
  for (std::size_t i = 0; i < inputs; ++i) {
    for (std::size_t t = 0; t < taps; ++t) over[t] = p.output_of(i, t);
    for (std::size_t image = 0; image < p.samples * channels; ++image) {
      const std::size_t group = image / p.channels % p.groups;
      for (std::size_t f = 0; f < p.filters; ++f) {
        const std::size_t first = (image / p.channels * p.filters + f) * outputs;
        const std::size_t filter = (group * p.filters + f) * p.channels + image % p.channels;
        for (std::size_t t = taps; t-- > 0;) {
          if (over[t] == p.between) continue;
          terms.add(over[t] == p.outside ? T{0} : y[first + over[t]], weight[filter * taps + t]);
        }
      }
      x[image * inputs + i] = terms.sum(bias, image % channels);
    }
  }
  return x;
}

template <class T>
std::vector<T> convolution_weight_gradient(const convolution_problem& p, const std::vector<T>& x,
                                           const std::vector<T>& y) {
  const auto [inputs, taps, outputs] = p.inputs_taps_and_outputs();
  const std::size_t filters = p.groups * p.filters;
  std::vector<T> gradient(filters * p.channels * taps);
  std::vector<std::size_t> under(outputs);
  factor_pairs<T> terms;
  for (std::size_t t = 0; t < taps; ++t) {
    for (std::size_t o = 0; o < outputs; ++o) under[o] = p.input_of(o, t);
    for (std::size_t pair = 0; pair < filters * p.channels; ++pair) {
      for (std::size_t n = 0; n < p.samples; ++n) {
        const std::size_t image = n * filters + pair / p.channels;
        const std::size_t first = (image / p.filters * p.channels + pair % p.channels) * inputs;
        for (std::size_t o = 0; o < outputs; ++o) {
          terms.add(under[o] == p.outside ? T{0} : x[first + under[o]], y[image * outputs + o]);
        }
      }
      gradient[pair * taps + t] = terms.sum({}, 0);
    }
  }
  return gradient;
}

}  // namespace reference
