// Runs a Llama-family model from a Hugging Face folder, and prints the digest of its logits. No
// batch, chunk size, thread count, instruction set or device changes that. See docs/llm.md.
//
//   model.hpp      the network, for the host and the GPU
//   tokenizer.cpp  text to tokens and back
//   folder.cpp     config.json and the weights
//   generate.cpp   prefill, decoding and the output
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "input/arguments.hpp"
#include "llm.hpp"

namespace llm {
namespace {

using examples::usage_error;

constexpr const char* usage = R"(Usage: llm MODEL_DIR --prompt TEXT --tokens N [OPTION]...

Continues a text, and prints the digest of the logits at all its positions.

  MODEL_DIR          a Llama-family model as Hugging Face stores it: config.json,
                     tokenizer.json, and model.safetensors or its shards

These decide the text and the digest:
  --prompt TEXT      repeat it for a batch, with a digest for each prompt
  --tokens N         add that many tokens, or fewer if the model draws a stop token
  --temperature T    sample at that temperature (default: 0, the most likely token)
  --seed S           for sampling (default: 0)

These do not:
  --threads N        (default: SAMEBITS_THREADS, or one for each processor)
  --chunk N          at most that many prompt tokens in a pass (default: 512)
  --gpu              run the model on the GPU, in a build with CUDA
  --help             this text

The speeds go to standard error. The exit status is 2 if the program could not run.
)";

/// CLI11's own conversions would read 010 as octal, and let -1 wrap around.
std::uint64_t whole(const CLI::Option* given, std::uint64_t otherwise, std::uint64_t low = 0,
                    std::uint64_t high = std::numeric_limits<std::uint64_t>::max()) {
  if (given->count() == 0) return otherwise;
  return examples::option{given->get_name(), given->results().back(), true}.number(low, high);
}

double temperature_of(const CLI::Option* given) {
  if (given->count() == 0) return 0;
  const std::string& text = given->results().back();
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && value >= 0 && value <= 1e6) return value;
  throw usage_error{"--temperature takes a number from 0 to 1000000, not '" + text + "'"};
}

/// The last of a repeated option counts, but for the prompts.
request request_from(std::vector<std::string> words) {
  CLI::App app;
  const auto add = [&](const char* name) { return app.add_option(name)->take_last(); };
  const CLI::Option* const folder = app.add_option("MODEL_DIR")->required();
  const CLI::Option* const prompts = app.add_option("--prompt")->take_all()->required();
  const CLI::Option* const tokens = add("--tokens")->required();
  const CLI::Option* const temperature = add("--temperature");
  const CLI::Option* const seed = add("--seed");
  const CLI::Option* const threads = add("--threads");
  const CLI::Option* const chunk = add("--chunk");
  const CLI::Option* const gpu = app.add_flag("--gpu")->disable_flag_override();
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  app.parse(words);

  request chosen;
  chosen.folder = folder->results().back();
  chosen.prompts = prompts->results();
  chosen.tokens = whole(tokens, 0);
  chosen.temperature = temperature_of(temperature);
  chosen.seed = whole(seed, chosen.seed);
  chosen.threads = whole(threads, chosen.threads, 0, 4096);
  chosen.chunk = whole(chunk, chosen.chunk, 1);
  chosen.gpu = gpu->count() != 0;
  return chosen;
}

void run(const request& chosen) {
  generate(chosen, [&](const config& shape, weights& file) {
    if (!chosen.gpu) return host_model(shape, file, chosen.threads);
#if defined(SAMEBITS_EXAMPLE_CUDA)
    return gpu_model(shape, file);
#else
    throw std::runtime_error{"this program was built without CUDA; leave out --gpu"};
#endif
  });
}

}  // namespace
}  // namespace llm

int main(int argc, char** argv) {
  std::string complaint;
  try {
    llm::run(llm::request_from({argv + std::min(argc, 1), argv + argc}));
    return 0;
  } catch (const CLI::CallForHelp&) {
    return std::fputs(llm::usage, stdout) >= 0 && std::fflush(stdout) == 0 ? 0 : 2;
  } catch (const CLI::ParseError& mistake) {
    complaint = std::string{mistake.what()} + "; see --help";
  } catch (const examples::usage_error& mistake) {
    complaint = std::string{mistake.what()} + "; see --help";
  } catch (const std::bad_alloc&) {
    complaint = "out of memory";
  } catch (const std::exception& failure) {
    complaint = failure.what();
    // The library names its own call, which means nothing here.
    if (complaint.starts_with("samebits::")) complaint.erase(0, complaint.find(": ") + 2);
  }
  static_cast<void>(std::fprintf(stderr, "llm: %s\n", complaint.c_str()));
  return 2;
}
