// A block of a transformer, with masks, dropout and a layer that is frozen for the first steps.
#pragma once

#include <cstdint>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/attention.hpp>

#include "nn/axes_cases.hpp"
#include "nn/cases.hpp"

namespace test::nn {

/// The parameters' digest after three steps.
inline constexpr std::uint64_t golden_transformer = 0xe8f82972f64835b9;

struct transformer {
  using var = samebits::nn::var<float>;
  static constexpr samebits::rng<samebits::philox4x32> root{42};

  samebits::nn::tape<float> tape;
  samebits::nn::parameters<float> all;
  samebits::nn::tensor<std::uint8_t> seen;
  samebits::nn::embedding<float> table{all, "table", root.child(0), 11, 16};
  samebits::nn::multi_head_attention<float> mix{all, "mix", root.child(1), 16, 2};
  samebits::nn::dense<float> head{all, "head", root.child(2), 16, 11};
  samebits::nn::adam<float> adam{all, {.weight_decay = 0.1}};
  std::vector<int> tokens = indices(21, 11, 1);
  std::vector<std::uint8_t> kept = holes(16, 5);

  template <samebits::any_context Context>
  explicit transformer(const Context& ctx)
      : tape(ctx), all(ctx), seen(ctx, {3, 1, 1, 7}, holes(21, 4)) {
    all.freeze("head");
  }

  void step() {
    if (adam.steps() == 2) all.unfreeze();
    tape.clear();
    all.zero_gradients();
    var x = reshape(table(tape, tokens), {3, 7, -1});
    x +=
        mix(x, {.causal = true, .mask = seen, .dropout = 0.25, .stream = root.child(adam.steps())});
    tape.backward(
        softmax_cross_entropy(head(samebits::nn::where({kept, {16}}, gelu(x), 0)), tokens));
    all.clip_gradient_norm(0.5);
    adam.step();
  }
};

}  // namespace test::nn
