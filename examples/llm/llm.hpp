// What the example's files offer each other. It keeps JSON, PCRE2 and CUDA apart, as each
// takes seconds to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <samebits/core/half.hpp>

namespace samebits {
class safetensors_reader;
}  // namespace samebits

namespace llm {

namespace sb = samebits;

using token = std::uint32_t;

// tokenizer.cpp

class tokenizer {
 public:
  explicit tokenizer(const std::string& folder);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::vector<token> encode(std::string_view text) const;

  /// The text that a token adds, or without one, the end of the text. `held` starts empty, and
  /// keeps the first bytes of a character until it is whole. Bytes that make none become U+FFFD.
  [[nodiscard]] std::string decode(std::optional<token> next, std::string& held) const;

 private:
  class rules;
  std::shared_ptr<const rules> rules_;
};

// folder.cpp

struct rope_settings {
  double base = 0;
  double factor = 1;  ///< divides the frequencies

  /// Llama 3 keeps the waves that fit into `positions` more than `high` times, divides those that
  /// fit fewer than `low` times, and blends between.
  struct band {
    double positions, low, high;
  };
  std::optional<band> blend;
};

struct config {
  std::size_t vocabulary = 0;
  std::size_t width = 0;
  std::size_t inner_width = 0;
  std::size_t layers = 0;
  std::size_t heads = 0;
  std::size_t key_heads = 0;
  std::size_t head_width = 0;
  std::size_t max_positions = 0;
  double epsilon = 0;
  bool tied = false;
  bool attention_bias = false;
  bool mlp_bias = false;
  rope_settings rope;
  std::vector<token> stops;
  std::size_t top_k = 0;
  double top_p = 1;
};

/// config.json, and the stop tokens and the limits on sampling of generation_config.json.
config read_config(const std::string& folder);

/// A folder's safetensors. Each call checks the shapes before it allocates.
class weights {
 public:
  struct part {
    std::string name;
    std::size_t rows;
  };
  using values = std::variant<std::vector<float>, std::vector<sb::half>, std::vector<sb::bfloat16>>;

  explicit weights(const std::string& folder);

  [[nodiscard]] bool has(const std::string& name) const;

  /// The matrices NAME.weight below each other. They keep their type, if they share one. The next
  /// call reuses their memory: a block for each would leave gaps between the packed matrices.
  const values& matrix(const std::vector<part>& parts, std::size_t columns);

  /// Frees that memory.
  void trim() { staged_ = {}; }

  /// The vectors NAME + `suffix` after each other.
  std::vector<float> vector(const std::vector<part>& parts, const std::string& suffix);

  /// Refuses a tensor that nobody has asked for.
  void finish() const;

 private:
  void read(const std::vector<part>& parts, const std::string& suffix,
            std::optional<std::size_t> columns, values& all);

  std::string folder_;
  std::shared_ptr<const sb::safetensors_reader> file_;
  std::set<std::string> used_;
  values staged_;
};

// model.hpp, which generate.cpp compiles for the host and gpu.cu for the GPU

/// Some tokens of one sequence, from the position `first` on. The model has seen those before.
struct piece {
  std::size_t sequence;
  std::size_t first;
  std::span<const token> tokens;
};

class model {
 public:
  using logits_taker = std::function<void(std::span<const float>)>;

  model() = default;
  model(const model&) = delete;
  model& operator=(const model&) = delete;
  virtual ~model() = default;

  /// Makes a key-value cache with that many positions. Sequences are numbered from 0.
  virtual void add_sequence(std::size_t positions) = 0;

  /// One pass for all pieces. `take` gets the logits of each token in turn, in host memory.
  virtual void run(std::span<const piece> batch, const logits_taker& take) = 0;
};

std::unique_ptr<model> host_model(const config& shape, weights& file, std::size_t threads);

#if defined(SAMEBITS_EXAMPLE_CUDA) || defined(__CUDACC__)
std::unique_ptr<model> gpu_model(const config& shape, weights& file);
#endif

// generate.cpp

/// More tokens in a pass would take memory, and save no time.
inline constexpr std::size_t largest_chunk = 1024;

struct request {
  std::string folder;
  std::vector<std::string> prompts;
  std::size_t tokens = 0;
  std::size_t threads = 0;
  std::size_t chunk = 512;
  double temperature = 0;
  std::uint64_t seed = 0;
  bool gpu = false;
};

using model_loader = std::function<std::unique_ptr<model>(const config&, weights&)>;

/// Prints each prompt, its continuation and its digest.
void generate(const request& chosen, const model_loader& load);

}  // namespace llm
