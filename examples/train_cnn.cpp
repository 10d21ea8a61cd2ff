// Trains a convolutional network on handwritten digits, and prints the digest of its weights: the
// same for any thread count and compiler. If nvcc compiles this file, it runs on the GPU.
//
// The file's last 359 digits are held out.
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <vector>

#include <samebits/core/strict.hpp>
#include <samebits/nn.hpp>
#include <samebits/nn/convolution.hpp>
#include <samebits/nn/norms.hpp>
#include <samebits/nn/pooling.hpp>

#include "input/arguments.hpp"

namespace train_cnn {

namespace sb = samebits;
namespace nn = samebits::nn;
using var = nn::var<float>;

#if defined(__CUDACC__)
using context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;
inline context context_with(std::size_t /*threads*/) { return context{42}; }
#else
using context = sb::context<>;
inline context context_with(std::size_t threads) { return context{42, sb::threads{threads}}; }
#endif

struct network {
  const context& ctx;
  nn::parameters<float> all{ctx};
  nn::convolution_layer_options same_size{.padding = {1}, .bias = false};
  nn::convolution_layer<float> conv1{all, "conv1", ctx.rng("conv1"), 1, 16, {3, 3}, same_size};
  nn::batch_norm_layer<float> norm1{all, "norm1", 16};
  nn::convolution_layer<float> conv2{all, "conv2", ctx.rng("conv2"), 16, 32, {3, 3}, same_size};
  nn::batch_norm_layer<float> norm2{all, "norm2", 32};
  nn::dense<float> head{all, "head", ctx.rng("head"), 32 * 2 * 2, 10};

  /// From (batch, 1, 8, 8) to the logits, (batch, 10).
  var operator()(var x, bool training) const {
    x = nn::max_pool(nn::relu(norm1(conv1(x), training)), {.size = {2}});
    x = nn::max_pool(nn::relu(norm2(conv2(x), training)), {.size = {2}});
    return head(nn::flatten(x, 1));
  }
};

/// Images of 8 by 8 values from 0 to 1, and their classes.
struct digits {
  std::vector<float> pixels;
  std::vector<int> labels;

  void add(const int* row) {
    for (int i = 0; i < 64; ++i) pixels.push_back(static_cast<float>(row[i]) / 16);
    labels.push_back(row[64]);
  }

  var on(nn::tape<float>& tape) const { return tape.constant(pixels, {labels.size(), 1, 8, 8}); }
};

inline void train(const context& ctx, bool is_quick) {
  std::vector<int> table;  // 1797 rows of 65: the first 1438 to train on, and the rest held out
  std::ifstream file{examples::digits_file()};
  for (int value = 0; file >> value; file.ignore()) table.push_back(value);
  if (table.size() != 116805) throw std::runtime_error{"cannot read " + examples::digits_file()};

  network model{ctx};
  nn::adam<float> adam{model.all};
  nn::tape<float> tape{ctx};
  nn::pipeline batches{ctx, 1438, is_quick ? 8 : 32, {.drop_remainder = true}};
  const std::size_t steps = is_quick ? 3 : 15 * batches.batches_per_epoch();
  while (adam.steps() < steps) {
    const auto rows = batches.next();
    digits batch;
    for (std::size_t i = 0; i < rows.size(); ++i) batch.add(&table[rows[i] * 65]);
    tape.clear();
    model.all.zero_gradients();
    tape.backward(nn::softmax_cross_entropy(model(batch.on(tape), true), batch.labels));
    adam.set_learning_rate((sb::strict<double>{steps - adam.steps()} / steps * 0.01).value());
    adam.step();
  }

  digits held_out;
  const std::size_t count = is_quick ? 8 : 359;
  for (std::size_t i = 0; i < count; ++i) held_out.add(&table[(1438 + i) * 65]);
  const std::vector<float> logits = model(held_out.on(tape), false).to_vector();
  std::size_t right = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const float* const row = &logits[i * 10];
    if (std::max_element(row, row + 10) - row == held_out.labels[i]) ++right;
  }
  std::printf("held-out accuracy: %.1f%% (%zu of %zu)\nweights digest: %016llx\n",
              100.0 * static_cast<double>(right) / static_cast<double>(count), right, count,
              static_cast<unsigned long long>(model.all.digest()));
}

inline int run(const examples::command_line& line) {
  std::size_t threads = 0;  // the default
  bool is_quick = false;
  if (!line.file.empty()) throw examples::usage_error{"it takes no file"};
  for (const examples::option& option : line.options) {
    if (option.name == "--threads") {
      threads = option.number(1, 1024);
    } else if (option.name == "--quick" && !option.has_value) {
      is_quick = true;
    } else {
      throw option.unknown();
    }
  }
  train(context_with(threads), is_quick);
  return 0;
}

}  // namespace train_cnn

int main(int argc, char** argv) {
  const char* const usage = "Usage: train_cnn [--threads COUNT] [--quick: three small steps]\n";
  return examples::run_program("train_cnn", usage, argc, argv, train_cnn::run,
                               {.flag = "--quick", .free_text = {}});
}
