// The cases' network, in the library. Only its constructor depends on the context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>

#include "nn/cases.hpp"

namespace test::nn {

template <class T>
struct library_kit {
  using real = T;
  using var = samebits::nn::var<T>;
  static constexpr samebits::rng<samebits::philox4x32> root{42};

  dimensions sizes;
  samebits::nn::tape<T> tape;
  samebits::nn::parameters<T> all;
  samebits::nn::embedding<T> table;
  samebits::nn::lstm<T> lstm;
  samebits::nn::gru<T> gru;
  samebits::nn::dense<T> dense;

  template <samebits::any_context Context>
  library_kit(const Context& ctx, const dimensions& d)
      : sizes(d),
        tape(ctx),
        all(ctx),
        table(all, "table", root.child("table"), d.tokens(), d.columns),
        lstm(all, "lstm", root.child("lstm"), d.columns, d.units),
        gru(all, "gru", root.child("gru"), d.columns, d.units),
        dense(all, "dense", root.child("dense"), d.units, d.columns) {
    for (const auto& [name, shape] : plain_parameters(d)) {
      all.add(name, samebits::nn::shape{shape}, root.child(name), samebits::uniform<T>{-1, 1});
    }
  }

  var use(std::string_view name) { return tape.use(all.at(name)); }

  var constant(const std::vector<T>& values, const samebits::nn::shape& shape) {
    return tape.constant(values, shape);
  }

  var embedding(const std::vector<int>& tokens) { return table(tape, tokens); }

  static var dropout(const var& x, std::uint64_t step, std::size_t first_row) {
    return samebits::nn::dropout(x, root.child(step), dropout_rate, first_row);
  }

  /// The operation's result, and then all gradients.
  std::vector<T> differentiate(std::string_view name) {
    tape.clear();
    return gradients_of(operation(*this, name));
  }

  std::vector<T> gradients_of(const var& loss) {
    all.zero_gradients();
    tape.backward(loss);
    std::vector<T> result{loss.item()};
    for (const auto& p : all) {
      for (const T g : p.gradient().to_vector()) result.push_back(g);
    }
    return result;
  }

  void step(samebits::nn::optimizer<T>& optimizer) {
    tape.clear();
    all.zero_gradients();
    tape.backward(training_loss(*this, optimizer.steps()));
    all.clip_gradient_norm(clip_limit);
    optimizer.step();
  }

  /// The digest after three steps.
  std::uint64_t train(bool with_adam) {
    samebits::nn::adam<T> adam{all, {.learning_rate = learning_rate, .weight_decay = weight_decay}};
    samebits::nn::sgd<T> sgd{all, {learning_rate, 0.9, weight_decay}};
    for (int i = 0; i < 3; ++i) {
      if (with_adam) {
        step(adam);
      } else {
        step(sgd);
      }
    }
    return all.digest();
  }
};

}  // namespace test::nn
