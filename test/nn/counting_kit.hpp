// Makes seeded variables, and differentiates a weighted sum of results.
#pragma once

#include <cstddef>
#include <vector>

#include <samebits/nn.hpp>

#include "support/data.hpp"

namespace test::nn {

/// `Kit` keeps the linker from merging the constructors of kits that see different headers.
template <class T, class Kit>
struct counting_kit {
  using var = samebits::nn::var<T>;
  using shape = samebits::nn::shape;

  samebits::nn::tape<T> tape;
  std::vector<var> variables;
  std::vector<T> results;
  var loss;

  template <samebits::any_context Context>
  explicit counting_kit(const Context& ctx) : tape(ctx) {}

  var variable(const shape& sizes) {
    const std::vector<T> values = order_sensitive<T>(sizes.count(), variables.size(), 1);
    return variables.emplace_back(tape.variable(values, sizes));
  }

  void count(const var& y) {
    for (const std::size_t size : y.shape()) results.push_back(static_cast<T>(size));
    for (const T value : y.to_vector()) results.push_back(value);
    loss += sum(y * tape.constant(order_sensitive<T>(y.size(), y.size(), 1), y.shape()));
  }

  void start() {
    tape.clear();
    variables.clear();
    results.clear();
    loss = tape.zeros({});
  }

  /// The shape and the values of each result, and then all gradients.
  std::vector<T> finish() {
    tape.backward(loss);
    for (const var& x : variables) {
      for (const T value : x.gradient().to_vector()) results.push_back(value);
    }
    return results;
  }
};

}  // namespace test::nn
