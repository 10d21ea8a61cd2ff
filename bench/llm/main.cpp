// Times the example `llm` beside llama.cpp. See `run`.
#include <llama.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <memory>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "input/arguments.hpp"
#include "llm/llm.hpp"

namespace {

using llm::token;
using logits_taker = llm::model::logits_taker;

struct task {
  const char* name;
  std::size_t first, count, step;  // positions, and how many a call takes
};

// Each decoding goes on from the prefill before it.
constexpr std::array<task, 4> tasks{{{"prefill, 128 tokens", 0, 128, 128},
                                     {"decoding after 128", 128, 32, 1},
                                     {"prefill, 1024 tokens", 0, 1024, 1024},
                                     {"decoding after 1024", 1024, 32, 1}}};
constexpr std::size_t positions = 1056;

/// With most settings, llama.cpp rounds activations to 16 bits.
constexpr double most_error = 0.02;

struct side {
  std::string name;
  /// Runs the tokens from a position on, and gives the logits of each.
  std::function<void(std::size_t, std::span<const token>, const logits_taker&)> run;
  std::array<double, tasks.size()> best{};  // tokens per second
};

side our_side(const std::string& folder, const llm::config& shape, std::size_t threads) {
  llm::weights file{folder};
  const std::shared_ptr<llm::model> model = llm::host_model(shape, file, threads);
  model->add_sequence(positions);
  return {"samebits",
          [model](std::size_t first, std::span<const token> ids, const logits_taker& take) {
            const std::size_t chunk = llm::request{}.chunk;
            for (std::size_t done = 0; done < ids.size(); done += chunk) {
              const llm::piece part[] = {
                  {0, first + done, ids.subspan(done, std::min(chunk, ids.size() - done))}};
              model->run(part, take);
            }
          }};
}

side peer_side(const std::shared_ptr<llama_model>& model, std::size_t threads, bool flash,
               ggml_type cache) {
  llama_context_params how = llama_context_default_params();
  how.n_ctx = how.n_batch = positions;
  how.n_threads = how.n_threads_batch = static_cast<std::int32_t>(threads);
  how.flash_attn_type = flash ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  how.type_k = how.type_v = cache;
  const std::shared_ptr<llama_context> context{llama_init_from_model(model.get(), how),
                                               [model](llama_context* it) { llama_free(it); }};
  if (!context) throw std::runtime_error{"llama.cpp cannot make a context"};
  const auto width =
      static_cast<std::size_t>(llama_vocab_n_tokens(llama_model_get_vocab(model.get())));
  std::array<char, 128> kind{};
  llama_model_desc(model.get(), kind.data(), kind.size());
  const std::string weights = kind.data();
  return {weights.substr(weights.rfind(' ') + 1) + " weights, " + ggml_type_name(cache) +
              " cache, flash attention " + (flash ? "on" : "off"),
          [=](std::size_t first, std::span<const token> ids, const logits_taker& take) {
            llama_memory_seq_rm(llama_get_memory(context.get()), 0, static_cast<llama_pos>(first),
                                -1);
            std::vector<llama_token> tokens(ids.begin(), ids.end());
            std::vector<std::int8_t> wanted(ids.size(), 1);
            llama_batch batch{};
            batch.n_tokens = static_cast<std::int32_t>(ids.size());
            batch.token = tokens.data();
            batch.logits = wanted.data();
            if (llama_decode(context.get(), batch) != 0)
              throw std::runtime_error{"llama.cpp failed"};
            for (std::int32_t i = 0; i < batch.n_tokens; ++i) {
              take({llama_get_logits_ith(context.get(), i), width});
            }
          }};
}

void perform(const side& who, const task& what, std::span<const token> text,
             const logits_taker& take) {
  for (std::size_t at = what.first; at < what.first + what.count; at += what.step) {
    who.run(at, text.subspan(at, what.step), take);
  }
}

/// All tasks, untimed. It also warms the side up.
std::vector<float> all_logits(const side& who, std::span<const token> text) {
  std::vector<float> all;
  for (const task& what : tasks) {
    perform(who, what, text,
            [&](std::span<const float> row) { all.insert(all.end(), row.begin(), row.end()); });
  }
  return all;
}

void check_agreement(const std::vector<side>& sides, std::span<const token> text) {
  const std::vector<float> ours = all_logits(sides[0], text);
  std::printf("The norm of the logits' difference, over that of ours:\n");
  for (const side& peer : std::span{sides}.subspan(1)) {
    const std::vector<float> theirs = all_logits(peer, text);
    if (theirs.size() != ours.size()) throw std::runtime_error{"the vocabularies differ in size"};
    double squares = 0;
    double errors = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      squares += double{ours[i]} * ours[i];
      errors += double{ours[i] - theirs[i]} * (ours[i] - theirs[i]);
    }
    const double error = std::sqrt(errors / squares);
    std::printf("  %.5f  %s\n", error, peer.name.c_str());
    if (!(error <= most_error))
      throw std::runtime_error{"the logits disagree; is it the same model?"};
  }
}

void time_round(side& who, std::span<const token> text) {
  std::this_thread::sleep_for(
      std::chrono::milliseconds{50});  // the other side's threads still spin
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    perform(who, tasks[i], text, [](std::span<const float>) {});
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    who.best[i] = std::max(who.best[i], static_cast<double>(tasks[i].count) / time.count());
  }
}

const side& best_peer(const std::vector<side>& sides, std::size_t i) {
  return *std::max_element(sides.begin() + 1, sides.end(),
                           [i](const side& a, const side& b) { return a.best[i] < b.best[i]; });
}

bool may_still_win(const side& peer, const std::vector<side>& sides) {
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (peer.best[i] >= 0.9 * best_peer(sides, i).best[i]) return true;
  }
  return false;
}

constexpr const char* usage = R"(Usage: bench_llm MODEL_DIR --gguf FILE [OPTION]...

  --gguf FILE    the same model for llama.cpp; repeat it for bfloat16 and half
  --threads N    for both sides (default: one for each processor)
  --rounds N     each side's best one counts (default: 5)
)";

int compare(const examples::command_line& line) {
  std::vector<std::string> files;
  std::size_t threads = std::thread::hardware_concurrency();
  std::size_t rounds = 5;
  for (const examples::option& given : line.options) {
    // clang-format off
    if (given.name == "--gguf") files.push_back(given.text());
    else if (given.name == "--threads") threads = given.number(1, 512);
    else if (given.name == "--rounds") rounds = given.number(1, 1000);
    else throw given.unknown();
    // clang-format on
  }
  if (line.file.empty() || files.empty()) throw examples::usage_error{"give both models"};

  const llm::config shape = llm::read_config(line.file);
  std::ostringstream page;
  page << std::ifstream{SAMEBITS_SOURCE_DIR "/docs/architecture.md"}.rdbuf();
  const std::vector<token> text = llm::tokenizer{line.file}.encode(page.str());
  if (text.size() < positions) throw std::runtime_error{"the text is too short"};

  std::vector<side> sides{our_side(line.file, shape, threads)};
  llama_log_set(
      [](ggml_log_level level, const char* message, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) static_cast<void>(std::fputs(message, stderr));
      },
      nullptr);
  llama_backend_init();
  llama_model_params on_cpu = llama_model_default_params();
  on_cpu.n_gpu_layers = 0;
  for (const std::string& file : files) {
    const std::shared_ptr<llama_model> model{llama_model_load_from_file(file.c_str(), on_cpu),
                                             llama_model_free};
    if (!model) throw std::runtime_error{"llama.cpp cannot load " + file};
    for (const ggml_type cache : {GGML_TYPE_F16, GGML_TYPE_F32}) {
      for (const bool flash : {false, true})
        sides.push_back(peer_side(model, threads, flash, cache));
    }
  }
  std::printf("llama.cpp: %s\n\n", llama_print_system_info());
  check_agreement(sides, text);
  examples::flush_output();

  for (std::size_t round = 0; round < rounds; ++round) {
    for (side& who : sides) {
      if (round < 2 || &who == sides.data() || may_still_win(who, sides)) time_round(who, text);
    }
  }

  std::printf("\nTokens per second on %zu threads, with the logits of every position:\n\n",
              threads);
  std::printf(
      "| Task | samebits | llama.cpp | Ratio | Its best settings |\n|---|---|---|---|---|\n");
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const side& peer = best_peer(sides, i);
    std::printf("| %s | %.1f | %.1f | %.2f | %s |\n", tasks[i].name, sides[0].best[i], peer.best[i],
                sides[0].best[i] / peer.best[i], peer.name.c_str());
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_program("bench_llm", usage, argc, argv, compare);
}
