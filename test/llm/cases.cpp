// The example `llm`, as a user runs it and through its parts. `transformers` is the oracle: see
// vectors/record_llm.py.
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cinttypes>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include <samebits/simd/isa.hpp>

#include "llm/llm.hpp"
#include "llm/tiny.hpp"
#include "reference/xxh64.hpp"
#include "support/errors.hpp"
#include "support/vectors.hpp"

namespace llm_test {

using words = std::vector<std::string>;

struct output {
  int status;
  std::string text;
  std::string errors;
};

output run(const std::string& folder, const words& arguments, const std::string& before = "") {
  const auto quoted = [](const std::string& word) {
    std::string text = " '";
    for (const char letter : word) letter == '\'' ? text += "'\\''" : text += letter;
    return text + '\'';
  };
  const test::scratch_folder streams;
  std::string command = before + quoted(SAMEBITS_LLM) + quoted(folder);
  for (const std::string& word : arguments) command += quoted(word);
  command += " >" + quoted(streams / "1") + " 2>" + quoted(streams / "2");
  // NOLINTNEXTLINE(bugprone-command-processor): our own text
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, test::contents_of(streams / "1"),
          test::contents_of(streams / "2")};
}

std::string text_of(const std::string& folder, const words& prompts, words options,
                    const std::string& before = "") {
  for (const std::string& prompt : prompts) options.insert(options.end(), {"--prompt", prompt});
  const output result = run(folder, options, before);
  CHECK_MESSAGE(result.status == 0, result.errors);
  CHECK(result.errors.ends_with(" tokens per second\n"));
  return result.text;
}

std::string digest_in(const std::string& text) { return text.substr(text.size() - 17, 16); }

void check_refused(const output& result, const std::string& part) {
  INFO(part, " in ", result.errors);
  CHECK(result.status == 2);
  CHECK(result.text.empty());
  CHECK(result.errors.find(part) != std::string::npos);
}

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

void check_tokens(const std::string& name, const std::string& folder) {
  const llm::tokenizer tokenizer{folder};
  int cases = 0;
  for (test::vector_case& line : test::read_vectors("llm_tokens.txt")) {
    if (line.word() != name) continue;
    const std::string text = from_hex(line.word());
    CHECK_MESSAGE(tokenizer.encode(text) == line.array<llm::token>(), name, ": ", text);
    ++cases;
  }
  CHECK(cases == 7);
}

/// The program decodes. The model here takes the same tokens in one pass, and must give its digest.
void check_answers(const std::string& name, const std::string& folder, double tolerance) {
  words prompts;
  std::string expected;
  {
    const llm::config shape = llm::read_config(folder);
    llm::weights file{folder};
    const auto model = llm::host_model(shape, file, 0);
    model->add_sequence(100);
    for (test::vector_case& line : test::read_vectors("llm_text.txt")) {
      if (line.word() != name) continue;
      expected += prompts.emplace_back(from_hex(line.word()));
      expected += from_hex(line.word());
      const std::vector<llm::token> ids = line.array<llm::token>();
      const std::vector<float> picked = line.array<float>();
      std::vector<std::uint64_t> digests;
      const llm::piece all[] = {{0, 0, ids}};
      model->run(all, [&](std::span<const float> logits) {
        const float ours = logits[37 * digests.size() % logits.size()];
        CHECK(std::fabs(ours - picked.at(digests.size())) < tolerance);
        digests.push_back(reference::xxh64(std::as_bytes(logits)));
      });
      CHECK(digests.size() == picked.size());
      char digest[17];
      static_cast<void>(std::snprintf(digest, sizeof digest, "%016" PRIx64,
                                      reference::xxh64(std::as_bytes(std::span{digests}))));
      expected.append("\nlogits digest: ").append(digest) += '\n';
    }
  }
  CHECK(text_of(folder, prompts, {"--tokens", "16"}) == expected);
}

TEST_CASE("llm gives the tokens, logits and greedy text of transformers") {
  for (const char* const name : {"tied", "untied"}) {
    const tiny_model model{name};
    check_tokens(name, model.path());
    check_answers(name, model.path(), 1e-4);
  }
}

TEST_CASE("llm's tokenizer takes long runs of one kind in its stride") {
  const llm::tokenizer tokenizer{SAMEBITS_SOURCE_DIR "/test/llm/models/tied"};
  for (const char letter : {'a', ' ', '7', '<'}) {
    const std::string text(50'000, letter);
    std::string held;
    std::string again;
    for (const llm::token id : tokenizer.encode(text)) again += tokenizer.decode(id, held);
    CHECK(again == text);
  }
}

TEST_CASE("llm prints no half of a character") {
  const llm::tokenizer tokenizer{SAMEBITS_SOURCE_DIR "/test/llm/models/tied"};
  const std::vector<llm::token> bytes = tokenizer.encode("𝔸");
  REQUIRE(bytes.size() >= 3);
  std::string held;
  const auto start = [&] {
    for (std::size_t i = 0; i + 1 < bytes.size(); ++i)
      CHECK(tokenizer.decode(bytes[i], held).empty());
  };
  start();
  CHECK(tokenizer.decode(bytes.back(), held) == "𝔸");
  start();
  CHECK(tokenizer.decode(tokenizer.encode("x").at(0), held) == "\ufffdx");
  start();
  CHECK(tokenizer.decode({}, held) == "\ufffd");
  for (const char* const bad : {"a\xc3", "a\xc0\x80", "a\xed\xa0\x80", "a\xf4\x90\x80\x80"}) {
    CHECK(test::message_of<std::runtime_error>([&] { return tokenizer.encode(bad); }) ==
          "is not UTF-8 at byte 2");
  }
}

/// The first passes a run of 256 keys. The others look like options or lists.
words three_prompts() { return {std::string(260, '7'), "--gpu", "[a,b]"}; }

TEST_CASE("llm gives one text and digest for any batch, chunk, threads and instruction set") {
  struct pinned {
    const char *model, *temperature, *digest;
  };
  for (const auto& [name, temperature, digest] :
       {pinned{"tied", "0", "0eaf1a4b97e0941a"}, pinned{"untied", "0.9", "2f206802921756da"}}) {
    const tiny_model model{name};
    const words usual{"--tokens", "12", "--temperature", temperature, "--seed", "5"};
    std::string alone;
    for (const std::string& prompt : three_prompts()) {
      const bool is_first = alone.empty();
      alone += text_of(model.path(), {prompt}, usual);
      if (is_first) CHECK(digest_in(alone) == std::string{digest});
    }
    for (const words& more : {words{}, words{"--chunk", "1", "--threads", "1"},
                              words{"--chunk", "7", "--threads", "3"}, words{"--chunk", "99999"}}) {
      words options = usual;
      options.insert(options.end(), more.begin(), more.end());
      CHECK(text_of(model.path(), three_prompts(), options) == alone);
    }
    for (const sb::isa set : sb::all_isas) {
      if (!sb::isa_available(set)) continue;
      const std::string limit = std::string{"SAMEBITS_ISA="}.append(sb::isa_name(set));
      CHECK(text_of(model.path(), three_prompts(), usual, limit) == alone);
    }
  }
}

TEST_CASE("llm samples by the seed") {
  const tiny_model model{"tied"};
  const auto with = [&](const char* temperature, const char* seed) {
    return text_of(model.path(), {"a"},
                   {"--tokens", "9", "--temperature", temperature, "--seed", seed});
  };
  CHECK(with("1", "1") != with("1", "2"));
  CHECK(with("0", "1") == with("1e-6", "2"));
  for (const char* const only_the_best : {R"({"top_k":1})", R"({"top_k":0,"top_p":1e-9})"}) {
    model.write("generation_config.json", only_the_best);
    CHECK(with("1", "1") == with("0", "1"));
  }
}

TEST_CASE("llm ends a sequence before a stop token, and goes on with the others") {
  const tiny_model model{"tied"};
  test::vector_case line = std::move(test::read_vectors("llm_text.txt").at(0));
  REQUIRE(line.word() == "tied");
  const std::string prompt = from_hex(line.word());
  line.word();
  const std::vector<llm::token> ids = line.array<llm::token>();
  const std::string stop = std::to_string(ids[ids.size() - 13]);
  const std::string expected = text_of(model.path(), {prompt}, {"--tokens", "3"}) +
                               text_of(model.path(), {"😀"}, {"--tokens", "6"});
  model.write("generation_config.json", R"({"eos_token_id":[0,)" + stop + R"(],"top_p":0.9})");
  CHECK(text_of(model.path(), {prompt, "😀"}, {"--tokens", "6"}) == expected);
}

TEST_CASE("llm reads other spellings of one model") {
  const tiny_model model{"untied"};
  const auto text = [&] { return text_of(model.path(), {"It's"}, {"--tokens", "3"}); };
  const std::string expected = text();
  model.edit("config.json", "\"rope_parameters\": {\n    \"rope_theta\": 500.0,",
             R"("rope_theta": 500, "sliding_window": null, "rope_scaling": {)");
  model.edit("config.json", "{", R"({"gradient_checkpointing": true, "_commit_hash": "1f",)");
  model.write("generation_config.json", R"({"length_penalty": 1.0, "min_length": 0})");
  model.write("tokenizer_config.json",
              R"({"add_bos_token": true, "added_tokens_decoder": {"400": {"content": "<b><bb"}}})");
  model.edit("config.json", "{", "\xef\xbb\xbf{\r\n");
  sb::stored_tensors weights = seeded_weights(false);
  for (const auto& [name, tensor] : seeded_weights(false))
    add_seeded<float>(weights, name, tensor.shape());
  add_seeded<float>(weights, "model.layers.0.self_attn.rotary_emb.inv_freq", {6});
  model.save(weights);
  CHECK(text() == expected);
}

TEST_CASE("llm finds a tied matrix under either name") {
  const tiny_model model{"tied"};
  const std::string expected = text_of(model.path(), {"It's"}, {"--tokens", "3"});
  sb::stored_tensors weights = seeded_weights(true);
  weights["lm_head.weight"] = weights.at("model.embed_tokens.weight");
  weights.erase("model.embed_tokens.weight");
  model.save(weights);
  CHECK(text_of(model.path(), {"It's"}, {"--tokens", "3"}) == expected);
}

TEST_CASE("llm refuses by name a setting that it does not implement") {
  struct change {
    const char *from, *to, *complaint;
  };
  const tiny_model model{"untied"};
  const auto attempt = [&] { return run(model.path(), {"--prompt", "a", "--tokens", "1"}); };
  const auto check_each = [&](const char* file, const std::vector<change>& changes) {
    for (const auto& [from, to, complaint] : changes) {
      const std::string before = model.edit(file, from, to);
      check_refused(attempt(), complaint);
      model.write(file, before);
    }
  };
  check_each(
      "config.json",
      {{"\"llama\"", "\"gemma\"", "config.json: model_type is \"gemma\", which is not implemented"},
       {"ForCausalLM", "Model", "architectures is [\"LlamaModel\"]"},
       {"{", R"({"hidden_act":"gelu",)", "hidden_act is \"gelu\""},
       {"{", R"({"sliding_window":64,)", "sliding_window is 64, which is not implemented"},
       {"{", R"({"quantization_config":{"bits":4},)", "quantization_config is {...}"},
       {"{", R"({"rope_interleaved":true,)", "rope_interleaved is true"},
       {"{", R"({"partial_rotary_factor":0.5,)", "partial_rotary_factor is 0.5"},
       {"{", R"({"rope_theta":7,)", "rope_parameters.rope_theta differs"},
       {"{", R"({"rope_scaling":{},)", "rope_scaling is there beside"},
       {"\"llama3\"", "\"yarn\"", "rope_parameters.rope_type is \"yarn\""},
       {"\"llama3\"", "\"linear\"", "rope_parameters.high_freq_factor is 4.0"},
       {"{", R"({"num_key_value_heads":3,)", "num_key_value_heads must divide"},
       {"{", R"({"max_position_embeddings":2,)",
        "prompt 1 has 2 tokens, and with --tokens 1 that is more than the model's "
        "max_position_embeddings, 2"},
       {"\"head_dim\": 12", "\"head_dim\": 11", "head_dim is 11"},
       {"\"hidden_size\": 32", R"("hidden_size": "32")",
        "hidden_size is \"32\", but must be a whole"},
       {"\"hidden_size\": 32,", "", "hidden_size is missing"},
       {"420", "1000000000",
        "embed_tokens.weight is [420, 32], but config.json calls for [1000000000, 32]"},
       {"402", "420", "eos_token_id has 420, which is no token id below 420"},
       {"\"mlp_bias\": true,", "", "\"model.layers.0.mlp.down_proj.bias\" has no place"},
       {"layers\": 2", "layers\": 3", "model.layers.2.input_layernorm.weight is missing"},
       {"{", "", "config.json is not valid JSON: parse error at line 2"}});
  check_each(
      "tokenizer.json",
      {{R"("normalizer":null)", R"("normalizer":{"type":"NFC"})",
        "tokenizer.json: normalizer is \"NFC\""},
       {R"("truncation":null)", R"("truncation":{})", "truncation is {...}"},
       {R"("lstrip":false)", R"("lstrip":true)", "added_tokens[0].lstrip is true"},
       {R"("id":400)", R"("id":7)", "added_tokens[3].id is 7, but must be 400"},
       {"\"Split\"", "\"Metaspace\"", "pre_tokenizer.pretokenizers[0].type is \"Metaspace\""},
       {"{1,3}", "{1,4}", "pattern.Regex is"},
       {"Isolated", "Removed", "behavior is \"Removed\""},
       {R"("add_prefix_space":false)", R"("add_prefix_space":true)",
        "[1].add_prefix_space is true"},
       {"TemplateProcessing", "BertProcessing", "processors[1].type is \"BertProcessing\""},
       {R"("decoder":{"type":"ByteLevel")", R"("decoder":{"type":"Fuse")",
        "decoder.type is \"Fuse\""},
       {"\"BPE\"", "\"Unigram\"", "model.type is \"Unigram\""},
       {R"("dropout":null)", R"("dropout":0.1)", "model.dropout is 0.1"},
       {R"("unk_token":null)", R"("unk_token":"a")", "model.unk_token is \"a\""},
       {R"("byte_fallback":false)", R"("byte_fallback":true)", "model.byte_fallback is true"},
       {R"("!":0)", R"("!":400)", "model.vocab has 400, which is no token id"},
       {R"("merges":[)", R"("merges":["q q",)", "model.merges[0] needs \"qq\""},
       {R"("merges":[)", R"("merges":[["a"],)", "model.merges[0] is [\"a\"], but must be two"},
       {"{", "version https://git-lfs", "tokenizer.json is a Git LFS pointer"}});
  model.write("generation_config.json", "{}");
  check_each("generation_config.json",
             {{"{", R"({"repetition_penalty":1.1)", "repetition_penalty is 1.1"}});
  model.write("tokenizer_config.json", "{}");
  check_each("tokenizer_config.json",
             {{"{", R"({"add_eos_token":true)", "add_eos_token is true"},
              {"{", R"({"add_bos_token":false)", "add_bos_token is false"},
              {"{", R"({"added_tokens_decoder":{"400":{"content":"<|pad|>"}})",
               "added_tokens_decoder.400.content is \"<|pad|>\", which is not that token"},
              {"{", R"({"added_tokens_decoder":{"400":{"rstrip":true}})", "400.rstrip is true"}});
  for (const std::string file : {"/generation_config.json", "/tokenizer_config.json"}) {
    std::filesystem::remove(model.path() + file);
    std::filesystem::create_symlink("lost", model.path() + file);
    check_refused(attempt(), file + ": No such file");
    std::filesystem::remove(model.path() + file);
  }

  sb::stored_tensors weights = seeded_weights(false);
  add_seeded<double>(weights, "lm_head.weight", {420, 32});
  model.save(weights);
  check_refused(attempt(), "lm_head.weight is \"F64\", which is not implemented");
  std::filesystem::resize_file(model.path() + "/model.safetensors", 50'000);
  check_refused(attempt(), "model.safetensors is cut short");
}

TEST_CASE("llm refuses a bad command line") {
  const tiny_model model{"tied"};
  const auto with = [&](const char* option, const char* value) {
    return run(model.path(), {"--prompt", "a", "--tokens", "1", option, value});
  };
  check_refused(run(model.path(), {"--tokens", "1"}), "--prompt is required; see --help");
  check_refused(run(model.path() + "/config.json", {"--prompt", "a", "--tokens", "1"}),
                "is no folder");
  check_refused(with("--prompt", ""), "prompt 2 has no tokens");
  check_refused(with("--prompt", "caf\xe9"), "prompt 2 is not UTF-8 at byte 4");
  check_refused(with("--tokens", "-1"), "--tokens takes a whole number");
  check_refused(with("--tokens", "18446744073709551615"), "max_position_embeddings, 400");
  check_refused(with("--chunk", "0"), "--chunk takes a whole number from 1");
  check_refused(with("--temperature", "nan"), "--temperature takes a number");
  check_refused(with("--top-k", "3"), "--top-k");
  check_refused(with("--prompt=", "--seed=1"), "prompt 2 has no tokens");
  check_refused(with("--seed=1", "--prompt"), "--prompt needs a value");
  check_refused(with("--seed=1", "--gpu=0"), "--gpu takes no value");
  check_refused(run(model.path(), {"--prompt", "a"}), "--tokens is required");
  check_refused(run("--gpu", {"nowhere", "--prompt=a", "--tokens=1"}), "'nowhere' is no folder");
  CHECK(run("--help", {}).text.starts_with("Usage: llm MODEL_DIR"));
}

TEST_CASE("llm takes each prompt as it is given") {
  const tiny_model model{"tied"};
  const words prompts{"--", "--help", "-h", "--prompt=", "[[aa]]", "{}", "a=b,c", " \r\n"};
  const std::string text = '\n' + text_of(model.path(), prompts, {"--tokens", "0"});
  for (const std::string& prompt : prompts) {
    CHECK_MESSAGE(text.find('\n' + prompt + "\nlogits digest: ") != std::string::npos, prompt);
  }
}

TEST_CASE("llm on a device" * doctest::skip()) {
  const output probe = run(tiny_model{"tied"}.path(), {"--prompt", "x", "--tokens", "0", "--gpu"});
  if (probe.errors == "llm: there is no CUDA device; leave out --gpu\n") std::exit(77);
  for (const char* const name : {"tied", "untied"}) {
    const tiny_model model{name};
    words options{"--tokens", "2", "--temperature", "0.9", "--prompt", "It's 12", "--prompt", "x"};
    const std::string expected = text_of(model.path(), {}, options);
    options.insert(options.end(), {"--gpu", "--chunk", "4"});
    CHECK(text_of(model.path(), {}, options) == expected);
  }
}

TEST_CASE("llm with SmolLM2" * doctest::skip()) {
  const char* const given = std::getenv("SAMEBITS_SMOLLM2");
  if (given == nullptr) throw std::runtime_error{"SAMEBITS_SMOLLM2 must name the model's folder"};
  const std::string folder = given;
  const std::string prompt = "The capital of France is";
  const std::string alone =
      text_of(folder, {prompt}, {"--tokens", "8", "--threads", "1", "--chunk", "1"});
  CHECK(digest_in(alone) == "5b2175f8f9e22826");
  CHECK(text_of(folder, {std::string(150, '7'), prompt},
                {"--tokens", "8", "--threads", "3", "--chunk", "152"})
            .ends_with(alone));

  rusage children{};
  REQUIRE(getrusage(RUSAGE_CHILDREN, &children) == 0);
  const std::uintmax_t cache = (158 + 13) * std::uintmax_t{30} * 2 * 3 * 64 * sizeof(float);
  const std::uintmax_t weights = std::filesystem::file_size(folder + "/model.safetensors");
  CHECK(static_cast<std::uintmax_t>(children.ru_maxrss) * 1024 <= (weights + cache) * 115 / 100);

  check_tokens("smollm2", folder);
  check_answers("smollm2", folder, 1e-3);
}

}  // namespace llm_test
