// Tiny models: the settings and tokenizers of models/, and the weights of vectors/record_llm.py.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <samebits/safetensors.hpp>

#include "support/scratch.hpp"

namespace llm_test {

namespace sb = samebits;

/// The values have 8 bits, so every type holds them exactly.
template <class T>
void add_seeded(sb::stored_tensors& all, const std::string& name,
                const std::vector<std::size_t>& shape) {
  std::uint32_t state = 0;
  for (const char letter : name) state = state * 31 + static_cast<unsigned char>(letter);
  const bool is_norm = name.find("norm") != std::string::npos;
  std::vector<T> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
  for (T& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<T>(is_norm ? ((state >> 26) + 96) / 128.0 : (state >> 24) / 256.0 - 0.5);
  }
  all[name] = {values, shape};
}

/// "tied" is all bfloat16. "untied" has biases, and mixes half and float even within a product.
inline sb::stored_tensors seeded_weights(bool tied) {
  sb::stored_tensors all;
  const auto add = tied ? add_seeded<sb::bfloat16> : add_seeded<sb::half>;
  const auto add_linear = [&](const std::string& name, std::size_t rows, std::size_t columns) {
    (!tied && name.ends_with("k_proj") ? add_seeded<float> : add)(all, name + ".weight",
                                                                  {rows, columns});
    if (!tied) add(all, name + ".bias", {rows});
  };
  add(all, "model.embed_tokens.weight", {420, 32});
  add(all, "model.norm.weight", {32});
  if (!tied) add(all, "lm_head.weight", {420, 32});
  for (const std::string layer : {"model.layers.0.", "model.layers.1."}) {
    add(all, layer + "input_layernorm.weight", {32});
    add_linear(layer + "self_attn.q_proj", tied ? 32 : 48, 32);
    add_linear(layer + "self_attn.k_proj", tied ? 16 : 48, 32);
    add_linear(layer + "self_attn.v_proj", tied ? 16 : 48, 32);
    add_linear(layer + "self_attn.o_proj", 32, tied ? 32 : 48);
    add(all, layer + "post_attention_layernorm.weight", {32});
    add_linear(layer + "mlp.gate_proj", 48, 32);
    add_linear(layer + "mlp.up_proj", 48, 32);
    add_linear(layer + "mlp.down_proj", 32, 48);
  }
  return all;
}

/// A model's folder. That of "untied" has shards.
class tiny_model {
 public:
  explicit tiny_model(const std::string& name) {
    for (const char* const file : {"config.json", "tokenizer.json"}) {
      write(file, test::contents_of(SAMEBITS_SOURCE_DIR "/test/llm/models/" + name + '/' + file));
    }
    if (name == "tied") {
      save(seeded_weights(true));
    } else {
      sb::save_safetensors_shards(path(), seeded_weights(false), 40'000);
    }
  }

  [[nodiscard]] std::string path() const { return folder_ / "."; }

  void write(const std::string& file, const std::string& text) const {
    static_cast<void>(folder_.with(file, text));
  }

  void save(const sb::stored_tensors& weights) const {
    sb::save_safetensors(folder_ / "model.safetensors", weights);
  }

  /// Replaces the first `from` in a file, and returns the text before.
  // NOLINTNEXTLINE(modernize-use-nodiscard): only those who undo it need that
  std::string edit(const std::string& file, const std::string& from, const std::string& to) const {
    std::string text = test::contents_of(folder_ / file);
    const std::size_t at = text.find(from);
    if (at == std::string::npos) throw std::logic_error{file + " lacks " + from};
    write(file, std::string{text}.replace(at, from.size(), to));
    return text;
  }

 private:
  test::scratch_folder folder_;
};

}  // namespace llm_test
