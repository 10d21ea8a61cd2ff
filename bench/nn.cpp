// A float training step (recurrent layer, dense layer, cross-entropy, Adam) beside PyTorch's.
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <samebits/nn.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

namespace nn = samebits::nn;

constexpr std::size_t batch = 64;
constexpr std::size_t classes = 10;

struct network {
  std::size_t steps;
  std::size_t inputs;
  std::size_t units;
};

template <class Layer>
class trainer {
 public:
  trainer(const network& net, int threads)
      : ctx_{context_for(threads)},
        rnn_{weights_, "rnn", ctx_.rng("rnn"), net.inputs, net.units},
        head_{weights_, "head", ctx_.rng("head"), net.units, classes},
        sizes_{net.steps, batch, net.inputs} {
    for (std::size_t i = 0; i < batch; ++i) labels_.push_back(i % classes);
  }

  void step() {
    tape_.clear();
    weights_.zero_gradients();
    const auto hidden = rnn_(tape_.constant(x_, sizes_)).hidden;
    tape_.backward(nn::softmax_cross_entropy(head_(hidden), labels_));
    adam_.step();
  }

 private:
  sb::context<> ctx_;
  nn::parameters<float> weights_{ctx_};
  Layer rnn_;
  nn::dense<float> head_;
  nn::adam<float> adam_{weights_};
  nn::tape<float> tape_{ctx_};
  nn::shape sizes_;
  std::vector<float> x_ = uniform_values<float>(sizes_.count(), -1, 1);
  std::vector<std::size_t> labels_;
};

network fitted(const network& net) {
  return {fit(net.steps, 2), fit(net.inputs, 4), fit(net.units, 4)};
}

template <class Layer>
void add_training(const std::string& cell, const network& net, bool all) {
  const std::string row = cell + ", " + std::to_string(net.steps) + " × " +
                          std::to_string(net.inputs) + " × " + std::to_string(net.units) +
                          (all ? ", all threads" : "");
  add("training", row, "float", [=](trial& t) {
    const int threads = thread_count(all);
    const network used = fitted(net);
    trainer<Layer> model{used, threads};
    const std::vector<side> peers = torch_sides(
        "recurrent.step", threads,
        {cell == "LSTM" ? 1U : 0U, used.steps, used.inputs, used.units, batch, classes});
    t.note("ms", 1e3 * t.compare(ours([&] { model.step(); }), peers, threads));
  });
}

}  // namespace

void add_nn() {
  for (const bool all : {false, true}) {
    for (const network& net : {network{8, 8, 64}, network{64, 128, 256}}) {
      add_training<nn::lstm<float>>("LSTM", net, all);
      add_training<nn::gru<float>>("GRU", net, all);
    }
  }
  const auto make = [](std::size_t count, int threads) {
    const network net = fitted({count / (batch * 128), 128, 256});
    return [model = std::make_shared<trainer<nn::lstm<float>>>(net, threads)] { model->step(); };
  };
  add_scaling("LSTM step", make, 8 * batch * 128, 32 * batch * 128);
}

}  // namespace bench
