#include "torch_side.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace bench {
namespace {

/// pytorch/peer.py as a child process, which sleeps until it is asked.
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
    std::string script = std::filesystem::path{__FILE__}.replace_filename("pytorch/peer.py");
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

}  // namespace

std::vector<side> torch_sides(const std::string& task, int threads,
                              const std::vector<std::size_t>& arguments) {
  static const torch_peer peer;
  static const bool present = [] {
    const std::string version = peer.ask("version");
    describe("PyTorch", version.empty() ? "none" : version);
    return !version.empty();
  }();
  if (!present) return {};
  std::string request = task + " " + std::to_string(threads);
  for (const std::size_t size : arguments) request.append(" ").append(std::to_string(size));
  return {{"PyTorch", [request](std::size_t calls, clock_function) {
             const std::string answer = peer.ask(request + " " + std::to_string(calls));
             if (answer.empty()) throw std::runtime_error{"PyTorch failed on: " + request};
             return std::stod(answer);
           }}};
}

}  // namespace bench
