// examples/train_cnn.cpp again, from the scalar references. train_cnn.sh checks the example itself.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/nn/pipeline.hpp>
#include <samebits/random/uniform.hpp>

#include "input/read_table.hpp"
#include "reference/convolution.hpp"
#include "reference/nn_training.hpp"
#include "reference/normalization.hpp"
#include "reference/pooling.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"

namespace train_cnn_test {

namespace sb = samebits;
using floats = std::vector<float>;
using var = reference::nn::var<float>;

/// `p` has the filters, the norm's weight and bias, and its running mean and variance.
inline var block(var x, const var* p) {
  const std::size_t batch = x.shape()[0];
  const std::size_t side = x.shape()[2];
  const std::size_t filters = p[1].size();
  const reference::convolution_axis axis{side, 3, 1, 1, 1};
  const reference::convolution_problem conv{batch, 1, x.shape()[1], filters, {axis, axis}};
  const floats sums = reference::convolution<float>(conv, x->data, p[0]->data, {});
  const reference::norm_problem<float> norm{reference::norm_kind::batch,
                                            batch,
                                            filters,
                                            side * side,
                                            1,
                                            1e-5,
                                            0.1,
                                            sums,
                                            sums,
                                            p[1]->data,
                                            p[2]->data,
                                            p[3]->data,
                                            p[4]->data};
  const auto found = reference::normalization<float>{norm}.results();
  p[3]->data = found.running_mean;
  p[4]->data = found.running_variance;
  const var h =
      relu(x->on->make({found.out.size()}, found.out, {x.to}, [=](auto&, const floats& dy) {
        reference::norm_problem<float> back = norm;
        back.dy = dy;
        const auto d = reference::normalization<float>{back}.results();
        x->gain(reference::transposed_convolution<float>(conv, d.dx, p[0]->data, {}));
        p[0]->gain(reference::convolution_weight_gradient(conv, x->data, d.dx));
        p[1]->gain(d.dweight);
        p[2]->gain(d.dbias);
      }));
  const reference::pool_axis halved{static_cast<long>(side), static_cast<long>(side / 2), 2, 2};
  const reference::pool_problem pool{batch, filters, {halved, halved}};
  return x->on->make(
      {batch, filters, side / 2, side / 2}, reference::pool(pool, true, h->data, h->data).out,
      {h.to},
      [=](auto&, const floats& dy) { h->gain(reference::pool(pool, true, h->data, dy).gradient); });
}

inline std::uint64_t trained_digest(std::size_t batch, std::size_t steps) {
  const sb::context<> ctx{42};
  reference::nn::tape<float> tape{reference::tree_sum<floats>, {}};
  std::vector<var> all;
  std::vector<var> trained;
  const auto draw = [&](const char* layer, const char* name, const reference::nn::sizes& shape,
                        double fan) {
    const auto limit = static_cast<float>(std::sqrt(1 / fan));
    floats values(reference::nn::count(shape));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = sb::uniform<float>{-limit, limit}(ctx.rng(layer).child(name), i);
    trained.push_back(all.emplace_back(tape.make(shape, values)));
  };
  const auto add_norm = [&](std::size_t size) {
    for (const float value : {1.0F, 0.0F, 0.0F, 1.0F})
      all.push_back(tape.make({size}, floats(size, value)));
    trained.insert(trained.end(), all.end() - 4, all.end() - 2);
  };
  draw("conv1", "weight", {16, 1, 3, 3}, 9);
  add_norm(16);
  draw("conv2", "weight", {32, 16, 3, 3}, 144);
  add_norm(32);
  draw("head", "weight", {10, 128}, 128);
  draw("head", "bias", {10}, 128);

  const auto data = examples::read_table(SAMEBITS_SOURCE_DIR "/examples/data/digits.csv");
  sb::nn::pipeline batches{ctx, 1438, batch, {.drop_remainder = true}};
  reference::nn::optimizer<float> adam{true, 0, 0};
  while (adam.steps < steps) {
    const auto rows = batches.next();
    floats pixels;
    std::vector<int> labels;
    for (std::size_t i = 0; i < batch; ++i) {
      const double* const row = &data.values[rows[i] * 65];
      for (std::size_t j = 0; j < 64; ++j) pixels.push_back(static_cast<float>(row[j] / 16));
      labels.push_back(static_cast<int>(row[64]));
    }
    for (const var p : all) p->gradient = floats(p.size());
    const var h = block(block(tape.make({batch, 1, 8, 8}, pixels), all.data()), &all[5]);
    tape.backward(
        softmax_cross_entropy(linear(reshape(h, {batch, 128}), all[10], all[11]), labels));
    adam.rate = static_cast<double>(steps - adam.steps) / static_cast<double>(steps) * 0.01;
    adam.step(trained);
    tape.values.resize(all.size());
  }
  floats weights;
  for (const var p : all) weights.insert(weights.end(), p->data.begin(), p->data.end());
  return reference::digest(weights);
}

TEST_CASE("train_cnn: the references give the digest of --quick") {
  CHECK(test::bits_of(trained_digest(8, 3)) == 0x0ee5d42ec85da713);
}

TEST_CASE("train_cnn: the references give the digest of a whole run" * doctest::skip()) {
  CHECK(test::bits_of(trained_digest(32, 660)) == 0x63b0635590b1fa54);
}

}  // namespace train_cnn_test
