// The formulas on any axes, in the library. Only its constructor depends on the context.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/attention.hpp>
#include <samebits/nn/statistics.hpp>

#include "nn/axes_cases.hpp"
#include "nn/counting_kit.hpp"

namespace test::nn {

template <class T>
struct axes_kit : counting_kit<T, axes_kit<T>> {
  using counting_kit<T, axes_kit<T>>::counting_kit;
  using var = samebits::nn::var<T>;
  using shape = samebits::nn::shape;
  using flags = std::vector<std::uint8_t>;

  std::vector<T> differentiate(std::string_view name) {
    this->start();
    axes_formula(*this, name);
    return this->finish();
  }

  static var matmul(const var& a, const var& b) { return samebits::nn::matmul(a, b); }
  static var softmax(const var& x, int axis) { return samebits::nn::softmax(x, axis); }
  static var log_softmax(const var& x, int axis) { return samebits::nn::log_softmax(x, axis); }
  static var activations(const var& x) { return gelu(x) * gelu_tanh(silu(x)); }

  static var joined(const var& x) {
    const var both = concatenate(slice(x, 1, 3, -1), x, -1);
    return reshape(flatten(select(both, 1, -2), -2), {-1, 6});
  }

  static var where(const flags& mask, const shape& sizes, const var& a, const var& b) {
    using samebits::nn::where;
    return where({mask, sizes}, a, b) * where({mask, sizes}, 3, a);
  }

  static var reduce(std::string_view name, const var& x, const std::vector<int>& axes, bool keep) {
    if (name == "sums") return sum(x, axes, {keep});
    if (name == "means") return mean(x, axes, {keep});
    if (name == "extremes") return max(x, axes, {keep}) * min(x, axes, {keep});
    return variance(x, axes, {.keep_axes = keep, .correction = keep ? 1U : 0U});
  }

  static var causal(const var& q, const var& k, const var& v) {
    return attention(q, k, v, {.causal = true, .offset = 0});
  }

  static var masked(const var& q, const var& k, const var& v, const flags& mask, const var& bias) {
    return attention(q, k, v, {.scale = 0.25, .mask = {mask, {5, 9}}, .bias = bias});
  }

  static var side_by_side(const var& q, const var& k, const var& v) {
    return attention(q, k, v, {.heads = 4, .causal = true, .window = 6});
  }
};

}  // namespace test::nn
