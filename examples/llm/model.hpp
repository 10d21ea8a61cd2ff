// Llama, for the host and the GPU alike. From top to bottom: a linear layer, a block's weights, the
// rotary frequencies, loading, and a pass.
//
// The tokens of all sequences in a batch are the rows of one matrix, without padding. No call lets
// a row's bits depend on another row, and attention depends only on the keys that a query sees. So
// the logits are the same alone or in a batch, in chunks of any size, and in prefill or decoding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/attention.hpp>
#include <samebits/algorithm/bivariate.hpp>
#include <samebits/algorithm/gather.hpp>
#include <samebits/algorithm/layer_norm.hpp>
#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/algorithm/rotary.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/nn/tensor.hpp>

#include "llm.hpp"

namespace llm {

using matrix = sb::matrix_view<float>;
using array = sb::nn::tensor<float>;  // in the memory of the context that made it

template <class Context>
constexpr bool on_host = sb::host_schedule<typename Context::schedule_type>;

template <class Context, class T>
sb::nn::tensor<T> upload(const Context& ctx, const std::vector<T>& values) {
  return {ctx, {values.size()}, values};
}

/// y = x Wᵀ + b. Layers that have one input are stacked, and take one product.
class linear {
 public:
  template <class Context>
  linear(const Context& ctx, weights& file, const std::vector<weights::part>& parts,
         std::size_t inputs, bool has_bias) {
    const auto pack = [&]<class T>(const std::vector<T>& w) {
      const sb::matrix_view stored{w.data(), w.size() / inputs, inputs};
      if constexpr (on_host<Context>) {
        weight_ = sb::packed_matrix{ctx, stored.transposed()};
      } else {
        const std::span bytes{reinterpret_cast<const std::uint8_t*>(w.data()),
                              w.size() * sizeof(T)};
        const sb::nn::tensor<std::uint8_t> copy{ctx, {bytes.size()}, bytes};
        weight_ = sb::packed_matrix{
            ctx, stored.over(reinterpret_cast<const T*>(copy.data())).transposed()};
      }
    };
    std::visit(pack, file.matrix(parts, inputs));
    if (has_bias) bias_ = upload(ctx, file.vector(parts, ".bias"));
  }

  template <class Context>
  void operator()(const Context& ctx, matrix x, matrix y) const {
    std::visit([&](const auto& w) { sb::matmul(ctx, x, w, y); }, weight_);
    if (bias_.size() != 0) sb::add(ctx, y, bias_.values(), y);
  }

  /// Rows of W, as an embedding has them.
  template <class Context>
  void look_up(const Context& ctx, std::span<const token> ids, matrix y) const {
    std::visit([&](const auto& w) { sb::gather_columns(ctx, ids, w, y); }, weight_);
  }

 private:
  std::variant<sb::packed_matrix<float>, sb::packed_matrix<sb::half>,
               sb::packed_matrix<sb::bfloat16>>
      weight_;
  array bias_;
};

struct block {
  template <class Context>
  block(const Context& ctx, const config& c, weights& file, const std::string& name)
      : attention_norm(upload(ctx, file.vector({{name + "input_layernorm", c.width}}, ".weight"))),
        query_key_value(ctx, file,
                        {{name + "self_attn.q_proj", c.heads * c.head_width},
                         {name + "self_attn.k_proj", c.key_heads * c.head_width},
                         {name + "self_attn.v_proj", c.key_heads * c.head_width}},
                        c.width, c.attention_bias),
        output(ctx, file, {{name + "self_attn.o_proj", c.width}}, c.heads * c.head_width,
               c.attention_bias),
        mlp_norm(
            upload(ctx, file.vector({{name + "post_attention_layernorm", c.width}}, ".weight"))),
        gate_up(ctx, file,
                {{name + "mlp.gate_proj", c.inner_width}, {name + "mlp.up_proj", c.inner_width}},
                c.width, c.mlp_bias),
        down(ctx, file, {{name + "mlp.down_proj", c.width}}, c.inner_width, c.mlp_bias) {}

  array attention_norm;
  linear query_key_value;
  linear output;
  array mlp_norm;
  linear gate_up;
  linear down;
};

/// Radians per position, for each pair of a head. They are floats, as in `transformers`.
inline std::vector<float> rotary_frequencies(const config& c) {
  using real = sb::strict<float>;  // which no compiler flag changes
  const sb::fp_scope mode;
  std::vector<float> frequencies;
  for (std::size_t i = 0; i < c.head_width; i += 2) {
    const real plain = 1 / sb::pow(real(c.rope.base), real(i) / real(c.head_width));
    real kept = 0;
    if (const auto& band = c.rope.blend) {
      const real waves = real(band->positions) * plain / (2 * std::numbers::pi_v<float>);
      kept = (waves - real(band->low)) / (real(band->high) - real(band->low));
      kept = std::clamp(kept, real{0}, real{1});
    }
    frequencies.push_back(((1 - kept) * plain / real(c.rope.factor) + kept * plain).value());
  }
  return frequencies;
}

/// A tied model may store its one matrix under either name.
inline std::string embedding_name(const config& c, const weights& file) {
  const bool as_head =
      c.tied && file.has("lm_head.weight") && !file.has("model.embed_tokens.weight");
  return as_head ? "lm_head" : "model.embed_tokens";
}

template <class Context>
class llama final : public model {
 public:
  /// A matrix is in memory twice while it is packed, so the largest come first.
  llama(const Context& ctx, const config& c, weights& file)
      : ctx_(ctx),
        c_(c),
        embedding_(ctx, file, {{embedding_name(c, file), c.vocabulary}}, c.width, false),
        final_norm_(upload(ctx, file.vector({{"model.norm", c.width}}, ".weight"))) {
    if (!c.tied || (file.has("lm_head.weight") && file.has("model.embed_tokens.weight"))) {
      head_ = linear{ctx, file, {{"lm_head", c.vocabulary}}, c.width, false};
    }
    file.trim();
    for (std::size_t i = 0; i < c.layers; ++i) {
      blocks_.emplace_back(ctx, c, file, "model.layers." + std::to_string(i) + '.');
    }
    file.finish();
    frequencies_ = upload(ctx, rotary_frequencies(c));
  }

  void add_sequence(std::size_t positions) override {
    caches_.push_back({ctx_, {c_.layers, 2 * c_.key_heads, positions, c_.head_width}});
  }

  void run(std::span<const piece> batch, const logits_taker& take) override {
    std::vector<token> ids;
    std::vector<std::uint32_t> positions;
    for (const piece& each : batch) {
      for (std::size_t i = 0; i < each.tokens.size(); ++i) {
        ids.push_back(each.tokens[i]);
        positions.push_back(static_cast<std::uint32_t>(each.first + i));
      }
    }
    const std::size_t rows = ids.size();
    const matrix x = room(residual_, rows, c_.width);
    const matrix h = room(branch_, rows, c_.width);
    const matrix mixed = room(mixed_, rows, c_.heads * c_.head_width);
    const matrix cosines = room(cosines_, rows, c_.head_width / 2);
    const matrix sines = room(sines_, rows, c_.head_width / 2);
    // These three take turns in one block. A row of logits is wide, so few exist at once.
    const std::size_t qkv_width = (c_.heads + 2 * c_.key_heads) * c_.head_width;
    const std::size_t logit_rows = std::min(rows, most_logit_rows);
    room(wide_, 1,
         std::max({rows * qkv_width, rows * 2 * c_.inner_width, logit_rows * c_.vocabulary}));
    const matrix qkv = room(wide_, rows, qkv_width);
    const matrix gate_up = room(wide_, rows, 2 * c_.inner_width);
    const matrix logits = room(wide_, logit_rows, c_.vocabulary);

    const auto ids_there = upload(ctx_, ids);
    const auto positions_there = upload(ctx_, positions);
    embedding_.look_up(ctx_, ids_there.values(), x);
    sb::rotary_table(ctx_, positions_there.values(), frequencies_.values(), cosines, sines,
                     {.float_angles = true});

    for (std::size_t layer = 0; layer < c_.layers; ++layer) {
      const block& b = blocks_[layer];

      sb::rms_norm(ctx_, x, b.attention_norm.values(), h, c_.epsilon);
      b.query_key_value(ctx_, h, qkv);
      const auto queries_and_keys = by_heads(qkv).slice(1, 0, c_.heads + c_.key_heads);
      sb::rotary(ctx_, queries_and_keys, cosines, sines, queries_and_keys);
      std::size_t row = 0;
      for (const piece& each : batch) {
        const std::size_t count = each.tokens.size();
        attend(layer, each, qkv.row_slice(row, count), mixed.row_slice(row, count));
        row += count;
      }
      b.output(ctx_, mixed, h);
      sb::add(ctx_, x, h, x);

      sb::rms_norm(ctx_, x, b.mlp_norm.values(), h, c_.epsilon);
      b.gate_up(ctx_, h, gate_up);
      const matrix gate = gate_up.column_slice(0, c_.inner_width);
      sb::gated_silu(ctx_, gate, gate_up.column_slice(c_.inner_width, c_.inner_width), gate);
      b.down(ctx_, gate, h);
      sb::add(ctx_, x, h, x);
    }

    sb::rms_norm(ctx_, x, std::as_const(final_norm_).values(), h, c_.epsilon);
    for (std::size_t row = 0; row < rows; row += logit_rows) {
      const matrix some = logits.row_slice(0, std::min(logit_rows, rows - row));
      (head_ ? *head_ : embedding_)(ctx_, h.row_slice(row, some.rows()), some);
      hand_over(some, take);
    }
  }

 private:
  static constexpr std::size_t most_logit_rows = 66;  // whole tiles of 6

  /// Adds the piece's keys and values to its cache, and lets its queries see the cache so far.
  void attend(std::size_t layer, const piece& each, matrix qkv, matrix mixed) {
    array& all = caches_.at(each.sequence);
    const auto cache = sb::tensor_view{all.data(), all.shape()}.slice(0, layer, 1);
    sb::copy(ctx_, by_heads(qkv).slice(1, c_.heads, 2 * c_.key_heads),
             cache.slice(2, each.first, qkv.rows()));
    const auto seen = cache.slice(2, 0, each.first + qkv.rows());
    sb::attention(ctx_, by_heads(qkv).slice(1, 0, c_.heads), seen.slice(1, 0, c_.key_heads),
                  seen.slice(1, c_.key_heads, c_.key_heads), by_heads(mixed), {.causal = true});
  }

  /// (rows, heads * head_width) as (1, heads, rows, head_width).
  [[nodiscard]] sb::tensor_view<float> by_heads(matrix m) const {
    const std::size_t heads = m.columns() / c_.head_width;
    return sb::tensor_view{m, {1, m.rows(), heads, c_.head_width}}.transposed(1, 2);
  }

  void hand_over(matrix logits, const logits_taker& take) const {
    std::vector<float> fetched;
    if constexpr (!on_host<Context>) {
      array copy{ctx_, {logits.size()}};
      sb::copy(ctx_, logits, logits.over(copy.data()));
      fetched = copy.to_vector();
      logits = logits.over(fetched.data());
    }
    for (std::size_t row = 0; row < logits.rows(); ++row) take({&logits(row, 0), logits.columns()});
  }

  /// A matrix in `memory`, which grows if need be and then loses its contents.
  matrix room(array& memory, std::size_t rows, std::size_t columns) const {
    if (memory.size() < rows * columns) {
      memory = {};  // so that the old and the new do not exist at once
      memory = {ctx_, {rows * columns}};
    }
    return {memory.data(), rows, columns};
  }

  Context ctx_;
  config c_;
  linear embedding_;
  array final_norm_;
  std::optional<linear> head_;  // unless the embedding serves
  std::vector<block> blocks_;
  array frequencies_;
  std::vector<array> caches_;  // (layers, key heads and then value heads, positions, head_width)
  array residual_, branch_, mixed_, wide_, cosines_, sines_;
};

}  // namespace llm
