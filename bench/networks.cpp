// Float training steps (forward, cross-entropy, backward, Adam) of a convolutional network and of a
// transformer, beside PyTorch's.
#include <cstddef>
#include <string>
#include <vector>

#include <samebits/nn.hpp>
#include <samebits/nn/attention.hpp>
#include <samebits/nn/convolution.hpp>
#include <samebits/nn/norms.hpp>
#include <samebits/nn/pooling.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

using float_var = sb::nn::var<float>;

struct model_base {
  sb::context<> ctx;
  sb::nn::parameters<float> all{ctx};
  sb::nn::tape<float> tape{ctx};
};

struct image_model : model_base {
  struct stage {
    model_base& in;
    std::string name;
    std::size_t inputs;
    std::size_t outputs;
    sb::nn::convolution_layer<float> conv{
        in.all, name, in.ctx.rng(name), inputs, outputs, {3, 3}, {.padding = {1}, .bias = false}};
    sb::nn::batch_norm_layer<float> norm{in.all, name + ".norm", outputs};

    float_var operator()(const float_var& x) const {
      return max_pool(relu(norm(conv(x), true)), {.size = {2}});
    }
  };

  sb::nn::shape sizes;
  std::size_t channels;
  stage first{*this, "first", sizes[1], channels};
  stage second{*this, "second", channels, 2 * channels};
  sb::nn::dense<float> head{all, "head", ctx.rng(), 2 * channels*(sizes[2] / 4) * (sizes[3] / 4),
                            10};
  std::vector<float> images = uniform_values<float>(sizes.count(), -1, 1);

  float_var logits(const std::vector<std::size_t>& /*labels*/) {
    return head(flatten(second(first(tape.constant(images, sizes))), 1));
  }
};

struct text_model : model_base {
  struct block {
    model_base& in;
    std::string name;
    std::size_t width;
    sb::nn::layer_norm_layer<float> norm1{in.all, name + ".norm1", width};
    sb::nn::multi_head_attention<float> mix{in.all, name + ".mix", in.ctx.rng(name), width, 4};
    sb::nn::layer_norm_layer<float> norm2{in.all, name + ".norm2", width};
    sb::nn::dense<float> up{in.all, name + ".up", in.ctx.rng(name), width, 4 * width};
    sb::nn::dense<float> down{in.all, name + ".down", in.ctx.rng(name), 4 * width, width};

    float_var operator()(float_var x) const {
      x += mix(norm1(x), {.causal = true});
      return x + down(gelu(up(norm2(x))));
    }
  };

  sb::nn::shape sizes;  // batch, positions and width
  std::size_t tokens;
  sb::nn::embedding<float> table{all, "table", ctx.rng(), tokens, sizes[2]};
  sb::nn::parameter<float>& places = all.add("places", sizes.without(0));
  block first{*this, "first", sizes[2]};
  block second{*this, "second", sizes[2]};
  sb::nn::layer_norm_layer<float> norm{all, "norm", sizes[2]};
  sb::nn::dense<float> head{all, "head", ctx.rng("head"), sizes[2], tokens};

  float_var logits(const std::vector<std::size_t>& text) {
    return head(norm(second(first(reshape(table(tape, text), sizes) + tape.use(places)))));
  }
};

template <class Model>
void compare_steps(trial& t, Model& model, std::size_t rows, std::size_t classes,
                   const std::vector<side>& peers, int threads) {
  std::vector<std::size_t> labels(rows);
  for (std::size_t i = 0; i < rows; ++i) labels[i] = i * 7 % classes;
  sb::nn::adam<float> adam{model.all};
  const side step = ours([&] {
    model.tape.clear();
    model.all.zero_gradients();
    model.tape.backward(softmax_cross_entropy(model.logits(labels), labels));
    adam.step();
  });
  t.note("ms", 1e3 * t.compare(step, peers, threads));
}

void add_cnn(const std::string& row, std::size_t length, std::size_t colours, std::size_t channels,
             bool all) {
  add(on_threads("networks", all), row, "float", [=](trial& t) {
    const int threads = thread_count(all);
    const std::size_t samples = fit(64, 2);
    image_model model{{context_for(threads)}, {samples, colours, length, length}, channels};
    compare_steps(t, model, samples, 10,
                  torch_sides("training.cnn", threads, {samples, length, colours, channels}),
                  threads);
  });
}

void add_transformer(const std::string& row, std::size_t positions, std::size_t width, bool all) {
  add(on_threads("networks", all), row, "float", [=](trial& t) {
    const int threads = thread_count(all);
    const std::size_t length = fit(positions, 2);
    text_model model{{context_for(threads)}, {8, length, width}, 256};
    compare_steps(t, model, 8 * length, 256,
                  torch_sides("training.transformer", threads, {8, length, width, 256}), threads);
  });
}

}  // namespace

void add_networks() {
  for (const bool all : {false, true}) {
    add_cnn("CNN, 1 × 8 × 8, 16 channels", 8, 1, 16, all);
    add_cnn("CNN, 3 × 32 × 32, 32 channels", 32, 3, 32, all);
    add_transformer("Transformer, 32 positions of 64", 32, 64, all);
    add_transformer("Transformer, 128 positions of 256", 128, 256, all);
  }
}

}  // namespace bench
