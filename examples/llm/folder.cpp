// A model's settings and weights, as Hugging Face stores them. The defaults are those of
// `transformers`.
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <samebits/safetensors.hpp>

#include "llm.hpp"
#include "settings.hpp"

namespace llm {
namespace {

/// `transformers` 5 has all in rope_parameters. Before, there were rope_theta and rope_scaling.
rope_settings read_rope(settings& file, std::size_t max_positions) {
  rope_settings rope;
  rope.base = file.positive("rope_theta", 10000);
  file.only("rope_interleaved", {false});
  file.only("partial_rotary_factor", {1});
  const bool is_new = file.has("rope_parameters");
  const bool is_old = file.has("rope_scaling");
  if (is_new && is_old) file.refuse("rope_scaling", "is there beside rope_parameters; keep one");
  if (!is_new && !is_old) return rope;

  settings scaling = file.object(is_new ? "rope_parameters" : "rope_scaling");
  const double outer_base = rope.base;
  rope.base = scaling.positive("rope_theta", outer_base);
  if (file.has("rope_theta") && rope.base != outer_base) {
    scaling.refuse("rope_theta", "differs from the other rope_theta; keep one");
  }
  scaling.only("partial_rotary_factor", {1});
  const char* const key = scaling.has("rope_type") ? "rope_type" : "type";
  scaling.only(key, {"default", "linear", "llama3"});
  const std::string type = scaling.has(key) ? scaling.text(key) : "default";
  scaling.only("type", {type});
  if (type != "default") rope.factor = scaling.positive("factor");
  if (type == "llama3") {
    const std::size_t positions = scaling.count("original_max_position_embeddings", max_positions);
    rope.blend = {static_cast<double>(positions), scaling.positive("low_freq_factor"),
                  scaling.positive("high_freq_factor")};
    if (rope.blend->high <= rope.blend->low) {
      scaling.refuse("high_freq_factor", "must be above low_freq_factor");
    }
  }
  scaling.finish();
  return rope;
}

std::vector<token> read_stops(settings& file, std::size_t vocabulary) {
  std::vector<token> stops;
  // One id or a list: iterating over a number gives that number, and over null nothing.
  for (const json& id : file.get("eos_token_id")) {
    stops.push_back(file.id("eos_token_id", id, vocabulary));
  }
  return stops;
}

void read_generation_config(const std::string& path, config& shape) {
  const json whole = read_optional_json(path);
  settings file{path, whole};
  if (file.has("eos_token_id")) shape.stops = read_stops(file, shape.vocabulary);
  for (const char* const key :
       {"length_penalty", "num_beams", "num_return_sequences", "repetition_penalty", "typical_p"}) {
    file.only(key, {1});
  }
  for (const char* const key : {"min_length", "min_new_tokens", "min_p", "no_repeat_ngram_size"}) {
    file.only(key, {0});
  }
  if (file.has("top_k") && file.get("top_k") != 0) shape.top_k = file.count("top_k");
  shape.top_p = file.positive("top_p", 1);
  if (shape.top_p > 1) file.refuse("top_p", "must be at most 1");
  // The first row is the authors' advice on what the command line decides.
  file.finish({"do_sample", "temperature", "max_length", "max_new_tokens",  //
               "_commit_hash", "_from_model_config", "bos_token_id", "output_attentions",
               "output_hidden_states", "pad_token_id", "transformers_version", "use_cache"});
}

std::string sizes_text(const std::vector<std::size_t>& shape) {
  std::string text;
  for (const std::size_t size : shape)
    text.append(text.empty() ? "" : ", ") += std::to_string(size);
  return '[' + text + ']';
}

void resize(weights::values& all, const std::string& dtype, std::size_t count) {
  weights::values empty;
  if (dtype == "F16") empty = std::vector<sb::half>{};
  if (dtype == "BF16") empty = std::vector<sb::bfloat16>{};
  if (all.index() != empty.index()) all.swap(empty);
  std::visit([count](auto& each) { each.resize(count); }, all);
}

}  // namespace

config read_config(const std::string& folder) {
  if (!std::filesystem::is_directory(folder)) {
    throw std::runtime_error{"'" + folder + "' is no folder; give the one that has config.json"};
  }
  const json whole = read_json(folder + "/config.json");
  settings file{folder + "/config.json", whole};
  if (file.text("model_type") != "llama") file.unimplemented("model_type");
  file.only("architectures", {json::array({"LlamaForCausalLM"})});
  file.only("hidden_act", {"silu", "swish"});

  config shape;
  shape.vocabulary = file.count("vocab_size");
  shape.width = file.count("hidden_size");
  shape.inner_width = file.count("intermediate_size");
  shape.layers = file.count("num_hidden_layers");
  shape.heads = file.count("num_attention_heads");
  shape.key_heads = file.count("num_key_value_heads", shape.heads);
  shape.head_width = file.count("head_dim", shape.width / shape.heads);
  shape.max_positions = file.count("max_position_embeddings", 2048);
  shape.epsilon = file.positive("rms_norm_eps", 1e-6);
  shape.tied = file.flag("tie_word_embeddings", false);
  shape.attention_bias = file.flag("attention_bias", false);
  shape.mlp_bias = file.flag("mlp_bias", false);
  shape.rope = read_rope(file, shape.max_positions);
  shape.stops = read_stops(file, shape.vocabulary);
  if (shape.heads % shape.key_heads != 0) {
    file.refuse("num_key_value_heads", "must divide num_attention_heads");
  }
  if (shape.head_width == 0 || shape.head_width % 2 != 0) {
    file.refuse("head_dim",
                "is " + std::to_string(shape.head_width) + ", but must be even and not 0");
  }
  for (const char* const for_training :
       {"attention_dropout", "gradient_checkpointing", "initializer_range", "pretraining_tp"}) {
    file.get(for_training);
  }
  // These describe the files and the programs that made them.
  file.finish({"_attn_implementation", "_attn_implementation_autoset", "_commit_hash",
               "_name_or_path", "bos_token_id", "dtype", "is_llama_config", "output_attentions",
               "output_hidden_states", "pad_token_id", "return_dict", "torch_dtype",
               "transformers.js_config", "transformers_version", "unsloth_fixed", "unsloth_version",
               "use_cache"});
  read_generation_config(folder + "/generation_config.json", shape);
  return shape;
}

weights::weights(const std::string& folder)
    : folder_(folder), file_(std::make_shared<const sb::safetensors_reader>(folder)) {}

bool weights::has(const std::string& name) const { return file_->entries().contains(name); }

void weights::read(const std::vector<part>& parts, const std::string& suffix,
                   std::optional<std::size_t> columns, values& all) {
  std::string common;
  std::size_t count = 0;
  for (const part& each : parts) {
    const std::string name = each.name + suffix;
    const std::string place = folder_ + ": the tensor " + name;
    if (!has(name))
      throw std::runtime_error{place + " is missing, though config.json calls for it"};
    const auto& [dtype, shape] = file_->entries().at(name);
    if (dtype != "F32" && dtype != "F16" && dtype != "BF16") {
      throw std::runtime_error{place + " is " + shown(dtype) + ", which is not implemented"};
    }
    std::vector<std::size_t> wanted{each.rows};
    if (columns) wanted.push_back(*columns);
    if (shape != wanted) {
      throw std::runtime_error{place + " is " + sizes_text(shape) + ", but config.json calls for " +
                               sizes_text(wanted)};
    }
    common = columns && (common.empty() || common == dtype) ? dtype : "F32";
    count += each.rows * columns.value_or(1);
    used_.insert(name);
  }

  resize(all, common, count);
  std::size_t done = 0;
  for (const part& each : parts) {
    const std::string name = each.name + suffix;
    const std::size_t size = each.rows * columns.value_or(1);
    const std::string& dtype = file_->entries().at(name).dtype;
    const auto read_in_place = [&](auto& to) {
      file_->read(name, std::span{to}.subspan(done, size));
    };
    const auto widen = [&](auto&& stored) {
      file_->read(name, stored);
      for (std::size_t i = 0; i < size; ++i)
        std::get<0>(all)[done + i] = static_cast<float>(stored[i]);
    };
    if (dtype == common) {
      std::visit(read_in_place, all);
    } else if (dtype == "F16") {
      widen(std::vector<sb::half>(size));
    } else {
      widen(std::vector<sb::bfloat16>(size));
    }
    done += size;
  }
}

const weights::values& weights::matrix(const std::vector<part>& parts, std::size_t columns) {
  read(parts, ".weight", columns, staged_);
  return staged_;
}

std::vector<float> weights::vector(const std::vector<part>& parts, const std::string& suffix) {
  values all;
  read(parts, suffix, {}, all);
  return std::get<0>(all);
}

void weights::finish() const {
  for (const auto& [name, entry] : file_->entries()) {
    // Old files have the rotary frequencies, which `transformers` computes anew too.
    if (used_.contains(name) || name.ends_with(".rotary_emb.inv_freq")) continue;
    throw std::runtime_error{folder_ + ": the tensor " + shown(name) +
                             " has no place in the model of config.json"};
  }
}

}  // namespace llm
