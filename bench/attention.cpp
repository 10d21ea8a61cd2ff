// Attention and its gradient beside PyTorch's scaled_dot_product_attention.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <samebits/algorithm/attention.hpp>

#include "scaling.hpp"
#include "torch_side.hpp"

namespace bench {
namespace {

/// By default with the heads of SmolLM2-135M.
struct attention_shape {
  std::size_t queries;
  std::size_t keys;
  bool causal = false;
  bool masked = false;  // every eighth key is hidden, and which ones differs by query
  bool narrow = false;  // bfloat16
  std::size_t batch = 1;
  std::size_t heads = 9;
  std::size_t key_heads = 3;
  std::size_t width = 64;
};

template <class Stored>
class attention_call {
 public:
  attention_call(const attention_shape& s, int threads)
      : ctx_{context_for(threads)},
        of_queries_{s.batch, s.heads, s.queries, s.width},
        of_keys_{s.batch, s.key_heads, s.keys, s.width},
        options_{.causal = s.causal} {
    for (int i = 0; i < 8; ++i) {
      const sb::per_axis<>& shape = i < 4 ? of_queries_ : of_keys_;
      const auto x = uniform_values<float>(shape[0] * shape[1] * shape[2] * shape[3], -1, 1, i);
      arrays_.emplace_back(x.begin(), x.end());
      x_.emplace_back(arrays_.back(), shape);
    }
    for (std::size_t i = 0; s.masked && i < s.queries * s.keys; ++i) {
      mask_.push_back((i / s.keys + i % s.keys) % 8 != 7 ? 1 : 0);
    }
    if (s.masked) options_.mask = sb::tensor_view{mask_, {s.queries, s.keys}};
    forward();
  }

  void forward() const { sb::attention(ctx_, x_[0], x_[4], x_[5], x_[1], options_); }

  void backward() const {
    sb::attention_gradient(ctx_, x_[0], x_[4], x_[5], x_[1], x_[2], x_[3], x_[6], x_[7], options_);
  }

 private:
  sb::context<> ctx_;
  sb::per_axis<> of_queries_;
  sb::per_axis<> of_keys_;
  sb::attention_options options_;
  std::vector<std::vector<Stored>> arrays_;
  std::vector<sb::tensor_view<Stored>> x_;  // q, out, their gradients, k, v, and theirs
  std::vector<std::uint8_t> mask_;
};

template <class Stored>
void compare_attention(trial& t, attention_shape s, bool backward, int threads) {
  s.queries = fit(s.queries, 8);
  s.keys = fit(s.keys, 8);
  const attention_call<Stored> call{s, threads};
  const auto flag = [](bool is_set) -> std::size_t { return is_set ? 1 : 0; };
  const std::vector<side> peers =
      torch_sides("attention.step", threads,
                  {s.batch, s.heads, s.key_heads, s.queries, s.keys, s.width, flag(s.causal),
                   flag(s.masked), flag(s.narrow), flag(backward)});
  const side our_side = ours([&] { backward ? call.backward() : call.forward(); });
  t.note("µs", 1e6 * t.compare(our_side, peers, threads));
}

void add_attention_row(const std::string& row, const attention_shape& shape,
                       bool backward = false) {
  for (const bool all : {false, true}) {
    add(on_threads("attention", all), row, "float", [=](trial& t) {
      (shape.narrow ? compare_attention<sb::bfloat16>
                    : compare_attention<float>)(t, shape, backward, thread_count(all));
    });
  }
}

}  // namespace

void add_attention() {
  for (const bool backward : {false, true}) {
    const std::string name = backward ? "Gradient, " : "Prefill, ";
    for (const std::size_t n : {128U, 1024U}) {
      add_attention_row(name + count_name(n), {n, n}, backward);
      add_attention_row(name + count_name(n) + ", causal", {n, n, true}, backward);
    }
    add_attention_row(name + "512, mask with holes", {512, 512, false, true}, backward);
    add_attention_row(name + "4 × 8 heads of 128, 256",
                      {256, 256, false, false, false, 4, 8, 8, 128}, backward);
  }
  for (const std::size_t n : {128U, 1024U, 4096U}) {
    add_attention_row("Decoding, " + std::to_string(n), {1, n});
  }
  add_attention_row("Decoding, 1024, bfloat16", {1, 1024, false, false, true});
  add_attention_row("Decoding, 1024, ungrouped", {1, 1024, false, false, false, 1, 9, 9});
}

}  // namespace bench
