// A float training step (recurrent layer, dense layer, cross-entropy, Adam) beside PyTorch's.
// SAMEBITS_BENCH_PYTHON names an interpreter that has PyTorch. By default it is python3, and
// without PyTorch the library is timed alone.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <samebits/nn.hpp>

#include "scaling.hpp"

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

/// nn_peer.py as a child process, which sleeps until it is asked.
class torch_peer {
 public:
  torch_peer() {
    if (run.isa == "avx2") {
      setenv("ATEN_CPU_CAPABILITY", "avx2", 1);
      setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
      setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return;
    channel_ = ends[0];
    const char* const chosen = std::getenv("SAMEBITS_BENCH_PYTHON");
    std::string python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
    std::string script = std::filesystem::path{__FILE__}.replace_filename("nn_peer.py");
    char* const arguments[] = {python.data(), script.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclose(&actions, channel_);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (posix_spawnp(&child_, arguments[0], &actions, nullptr, arguments, environ) != 0) child_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
  }

  torch_peer(const torch_peer&) = delete;
  torch_peer& operator=(const torch_peer&) = delete;

  ~torch_peer() {
    if (channel_ >= 0) close(channel_);
    if (child_ != 0) waitpid(child_, nullptr, 0);
  }

  /// Empty if there is no PyTorch.
  [[nodiscard]] std::string ask(std::string request) const {
    request += "\n";
    if (send(channel_, request.data(), request.size(), MSG_NOSIGNAL) < 0) return {};
    std::string answer;
    for (char next = 0; read(channel_, &next, 1) == 1; answer += next) {
      if (next == '\n') return answer;
    }
    return {};
  }

 private:
  int channel_ = -1;
  pid_t child_ = 0;
};

/// Empty if there is no PyTorch.
std::vector<side> torch_sides(const std::string& cell, const network& net, int threads) {
  static const torch_peer peer;
  static const bool present = [] {
    const std::string version = peer.ask("version");
    describe("PyTorch", version.empty() ? "none" : version);
    return !version.empty();
  }();
  if (!present) return {};
  std::string request = cell + " " + std::to_string(threads);
  for (const std::size_t size : {net.steps, net.inputs, net.units, batch, classes}) {
    request += " " + std::to_string(size);
  }
  return {{"PyTorch", [request](std::size_t calls, clock_function) {
             const std::string answer = peer.ask(request + " " + std::to_string(calls));
             if (answer.empty()) throw std::runtime_error{"PyTorch failed on: " + request};
             return std::stod(answer);
           }}};
}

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
    trainer<Layer> model{fitted(net), threads};
    t.note("ms", 1e3 * t.compare(ours([&] { model.step(); }),
                                 torch_sides(cell, fitted(net), threads), threads));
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
