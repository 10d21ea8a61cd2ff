// The byte-level BPE of tokenizer.json. Text is cut at the added tokens, and then into words by
// regular expressions. Each byte of a word starts as a token, and neighbours merge in the order of
// their ranks.
//
// It takes `merges` as pairs or strings, `ignore_merges`, and added tokens without `single_word`,
// `lstrip` and `rstrip`. The pre-tokenizer is `ByteLevel` without a prefix space, after `Digits` or
// a `Split` with the expression of Llama 3 or GPT-2. The post-processors are `TemplateProcessing`
// and `ByteLevel`, and the decoder is `ByteLevel`.
//
// Letters and digits are those of PCRE2's tables, so a newer script may be cut differently. As in
// `transformers`, a byte that has no token is left out.
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <queue>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "llm.hpp"
#include "settings.hpp"

namespace llm {

constexpr token no_token = ~token{0};

// Oniguruma reads the expressions of a tokenizer.json, and its syntax is not quite PCRE2's. So only
// these, which mean the same to both, are accepted.
constexpr std::string_view gpt2_words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
constexpr std::string_view llama3_words =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|)"
    R"(\s*[\r\n]+|\s+(?!\S)|\s+)";

/// Cuts text before and after each match of an expression that matches no empty text.
class splitter {
 public:
  explicit splitter(std::string_view expression) {
    std::string text{expression};
    const auto replace = [&](const std::string& from, const std::string& to) {
      for (std::size_t i = 0; (i = text.find(from, i)) != std::string::npos;)
        text.replace(i, from.size(), to);
    };
    const std::string space = R"(\t-\r\x85\p{Z})";  // PCRE2's own \s has U+180E too
    replace(R"([^\s)", "[^" + space);
    replace(R"(\s)", '[' + space + ']');
    replace(R"(\S)", "[^" + space + ']');
    int status = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(bytes(text), text.size(), PCRE2_UTF, &status, &offset, nullptr));
    if (!code_) fail(status);
  }

  /// `text` is UTF-8.
  void split(std::string_view text, std::vector<std::string_view>& parts) const {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match{
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
    if (!match) throw std::bad_alloc{};
    const PCRE2_SIZE* const found = pcre2_get_ovector_pointer(match.get());
    std::size_t done = 0;
    for (; done < text.size(); done = found[1]) {
      // A check of the UTF-8 in each call would take quadratic time.
      const int status = pcre2_match(code_.get(), bytes(text), text.size(), done,
                                     PCRE2_NO_UTF_CHECK, match.get(), nullptr);
      if (status == PCRE2_ERROR_NOMATCH) break;
      if (status < 0) fail(status);
      if (found[0] != done) parts.push_back(text.substr(done, found[0] - done));
      parts.push_back(text.substr(found[0], found[1] - found[0]));
    }
    if (done < text.size()) parts.push_back(text.substr(done));
  }

 private:
  static PCRE2_SPTR bytes(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.data());
  }

  [[noreturn]] static void fail(int status) {
    std::array<char, 256> cause{};
    pcre2_get_error_message(status, reinterpret_cast<PCRE2_UCHAR*>(cause.data()), cause.size());
    throw std::runtime_error{std::string{"cannot cut the text into words: "} + cause.data()};
  }

  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code_{nullptr, pcre2_code_free};
};

/// How many bytes at the start of `text` belong to one character, and how many that needs. A byte
/// that starts none is 1 of 2.
std::pair<std::size_t, std::size_t> first_character(std::string_view text) {
  const unsigned lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {1, 1};
  if (lead < 0xc2 || lead > 0xf4) return {1, 2};
  const std::size_t needed = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // The second byte rules out overlong forms, surrogates and codes past U+10FFFF.
  unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  std::size_t good = 1;
  for (; good < std::min(needed, text.size()); ++good, low = 0x80, high = 0xbf) {
    const unsigned next = static_cast<unsigned char>(text[good]);
    if (next < low || next > high) break;
  }
  return {good, needed};
}

/// The bytes that an entry of the vocabulary spells, if it spells any. A visible Latin-1 character
/// stands for its own code, and those from U+0100 on stand for the other bytes in turn.
std::optional<std::string> spelled_by(std::string_view entry) {
  static const std::vector<int> byte_of = [] {
    std::vector<int> table(256, -1);
    for (int byte = 0; byte < 256; ++byte) {
      const bool visible = (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
      (visible ? table[static_cast<std::size_t>(byte)] : table.emplace_back()) = byte;
    }
    return table;
  }();
  std::string bytes;
  for (std::size_t i = 0; i < entry.size(); ++i) {  // the parser has checked the UTF-8
    std::size_t code = static_cast<unsigned char>(entry[i]);
    if (code >= 0xe0) return {};
    if (code >= 0x80) code = (code & 0x1f) << 6 | (static_cast<unsigned char>(entry[++i]) & 0x3fU);
    if (code >= byte_of.size() || byte_of[code] < 0) return {};
    bytes += static_cast<char>(byte_of[code]);
  }
  return bytes;
}

class tokenizer::rules {
 public:
  explicit rules(const std::string& folder) {
    const json whole = read_json(folder + "/tokenizer.json");
    settings file{folder + "/tokenizer.json", whole};
    file.only("version", {"1.0"});
    file.only("normalizer", {});
    settings model = file.object("model");
    read_model(model);
    if (file.has("added_tokens")) {
      for (settings& added : file.objects("added_tokens")) read_added(added, model.get("vocab"));
    }
    read_pre_tokenizer(file);
    if (file.has("post_processor")) read_post_processor(file.object("post_processor"));
    settings decoder = file.object("decoder");
    if (decoder.text("type") != "ByteLevel") decoder.unimplemented("type");
    finish_byte_level(decoder);
    file.finish();
    check_overrides(folder + "/tokenizer_config.json");
  }

  [[nodiscard]] std::vector<token> encode(std::string_view text) const {
    for (std::size_t at = 0; at < text.size();) {
      const auto [good, needed] = first_character(text.substr(at));
      if (good != needed)
        throw std::runtime_error{"is not UTF-8 at byte " + std::to_string(at + 1)};
      at += good;
    }
    std::vector<token> ids = before_;
    add_text(text, 0, ids);
    ids.insert(ids.end(), after_.begin(), after_.end());
    return ids;
  }

  [[nodiscard]] const std::vector<std::string>& spellings() const { return spellings_; }

 private:
  struct merge {
    std::uint32_t rank;
    token result;
  };

  static std::uint64_t pair_of(token left, token right) {
    return std::uint64_t{left} << 32 | right;
  }

  // Encoding.

  /// Cuts at the leftmost, longest added tokens of each round, and then into words.
  void add_text(std::string_view text, std::size_t round, std::vector<token>& ids) const {
    if (round == added_.size()) {
      add_words(text, ids);
      return;
    }
    for (std::size_t at = 0; at < text.size();) {
      const std::pair<std::string, token>* longest = nullptr;
      for (const auto& added : added_[round][static_cast<unsigned char>(text[at])]) {
        if (!text.substr(at).starts_with(added.first)) continue;
        if (longest == nullptr || added.first.size() > longest->first.size()) longest = &added;
      }
      if (longest == nullptr) {
        ++at;
        continue;
      }
      add_text(text.substr(0, at), round + 1, ids);
      ids.push_back(longest->second);
      text.remove_prefix(std::exchange(at, 0) + longest->first.size());
    }
    add_text(text, round + 1, ids);
  }

  void add_words(std::string_view text, std::vector<token>& ids) const {
    std::vector<std::string_view> words{text};
    for (const splitter& each : splitters_) {
      for (const std::string_view part : std::exchange(words, {})) each.split(part, words);
    }
    for (const std::string_view word : words) {
      const auto whole = whole_words_.find(std::string{word});
      whole != whole_words_.end() ? ids.push_back(whole->second) : add_merged(word, ids);
    }
  }

  /// A list of tokens, and a heap of their possible merges, take n log n steps for n bytes.
  void add_merged(std::string_view word, std::vector<token>& ids) const {
    struct link {
      token id;
      std::size_t previous, next;  // past the end for none
    };
    std::vector<link> list;
    for (const char byte : word) {  // as in `transformers`, a byte without a token is left out
      const token id = of_byte_[static_cast<unsigned char>(byte)];
      if (id != no_token) list.push_back({id, list.size() - 1, list.size() + 1});
    }
    const auto merge_at = [&](std::size_t left) {
      if (left >= list.size() || list[left].next == list.size()) return merges_.end();
      return merges_.find(pair_of(list[left].id, list[list[left].next].id));
    };
    using candidate = std::tuple<std::uint32_t, std::size_t, token>;  // rank, position, result
    std::priority_queue<candidate, std::vector<candidate>, std::greater<>> heap;
    const auto consider = [&](std::size_t left) {
      const auto found = merge_at(left);
      if (found != merges_.end()) heap.emplace(found->second.rank, left, found->second.result);
    };
    for (std::size_t i = 0; i < list.size(); ++i) consider(i);
    while (!heap.empty()) {
      const auto [rank, left, result] = heap.top();
      heap.pop();
      const auto found = merge_at(left);
      if (found == merges_.end() || found->second.result != result) continue;  // it is out of date
      link& right = list[list[left].next];
      right.id = no_token;
      list[left].id = result;
      list[left].next = right.next;
      if (right.next != list.size()) list[right.next].previous = left;
      consider(list[left].previous);
      consider(left);
    }
    for (std::size_t i = 0; i < list.size(); i = list[i].next) ids.push_back(list[i].id);
  }

  // Reading the file.

  void read_model(settings& model) {
    model.only("type", {"BPE"});
    model.only("dropout", {0});
    model.only("byte_fallback", {false});
    model.only("continuing_subword_prefix", {""});
    model.only("end_of_word_suffix", {""});
    const bool ignore_merges = model.flag("ignore_merges", false);
    const json& vocab = model.get("vocab", &json::is_object, "an object");
    const json& merges = model.get("merges", &json::is_array, "a list");
    model.finish({"fuse_unk"});  // which needs an unk_token, and that is refused

    spellings_.resize(vocab.size());
    of_byte_.fill(no_token);
    for (auto entry = vocab.begin(); entry != vocab.end(); ++entry) {
      const token id = model.id("vocab", *entry, vocab.size());
      if (!spellings_[id].empty()) model.refuse("vocab", "has the id " + shown(*entry) + " twice");
      const std::optional<std::string> bytes = spelled_by(entry.key());
      spellings_[id] = bytes.value_or(entry.key());
      if (bytes && bytes->size() == 1) of_byte_[static_cast<unsigned char>(bytes->front())] = id;
      if (bytes && !bytes->empty() && ignore_merges) whole_words_[*bytes] = id;
    }

    std::uint32_t rank = 0;
    const auto key = [&] { return "merges[" + std::to_string(rank) + ']'; };
    const auto id_of = [&](const std::string& entry) {
      const auto found = vocab.find(entry);
      if (found == vocab.end())
        model.refuse(key(), "needs " + shown(entry) + ", which vocab lacks");
      return found->get<token>();
    };
    const auto add = [&](const std::string& left, const std::string& right) {
      const std::uint64_t pair = pair_of(id_of(left), id_of(right));
      merges_[pair] = {rank, id_of(left + right)};
    };
    for (const json& each : merges) {  // ["a", "b"], or "a b" in older files
      const auto* const line = each.get_ptr<const std::string*>();
      if (line != nullptr && line->find(' ') != std::string::npos) {
        add(line->substr(0, line->find(' ')), line->substr(line->find(' ') + 1));
      } else if (each.is_array() && each.size() == 2 && each[0].is_string() &&
                 each[1].is_string()) {
        add(each[0].get_ref<const std::string&>(), each[1].get_ref<const std::string&>());
      } else {
        model.refuse(key(), "is " + shown(each) + ", but must be two tokens");
      }
      ++rank;
    }
  }

  void read_added(settings& added, const json& vocab) {
    refuse_stripping(added);
    const std::string& content = added.text("content");
    if (content.empty()) added.refuse("content", "is empty");
    const auto known = vocab.find(content);
    const auto id =
        known != vocab.end() ? known->get<token>() : static_cast<token>(spellings_.size());
    if (added.get("id") != json(id)) {  // `transformers` would renumber it
      added.refuse("id", "is " + shown(added.get("id")) + ", but must be " + std::to_string(id));
    }
    if (known == vocab.end()) spellings_.push_back(spelled_by(content).value_or(content));
    const std::size_t round = added.flag("normalized", !added.flag("special", false)) ? 1 : 0;
    added_[round][static_cast<unsigned char>(content[0])].emplace_back(content, id);
    added.finish();
  }

  void read_pre_tokenizer(settings& file) {
    std::vector<settings> steps = steps_of(file.object("pre_tokenizer"), "pretokenizers");
    if (steps.empty()) file.refuse("pre_tokenizer", "must end with \"ByteLevel\"");
    for (settings& step : steps) {
      const std::string& type = step.text("type");
      if (type != "ByteLevel" && type != "Digits" && type != "Split") step.unimplemented("type");
      if ((type == "ByteLevel") != (&step == &steps.back())) {
        step.refuse("type",
                    "is \"" + type + "\", but the last step, and no other, must be \"ByteLevel\"");
      }
      if (type == "ByteLevel") {
        step.only("add_prefix_space", {false});
        if (step.flag("use_regex", true)) splitters_.emplace_back(gpt2_words);
        step.finish({"trim_offsets"});
      } else if (type == "Digits") {
        splitters_.emplace_back(step.flag("individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)");
        step.finish();
      } else {
        step.only("behavior", {"Isolated"});
        step.only("invert", {false});
        settings pattern = step.object("pattern");
        pattern.only("Regex", {std::string{llama3_words}, std::string{gpt2_words}});
        pattern.finish();
        splitters_.emplace_back(pattern.text("Regex"));
        step.finish();
      }
    }
  }

  void read_post_processor(const settings& processor) {
    std::size_t prompts = 0;
    for (settings& step : steps_of(processor, "processors")) {
      if (step.text("type") == "ByteLevel") {
        finish_byte_level(step);
        continue;
      }
      if (step.text("type") != "TemplateProcessing" || prompts != 0) step.unimplemented("type");
      for (settings& item : step.objects("single")) {
        if (item.has("Sequence")) {
          item.object("Sequence").only("id", {"A"});
          ++prompts;
          continue;
        }
        const std::string& name = item.object("SpecialToken").text("id");
        settings special = step.object("special_tokens").object(name);
        for (const json& id : special.get("ids", &json::is_array, "a list")) {
          (prompts == 0 ? before_ : after_).push_back(special.id("ids", id, spellings_.size()));
        }
      }
      if (prompts != 1) step.refuse("single", "must have the prompt once");
      step.finish({"special_tokens", "pair"});
    }
  }

  /// `transformers` lets a few settings in this file replace those of tokenizer.json.
  void check_overrides(const std::string& path) const {
    const json whole = read_optional_json(path);
    settings file{path, whole};
    file.only("add_prefix_space", {false});
    file.only("split_special_tokens", {false});
    for (const auto& [key, adds] : {std::pair{"add_bos_token", !before_.empty()},
                                    std::pair{"add_eos_token", !after_.empty()}}) {
      if (file.flag(key, adds) == adds) continue;
      file.refuse(key,
                  "is " + shown(!adds) + ", but the post_processor of tokenizer.json disagrees");
    }
    if (!file.has("added_tokens_decoder")) return;
    settings all = file.object("added_tokens_decoder");
    for (const std::string& id : all.keys()) {
      settings added = all.object(id);
      refuse_stripping(added);
      const std::string& content = added.text("content");
      bool agrees = false;
      for (const auto& round : added_) {
        for (const auto& [text, number] : round[static_cast<unsigned char>(content[0])]) {
          agrees = agrees || (text == content && std::to_string(number) == id);
        }
      }
      if (agrees) continue;
      added.refuse("content",
                   "is " + shown(content) + ", which is not that token in tokenizer.json");
    }
  }

  static void refuse_stripping(settings& added) {
    for (const char* const key : {"single_word", "lstrip", "rstrip"}) added.only(key, {false});
  }

  /// The steps of a "Sequence", or else the one step.
  static std::vector<settings> steps_of(settings step, const std::string& list) {
    if (step.text("type") != "Sequence") return {step};
    step.finish({list});
    return step.objects(list);
  }

  /// After the words are cut, these settings change only the tokens' offsets in the text.
  static void finish_byte_level(settings& step) {
    step.finish({"add_prefix_space", "trim_offsets", "use_regex"});
  }

  std::vector<std::string> spellings_;  // by id
  std::array<token, 256> of_byte_{};
  std::unordered_map<std::uint64_t, merge> merges_;
  std::unordered_map<std::string, token> whole_words_;  // with ignore_merges
  /// Those that are not "normalized" come first. Each round is indexed by the first byte.
  std::array<std::array<std::vector<std::pair<std::string, token>>, 256>, 2> added_;
  std::vector<splitter> splitters_;
  std::vector<token> before_, after_;
};

tokenizer::tokenizer(const std::string& folder) : rules_(std::make_shared<const rules>(folder)) {}

std::size_t tokenizer::size() const { return rules_->spellings().size(); }

std::vector<token> tokenizer::encode(std::string_view text) const { return rules_->encode(text); }

std::string tokenizer::decode(std::optional<token> next, std::string& held) const {
  if (next && *next < size()) held += rules_->spellings()[*next];
  std::string text;
  std::string_view rest = held;
  while (!rest.empty()) {
    const auto [good, needed] = first_character(rest);
    if (good != needed && good == rest.size() && next) break;  // the next token may complete it
    text += good == needed ? rest.substr(0, good) : "\xef\xbf\xbd";
    rest.remove_prefix(good);
  }
  held.erase(0, held.size() - rest.size());
  return text;
}

}  // namespace llm
