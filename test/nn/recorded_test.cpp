// PyTorch's and TensorFlow's answers, in double.
#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <samebits/nn.hpp>

#include "nn/contexts.hpp"
#include "support/vectors.hpp"

namespace nn_recorded_test {

namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using numbers = std::vector<double>;
using var = nn::var<double>;

bool agree(const numbers& actual, const numbers& expected) {
  bool same = actual.size() == expected.size();
  for (std::size_t i = 0; same && i < actual.size(); ++i)
    same = std::fabs(actual[i] - expected[i]) <= 1e-12;
  return same;
}

/// A file of named arrays, and the network that it describes.
struct torch_network {
  std::string file;
  bool is_lstm;
  std::vector<std::size_t> dims =
      array<std::size_t>("dims");  // steps, batch, inputs, units, outputs
  sb::context<> ctx = test::nn::serial();
  nn::tape<double> tape{ctx};
  nn::parameters<double> all{ctx};
  nn::lstm<double> lstm{all, "lstm", ctx.rng(), dims[2], dims[3]};
  nn::gru<double> gru{all, "gru", ctx.rng(), dims[2], dims[3]};
  nn::dense<double> head{all, "head", ctx.rng(), dims[3], dims[4]};
  std::vector<std::pair<std::string, nn::parameter<double>*>> weights{
      {"w_ih", is_lstm ? &lstm.weight_ih() : &gru.weight_ih()},
      {"w_hh", is_lstm ? &lstm.weight_hh() : &gru.weight_hh()},
      {"b_ih", is_lstm ? &lstm.bias_ih() : &gru.bias_ih()},
      {"b_hh", is_lstm ? &lstm.bias_hh() : &gru.bias_hh()},
      {"w_out", &head.weight()},
      {"b_out", &head.bias()}};
  var x, h0, c0, y;
  nn::lstm_result<double> states;

  explicit torch_network(const std::string& cell)
      : file("torch_" + cell + ".txt"), is_lstm(cell == "lstm") {
    for (const auto& [name, p] : weights) p->value().assign(array(name));
  }

  template <class T = double>
  [[nodiscard]] std::vector<T> array(const std::string& name) const {
    for (test::vector_case& line : test::read_vectors(file)) {
      if (line.word() == name) return line.array<T>();
    }
    FAIL("no array ", name);
    return {};
  }

  /// Returns the loss.
  double differentiate(const std::string& kind) {
    tape.clear();
    all.zero_gradients();
    x = tape.variable(array("x"), {dims[0], dims[1], dims[2]});
    h0 = tape.variable(array("h0"), {dims[1], dims[3]});
    if (is_lstm) {
      c0 = tape.variable(array("c0"), h0.shape());
      states = lstm(x, h0, c0);
    } else {
      const nn::gru_result<double> result = gru(x, h0);
      states = {result.outputs, result.hidden, {}};
    }
    y = head(states.hidden);
    const var loss = kind == "mse" ? nn::mse(y, tape.constant(array("target"), y.shape()))
                                   : nn::softmax_cross_entropy(y, array<int>("label"));
    tape.backward(loss);
    return loss.item();
  }

  void check(const std::string& name, const numbers& actual) const {
    CAPTURE(name);
    CHECK(agree(actual, array(name)));
  }

  void check_three_steps(const std::string& kind, nn::optimizer<double>&& optimizer) {
    const std::string prefix = kind + "." + std::string{optimizer.kind()} + "3.";
    numbers losses;
    for (const auto& [name, p] : weights) p->value().assign(array(name));
    while (optimizer.steps() < 3) {
      losses.push_back(differentiate(kind));
      optimizer.step();
    }
    check(prefix + "losses", losses);
    for (const auto& [name, p] : weights) check(prefix + name, p->value().to_vector());
  }
};

}  // namespace

TEST_CASE("nn: LSTM and GRU networks match PyTorch") {
  for (const std::string cell : {"lstm", "gru"}) {
    for (const std::string kind : {"mse", "xent"}) {
      CAPTURE(cell);
      torch_network net{cell};
      const std::string gradient = kind + ".grad.";
      net.check(kind + ".loss", {net.differentiate(kind)});
      net.check("h", net.states.outputs.to_vector());
      net.check("y", net.y.to_vector());
      net.check(gradient + "x", net.x.gradient().to_vector());
      net.check(gradient + "h0", net.h0.gradient().to_vector());
      if (net.is_lstm) {
        net.check("c_last", net.states.cell.to_vector());
        net.check(gradient + "c0", net.c0.gradient().to_vector());
      }
      for (const auto& [name, p] : net.weights)
        net.check(gradient + name, p->gradient().to_vector());
      const numbers adam = net.array("adam");
      const numbers sgd = net.array("sgd");
      net.check_three_steps(kind, nn::adam<double>{net.all, {adam[0], adam[1], adam[2], adam[3]}});
      net.check_three_steps(kind, nn::sgd<double>{net.all, {sgd[0], sgd[1]}});
    }
  }
}

TEST_CASE("nn: gradients through a while_loop match TensorFlow") {
  const auto ctx = test::nn::serial();
  nn::tape<double> tape{ctx};
  for (test::vector_case& line : test::read_vectors("tf_while_grad.txt")) {
    const std::size_t d = line.decimal();
    const double limit = std::stod(line.word());
    const std::size_t most = line.decimal();
    const std::size_t expected_trips = line.decimal();
    CAPTURE(expected_trips);
    tape.clear();
    const var h0 = tape.variable(line.array<double>(), {d});
    const var w = tape.variable(line.array<double>(), {d, d});
    const var b = tape.variable(line.array<double>(), {d});
    var h = h0;
    CHECK(sb::while_loop(
              ctx, [&](const var& now) { return nn::sum(now * now).item() < limit; },
              [&](var& now) { now += 0.25 * nn::tanh(nn::matmul(w, now) + b); }, h,
              {.max_iterations = most}) == expected_trips);
    const var loss = 0.5 * nn::sum(h * h);
    tape.backward(loss);
    for (const var& value : {h, loss}) CHECK(agree(value.to_vector(), line.array<double>()));
    for (const var& input : {h0, w, b})
      CHECK(agree(input.gradient().to_vector(), line.array<double>()));
  }
}

}  // namespace nn_recorded_test
