// Runs a Llama-family model from a Hugging Face folder, and prints the digest of its logits. No
// batch, chunk size, thread count, instruction set or device changes that. See docs/llm.md.
//
//   model.hpp      the network, for the host and the GPU
//   tokenizer.cpp  text to tokens and back
//   folder.cpp     config.json and the weights
//   generate.cpp   prefill, decoding and the output
#include <cstdlib>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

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

double temperature_of(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end == '\0' && value >= 0 && value <= 1e6) return value;
  throw usage_error{"--temperature takes a number from 0 to 1000000, not '" + text + "'"};
}

/// The last of a repeated option counts, but for the prompts.
request request_from(const examples::command_line& line) {
  request chosen;
  chosen.folder = line.file;
  bool has_tokens = false;
  for (const examples::option& given : line.options) {
    if (given.name == "--prompt") {
      chosen.prompts.push_back(given.has_value ? given.value : given.text());  // it may be empty
    } else if (given.name == "--tokens") {
      chosen.tokens = given.number();
      has_tokens = true;
    } else if (given.name == "--temperature") {
      chosen.temperature = temperature_of(given.text());
    } else if (given.name == "--seed") {
      chosen.seed = given.number();
    } else if (given.name == "--threads") {
      chosen.threads = given.number(0, 4096);
    } else if (given.name == "--chunk") {
      chosen.chunk = given.number(1);
    } else if (given.name == "--gpu") {
      if (given.has_value) throw usage_error{"--gpu takes no value"};
      chosen.gpu = true;
    } else {
      throw given.unknown();
    }
  }
  if (chosen.folder.empty()) throw usage_error{"MODEL_DIR is required"};
  if (chosen.prompts.empty()) throw usage_error{"--prompt is required"};
  if (!has_tokens) throw usage_error{"--tokens is required"};
  return chosen;
}

int run(const examples::command_line& line) try {
  const request chosen = request_from(line);
  generate(chosen, [&](const config& shape, weights& file) {
    if (!chosen.gpu) return host_model(shape, file, chosen.threads);
#if defined(SAMEBITS_EXAMPLE_CUDA)
    return gpu_model(shape, file);
#else
    throw std::runtime_error{"this program was built without CUDA; leave out --gpu"};
#endif
  });
  return 0;
} catch (const std::exception& failure) {
  // The library names its own call, which means nothing here.
  const std::string_view complaint = failure.what();
  if (!complaint.starts_with("samebits::")) throw;
  throw std::runtime_error{std::string{complaint.substr(complaint.find(": ") + 2)}};
}

}  // namespace
}  // namespace llm

int main(int argc, char** argv) {
  return examples::run_program("llm", llm::usage, argc, argv, llm::run,
                               {.flag = "--gpu", .free_text = "--prompt"});
}
