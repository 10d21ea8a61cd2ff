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
#include <optional>
#include <string>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/nn.hpp>

#include "compare.hpp"

namespace {

namespace sb = samebits;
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
  [[nodiscard]] std::optional<double> seconds_per_call(std::string request,
                                                       std::size_t calls) const {
    request += " " + std::to_string(calls) + "\n";
    if (send(channel_, request.data(), request.size(), MSG_NOSIGNAL) < 0) return {};
    std::string answer;
    for (char next = 0; read(channel_, &next, 1) == 1; answer += next) {
      if (next == '\n') return std::stod(answer);
    }
    return {};
  }

 private:
  int channel_ = -1;
  pid_t child_ = 0;
};

/// As `bench::compare`, with the peer in another process.
template <class Step>
void take_turns(benchmark::State& state, const std::string& request, const Step& step) {
  static const torch_peer peer;
  step();
  const std::size_t calls = bench::calls_per_turn(step);
  std::vector<double> our_times;
  std::vector<double> peer_times;
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    our_times.push_back(bench::seconds_per_call(step, calls));
    state.SetIterationTime(our_times.back());
    if (const std::optional<double> theirs = peer.seconds_per_call(request, calls)) {
      peer_times.push_back(*theirs);
      ratios.push_back(*theirs / our_times.back());
    }
  }
  state.counters["ms"] = 1e3 * bench::median(our_times);
  if (ratios.empty()) {
    state.SetLabel("no PyTorch: set SAMEBITS_BENCH_PYTHON");
    return;
  }
  state.counters["peer ms"] = 1e3 * bench::median(peer_times);
  state.counters["ratio"] = bench::median(ratios);
}

template <class Layer>
void add_training(const std::string& cell, const network& net) {
  std::string name = "nn/" + cell;
  std::string request = cell;
  for (const std::size_t size : {net.steps, net.inputs, net.units, batch}) {
    name += (request == cell ? "/" : "x") + std::to_string(size);
    request += " " + std::to_string(size);
  }
  request += " " + std::to_string(classes);
  bench::add(name, [=](benchmark::State& state) {
    const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> ctx{1};
    nn::parameters<float> weights{ctx};
    const Layer rnn{weights, "rnn", ctx.rng("rnn"), net.inputs, net.units};
    const nn::dense<float> head{weights, "head", ctx.rng("head"), net.units, classes};
    nn::adam<float> adam{weights};
    nn::tape<float> tape{ctx};
    const nn::shape sizes{net.steps, batch, net.inputs};
    std::vector<float> x(sizes.count());
    sb::generate(ctx, ctx.rng("x"), sb::uniform<float>{-1, 1}, x);
    std::vector<std::size_t> labels(batch);
    for (std::size_t i = 0; i < batch; ++i) labels[i] = i % classes;
    take_turns(state, request, [&] {
      tape.clear();
      weights.zero_gradients();
      tape.backward(nn::softmax_cross_entropy(head(rnn(tape.constant(x, sizes)).hidden), labels));
      adam.step();
    });
  });
}

}  // namespace

void bench::add_nn() {
  for (const network& net : {network{8, 8, 64}, network{64, 128, 256}}) {
    add_training<nn::lstm<float>>("lstm", net);
    add_training<nn::gru<float>>("gru", net);
  }
}
