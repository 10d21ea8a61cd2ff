// The formulas on any axes, in the library. Only its constructor depends on the context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/attention.hpp>
#include <samebits/nn/statistics.hpp>

#include "nn/axes_cases.hpp"
#include "support/data.hpp"

namespace test::nn {

template <class T>
struct axes_kit {
  using var = samebits::nn::var<T>;
  using shape = samebits::nn::shape;
  using flags = std::vector<std::uint8_t>;

  samebits::nn::tape<T> tape;
  std::vector<var> variables;
  std::vector<T> results;
  var loss;

  template <samebits::any_context Context>
  explicit axes_kit(const Context& ctx) : tape(ctx) {}

  var variable(const shape& sizes) {
    const std::vector<T> values = order_sensitive<T>(sizes.count(), variables.size(), 1);
    return variables.emplace_back(tape.variable(values, sizes));
  }

  void count(const var& y) {
    for (const std::size_t size : y.shape()) results.push_back(static_cast<T>(size));
    for (const T value : y.to_vector()) results.push_back(value);
    loss += sum(y * tape.constant(order_sensitive<T>(y.size(), y.size(), 1), y.shape()));
  }

  /// The shape and the values of each result, and then all gradients.
  std::vector<T> differentiate(std::string_view name) {
    tape.clear();
    variables.clear();
    results.clear();
    loss = tape.zeros({});
    axes_formula(*this, name);
    tape.backward(loss);
    for (const var& x : variables) {
      for (const T value : x.gradient().to_vector()) results.push_back(value);
    }
    return results;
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
