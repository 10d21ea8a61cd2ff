// From prompts to text: prefill in chunks, and then one token for each sequence in a pass.
//
// The digest is that of a list, which has the digest of each position's logits as floats. It
// depends on the tokens alone, and not on which were drawn. Bytes that make no character are
// printed as U+FFFD, and `clean_up_tokenization_spaces` is not applied. The command line decides
// the temperature and the length, whatever generation_config.json advises. At most 66 rows of
// logits exist at once.
#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/sample_tokens.hpp>
#include <samebits/context.hpp>
#include <samebits/schedule/threads.hpp>

#include "llm.hpp"
#include "model.hpp"

namespace llm {
namespace {

struct sequence {
  std::vector<token> tokens;           // of the prompt, and those drawn so far
  std::size_t limit = 0;               // for their number
  std::vector<std::uint64_t> digests;  // of the logits at each position that the model has seen
  std::string unprinted;
  std::string held;  // the start of a character

  [[nodiscard]] std::size_t unseen() const { return tokens.size() - digests.size(); }
};

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::runtime_error{"cannot write the output"};
  }
}

class generation {
 public:
  generation(const request& chosen, const model_loader& load)
      : chosen_(chosen),
        host_(chosen.seed, sb::threads{chosen.threads}),
        shape_(read_config(chosen.folder)),
        words_(chosen.folder) {  // before the weights, which then reuse the memory of its JSON
    for (const std::string& prompt : chosen.prompts) add_prompt(prompt);
    weights file{chosen.folder};
    model_ = load(shape_, file);
    for (const sequence& each : all_) model_->add_sequence(each.limit);
  }

  /// The prompts fill each pass in turn. Returns the number of their tokens.
  std::size_t prefill() {
    std::vector<piece> batch;
    std::size_t total = 0;
    const std::size_t chunk = std::min(chosen_.chunk, largest_chunk);
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const std::span<const token> prompt{all_[i].tokens};
      for (std::size_t first = 0; first < prompt.size();) {
        const std::size_t count = std::min(prompt.size() - first, chunk - total % chunk);
        batch.push_back({i, first, prompt.subspan(first, count)});
        first += count;
        total += count;
        if (total % chunk == 0) run(std::exchange(batch, {}));
      }
    }
    run(batch);
    return total;
  }

  /// Returns the number of new tokens. The model also sees the last one, for its logits.
  std::size_t decode() {
    std::size_t total = 0;
    for (;;) {
      stream();
      std::vector<piece> batch;
      for (std::size_t i = 0; i < all_.size(); ++i) {
        const sequence& each = all_[i];
        if (each.unseen() != 0) batch.push_back({i, each.digests.size(), {&each.tokens.back(), 1}});
      }
      if (batch.empty()) return total;
      total += batch.size();
      run(batch);
    }
  }

  /// Ends the sequence whose text was printed last.
  void print_digest() const {
    char line[40];
    static_cast<void>(std::snprintf(line, sizeof line, "logits digest: %016" PRIx64 "\n",
                                    sb::digest(all_[printing_].digests)));
    print(line);
  }

 private:
  void add_prompt(const std::string& prompt) try {
    sequence next;
    next.tokens = words_.encode(prompt);
    next.unprinted = prompt;
    const std::size_t count = next.tokens.size();
    if (count == 0) throw std::runtime_error{"has no tokens"};
    if (count > shape_.max_positions || chosen_.tokens > shape_.max_positions - count) {
      throw std::runtime_error{"has " + std::to_string(count) + " tokens, and with --tokens " +
                               std::to_string(chosen_.tokens) + " that is more than the model's " +
                               "max_position_embeddings, " + std::to_string(shape_.max_positions)};
    }
    for (const token id : next.tokens) {
      if (id < shape_.vocabulary) continue;
      throw std::runtime_error{"has the token " + std::to_string(id) + ", but vocab_size is " +
                               std::to_string(shape_.vocabulary)};
    }
    next.limit = count + chosen_.tokens;
    next.tokens.reserve(next.limit);  // pieces refer to them while more are drawn
    all_.push_back(std::move(next));
  } catch (const std::runtime_error& fault) {
    throw std::runtime_error{"prompt " + std::to_string(all_.size() + 1) + ' ' + fault.what()};
  }

  void run(const std::vector<piece>& batch) {
    if (batch.empty()) return;
    auto current = batch.begin();
    model_->run(batch, [&](std::span<const float> logits) {
      sequence& each = all_[current->sequence];
      each.digests.push_back(sb::digest(logits));
      if (each.digests.size() == current->first + current->tokens.size()) ++current;
      if (each.unseen() == 0 && each.tokens.size() < each.limit) draw(each, logits);
    });
  }

  /// The noise depends on the seed, the position and the token, and not on the batch.
  void draw(sequence& each, std::span<const float> logits) const {
    const sb::rng<> stream[] = {host_.rng("tokens")};
    const std::size_t position[] = {each.tokens.size()};
    token drawn[1]{};
    sb::sample_tokens(
        host_, logits, stream, position, drawn,
        {.temperature = chosen_.temperature, .top_k = shape_.top_k, .top_p = shape_.top_p});
    if (std::find(shape_.stops.begin(), shape_.stops.end(), drawn[0]) != shape_.stops.end()) return;
    each.tokens.push_back(drawn[0]);
    each.unprinted += words_.decode(drawn[0], each.held);
  }

  /// A sequence's text waits until those before it have ended.
  void stream() {
    for (;; ++printing_) {
      sequence& each = all_[printing_];
      print(std::exchange(each.unprinted, {}));
      if (each.unseen() != 0) return;
      print(words_.decode({}, each.held) + '\n');
      if (printing_ + 1 == all_.size()) return;
      print_digest();
    }
  }

  request chosen_;
  sb::context<> host_;
  config shape_;
  tokenizer words_;
  std::vector<sequence> all_;
  std::unique_ptr<model> model_;
  std::size_t printing_ = 0;
};

/// Such as "12 tokens, 345.6 tokens per second".
template <class Phase>
std::string timed(const Phase& phase) {
  const auto start = std::chrono::steady_clock::now();
  const std::size_t tokens = phase();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  char text[96];
  static_cast<void>(std::snprintf(text, sizeof text, "%zu tokens, %.1f tokens per second", tokens,
                                  tokens == 0 ? 0 : static_cast<double>(tokens) / time.count()));
  return text;
}

}  // namespace

std::unique_ptr<model> host_model(const config& shape, weights& file, std::size_t threads) {
  return std::make_unique<llama<sb::context<>>>(sb::context<>{0, sb::threads{threads}}, shape,
                                                file);
}

void generate(const request& chosen, const model_loader& load) {
  generation run{chosen, load};
  const std::string prefill = timed([&] { return run.prefill(); });
  const std::string decoding = timed([&] { return run.decode(); });
  static_cast<void>(
      std::fprintf(stderr, "prefill: %s\ndecoding: %s\n", prefill.c_str(), decoding.c_str()));
  run.print_digest();  // after those, so that it is the last line on a terminal too
}

}  // namespace llm
