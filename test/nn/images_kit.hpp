// The operations and layers of convolutional networks, the losses with options, and more functions.
// test/vectors/record_nn.py has the same for PyTorch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/convolution.hpp>
#include <samebits/nn/cross_entropy.hpp>
#include <samebits/nn/elementwise.hpp>
#include <samebits/nn/norms.hpp>
#include <samebits/nn/pooling.hpp>
#include <samebits/nn/resampling.hpp>
#include <samebits/nn/statistics.hpp>

#include "nn/counting_kit.hpp"
#include "support/data.hpp"

namespace test::nn {

inline constexpr std::array<std::string_view, 7> image_formulas{
    "convolutions", "pools", "norms", "resamplings", "losses", "elements", "folds"};

/// In float: the digest of their results and gradients, and that of `image_network` after 3 steps.
inline constexpr std::uint64_t golden_images = 0xd9e32a9c53d47092;
inline constexpr std::uint64_t golden_image_network = 0x5c15c73b37aa0982;

template <class T>
struct images_kit : counting_kit<T, images_kit<T>> {
  using base = counting_kit<T, images_kit<T>>;
  using base::base, base::count, base::variable;
  using var = samebits::nn::var<T>;

  std::vector<T> differentiate(std::string_view name) {
    this->start();
    const var x = variable({2, 4, 5, 6});
    if (name == "convolutions") convolutions(x);
    if (name == "pools") pools(x);
    if (name == "norms") norms(x);
    if (name == "resamplings") resamplings(x);
    if (name == "losses") losses(x);
    if (name == "elements") elements(x);
    if (name == "folds") folds(x);
    return this->finish();
  }

  void convolutions(const var& x) {
    const var w = variable({4, 2, 3, 2});
    const var b = variable({4});
    count(convolution(x, w, b, {.stride = {2, 1}, .padding = {1}, .groups = 2}));
    count(
        transposed_convolution(x, w, b, {.stride = {2}, .dilation = {1, 2}, .groups = 2}, {1, 0}));
    count(transposed_convolution(detach(x), w));
    count(convolution(flatten(x, 2), detach(reshape(w, {3, 4, 4}))));
    count(convolution(x, x));
  }

  void pools(const var& x) {
    count(max_pool(x, {.size = {3}, .stride = {2}, .padding = {1}, .ceil_mode = true}));
    count(max_pool(detach(x), {.size = {2}}));
    count(average_pool(x, {.size = {2, 3}, .padding = {1}, .count_include_pad = false}));
    count(adaptive_max_pool(x, {3, 4}));
    count(adaptive_average_pool(x, {2}));
  }

  void norms(const var& x) {
    const var w = variable({4});
    const var b = variable({4});
    const var wide = variable({6});
    count(batch_norm(x, {.weight = w, .bias = b, .training = true, .epsilon = 0.25}));
    count(group_norm(x, 2, {.weight = w, .bias = b}));
    count(group_norm(detach(x), 4, {.bias = b}));
    count(layer_norm(x * x, {.weight = wide, .bias = wide, .epsilon = 0.5}));
    count(layer_norm(x));
    count(rms_norm(x, {.weight = wide}));
  }

  void resamplings(const var& x) {
    using samebits::interpolation;
    const var grid = variable({2, 3, 2, 2}) / 3;
    count(resample(x, {7, 4}, {.mode = interpolation::linear, .align_corners = true}));
    count(resample(x, {.scales = {2, 1.5}}));
    count(pad(x, {.before = {1, 2}, .after = {3, 0}, .mode = samebits::pad_mode::reflect}));
    count(pad(x, {.before = {-1}, .after = {2}, .value = 3}));
    count(grid_sample(x, grid));
    count(grid_sample(detach(x), grid, {.mode = interpolation::cubic, .align_corners = true}));
  }

  void losses(const var& x) {
    using samebits::loss_reduction;
    const var w = detach(abs(variable({4})));
    const var wide = detach(abs(variable({6})));
    const var shares = detach(softmax(variable({2, 4, 5, 6}), 1));
    std::vector<int> labels(60);
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i * 7 % 5) - 1;
    count(cross_entropy(x, labels, {.weight = w, .ignore_index = -1, .label_smoothing = 0.25}));
    count(cross_entropy(permute(x, {0, 2, 3, 1}), labels,
                        {.ignore_index = -1, .reduction = loss_reduction::none, .axis = -1}));
    count(cross_entropy(x, shares, {.weight = w, .reduction = loss_reduction::none}));
    count(nll_loss(x, labels, {.weight = w, .ignore_index = -1, .reduction = loss_reduction::sum}));
    count(binary_cross_entropy(sigmoid(x), shares, {.weight = wide}));
    count(binary_cross_entropy_with_logits(
        x, shares, {.reduction = loss_reduction::none, .pos_weight = wide}));
  }

  void elements(const var& x) {
    const var y = variable({5, 1});
    const var zeros = relu(x);
    count(abs(x) + abs(x - detach(x)));
    count(clamp(x, -1, 2.5));
    count(leaky_relu(x) * leaky_relu(x, 3));
    count(pow(abs(x), y) + pow(x, 3) + pow(2, y));
    count(pow(zeros, 1 + abs(y)) + pow(x - detach(x), 0));
    count(minimum_of(x, y) * maximum_of(1, x));
    count(maximum_of(x, zeros) * minimum_of(zeros, x));
    for (const samebits::nn::mask& each :
         {is_less(x, zeros), is_less_equal(zeros, x), is_greater(zeros, 0), is_greater_equal(x, y),
          is_equal(0, zeros), is_not_equal(x, zeros)}) {
      count(where(each, x, y));
    }
  }

  void folds(const var& x) {
    using samebits::norm_order;
    const var holed = x - detach(x * where(is_less(x, -1), 1, x * 0));  // zeros that have slopes
    count(samebits::nn::product(holed, 1));
    count(samebits::nn::product(x, {0, -1}, {.keep_axes = true}) / 1024);
    count(norm(x));
    count(norm(holed, 0));
    count(norm(holed, {1, 2}, {.order = norm_order::one}));
    count(norm(concatenate(x, -x, 3), -1, {.keep_axes = true, .order = norm_order::infinity}));
    count(logsumexp(x, {0, 2}) + logsumexp(x));
  }
};

/// Has each layer.
template <class T>
struct image_network {
  using var = samebits::nn::var<T>;
  static constexpr samebits::rng<samebits::philox4x32> root{42};

  samebits::nn::tape<T> tape;
  samebits::nn::parameters<T> all;
  samebits::nn::convolution_layer<T> down{
      all, "down", root.child(0), 2, 6, {3, 2}, {.stride = {2}, .padding = {1}, .bias = false}};
  samebits::nn::batch_norm_layer<T> batch{all, "batch", 6, {.momentum = 0.25}};
  samebits::nn::transposed_convolution_layer<T> up{
      all, "up", root.child(1), 6, 4, {2, 2}, {.stride = {2}, .groups = 2, .output_padding = {1}}};
  samebits::nn::group_norm_layer<T> group{all, "group", 2, 4};
  samebits::nn::layer_norm_layer<T> layer{all, "layer", 3, {.bias = false}};
  samebits::nn::rms_norm_layer<T> rms{all, "rms", 36, {.epsilon = 0.125}};
  samebits::nn::sgd<T> sgd{all, {.learning_rate = 0.125}};
  std::vector<T> images = order_sensitive<T>(3 * 2 * 5 * 4, 20, 1);
  std::vector<unsigned> labels{35, 0, 7};

  template <samebits::any_context Context>
  explicit image_network(const Context& ctx) : tape(ctx), all(ctx) {}

  var logits(bool training) {
    tape.clear();
    const var x = leaky_relu(batch(down(tape.constant(images, {3, 2, 5, 4})), training));
    return rms(flatten(layer(max_pool(group(up(x)), {.size = {2}})), 1));
  }

  /// The second step has the running statistics.
  void step() {
    all.zero_gradients();
    tape.backward(cross_entropy(logits(sgd.steps() != 1), labels));
    sgd.step();
  }
};

}  // namespace test::nn
