// Attention on a tape. nn.hpp does not include this header: see docs/nn.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <type_traits>

#include <samebits/algorithm/attention.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/mask.hpp>
#include <samebits/nn/products.hpp>
#include <samebits/nn/var.hpp>
#include <samebits/random/initializers.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {
namespace nn {

// NOLINTBEGIN(readability-redundant-member-init): or GCC warns of the fields that a caller omits
/// Those that `samebits::attention_options` has too mean the same.
template <real T>
struct attention_options {
  /// Unless it is 0, the vars are (batch, positions, heads * width), and q has this many heads.
  std::size_t heads = 0;
  bool causal = false;
  std::optional<std::ptrdiff_t> offset{};
  std::size_t window = 0;
  std::optional<double> scale{};
  /// False hides a key. Like the bias, it broadcasts to batch, heads, queries and keys.
  nn::mask mask{};
  var<T> bias{};
  double dropout = 0;
  /// Sequence i drops weights by the child `first_row + i` of this stream.
  std::optional<rng<>> stream{};
  std::size_t first_row = 0;
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(attention, tensor_view<const T>, tensor_view<const T>, tensor_view<const T>,
                 tensor_view<T>, attention_options);
SAMEBITS_NN_CALL(attention_gradient, tensor_view<const T>, tensor_view<const T>,
                 tensor_view<const T>, tensor_view<const T>, tensor_view<const T>, tensor_view<T>,
                 tensor_view<T>, tensor_view<T>, attention_options);
SAMEBITS_NN_DECLARE(attention_bias_gradient, samebits::attention_gradient, false,
                    tensor_view<const T>, tensor_view<const T>, tensor_view<const T>,
                    tensor_view<const T>, tensor_view<const T>, tensor_view<T>, tensor_view<T>,
                    tensor_view<T>, tensor_view<T>, attention_options);

/// `x` with the axes batch, heads, positions and width. Unless `heads` is 0, they are side by side
/// in its last axis.
template <class T>
tensor_view<T> by_heads(const tensor_view<T>& x, std::size_t heads) {
  if (heads == 0) return x;
  return tensor_view<T>{x.data(), {x.extent(0), x.extent(1), heads, x.extent(2) / heads}}
      .transposed(1, 2);
}

/// How many heads k and v have side by side, if q has `heads`; or 0 if those have their own axis.
inline std::size_t key_heads_of(const char* call, const nn::shape& q, const nn::shape& k,
                                const nn::shape& v, std::size_t heads) {
  const auto refuse = [&](const auto&... why) {
    fail(call, "q is ", q.text(), ", k is ", k.text(), " and v is ", v.text(), "; ", why...);
  };
  const std::size_t rank = heads == 0 ? 4 : 3;
  if (q.rank() != rank || k.rank() != rank || v.rank() != rank) {
    refuse(heads == 0 ? "without the option heads, each must be (batch, heads, positions, width)"
                      : "each must be (batch, positions, heads * width)");
  }
  if (heads == 0) return 0;
  const std::size_t width = q[2] / heads;
  if (width == 0 || q[2] % heads != 0) refuse("q does not hold ", heads, " heads");
  const std::size_t found = k[2] / width;
  if (found == 0 || k[2] % width != 0) refuse("k does not hold heads of width ", width);
  if (v[2] % found != 0) refuse("v does not hold k's ", found, " heads");
  return found;
}

/// All but the bias, with arrays that last until the tape is cleared.
template <real T>
attention_options kept_options(const char* call, graph<T>& g, const nn::attention_options<T>& given,
                               std::size_t batch) {
  attention_options options{given.causal, given.offset, given.window, given.scale};
  if (given.mask.has_value()) options.mask = mask_access::kept(call, g, given.mask);
  options.dropout = given.dropout;
  if (rank(probability_parameter(call, "dropout", given.dropout)) == 0) return options;
  if (!given.stream.has_value()) fail(call, "dropout needs a stream");
  if (batch > highest<std::size_t> - given.first_row) {
    fail(call, "the sequences from row ", given.first_row, " on have no 64-bit numbers");
  }
  auto* const streams = g.records().template take<rng<>>(batch);
  for (std::size_t i = 0; i < batch; ++i)
    new (streams + i) rng<>{given.stream->child(given.first_row + i)};
  options.streams = tensor_view<const rng<>>{g.uploaded(streams, batch), {batch}};
  return options;
}

template <real T>
nn::var<T> attend(const char* name, const nn::var<T>& q, const nn::var<T>& k, const nn::var<T>& v,
                  const nn::attention_options<T>& given, std::size_t heads) {
  operation call{name, q, k, v, if_given(given.bias)};
  const std::size_t key_heads = key_heads_of(name, q.shape(), k.shape(), v.shape(), heads);
  attention_options options = kept_options(name, call.recording(), given, q.shape()[0]);
  options.bias = call.optional(3);
  const std::size_t width =
      heads == 0 ? v.shape()[3] : nn::shape{heads, v.shape()[2] / key_heads}.count();
  op::attention<T>(call.on(), by_heads(call[0], heads), by_heads(call[1], key_heads),
                   by_heads(call[2], key_heads),
                   by_heads(call.result(q.shape().with(-1, width)), heads), options);
  return call.record([=](backward_pass<T, 4>& back) {
    const auto queries = by_heads(back[0], heads);
    const auto keys = by_heads(back[1], key_heads);
    attention_options now = options;
    now.bias = back.optional(3);
    const auto differentiate = [&](auto gradient, const auto&... more) {
      const tensor_view<T> parts[] = {back.gradient(0), back.gradient(1), back.gradient(2)};
      gradient(back.on(), queries, keys, by_heads(back[2], key_heads), by_heads(back.y(), heads),
               by_heads(back.dy(), heads), by_heads(parts[0], heads), by_heads(parts[1], key_heads),
               by_heads(parts[2], key_heads), more..., now);
    };
    if (!back.needs(3)) return differentiate(op::attention_gradient<T>);
    const tensor_view<T> scores = back.borrow(nn::shape{queries.shape()}.with(3, keys.extent(2)));
    differentiate(op::attention_bias_gradient<T>, scores);
    write_sums(back.on(), scores, back.shape(3), back.gradient(3).data());
  });
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {
inline namespace SAMEBITS_ABI {

/// softmax(q kᵀ · scale + bias) v, for vars of (batch, heads, positions, width), or with the option
/// `heads` of (batch, positions, heads * width). The result is laid out like q, and no head is
/// copied. Each head of `k` and `v` serves an equal number of consecutive heads of `q`.
///
/// Bits: those of `samebits::attention` and its gradient, under every reduction.
template <real T>
[[nodiscard]] var<T> attention(const var<T>& q, const var<T>& k, const var<T>& v,
                               const std::type_identity_t<attention_options<T>>& options = {}) {
  return detail::net::attend("nn::attention", q, k, v, options, options.heads);
}

}  // namespace SAMEBITS_ABI

/// PyTorch's `MultiheadAttention` with `batch_first`, on (batch, positions, width). The heads share
/// the width equally. A mask is true where a key is seen.
template <real T>
class multi_head_attention {
 public:
  template <engine Engine, integer Width, integer Heads>
  SAMEBITS_API multi_head_attention(parameters<T>& all, const std::string& name,
                                    const rng<Engine>& stream, Width width, Heads heads)
      : heads_(detail::net::layer_size(call, "heads", heads)) {
    const std::size_t size = detail::net::layer_size(call, "width", width);
    if (size % heads_ != 0) detail::fail(call, "the width ", size, " is no multiple of ", heads_);
    const std::size_t rows = shape{3, size}.count();
    in_weight_ = &all.add(name + ".in_proj_weight", {rows, size}, stream.child("in_proj_weight"),
                          glorot_uniform<T>(size, rows));
    in_bias_ = &all.add(name + ".in_proj_bias", {rows});
    out_weight_ =
        detail::net::add_uniform(all, name, "out_proj.weight", {size, size}, stream, size);
    out_bias_ = &all.add(name + ".out_proj.bias", {size});
  }

  /// Self-attention.
  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x,
                                               const attention_options<T>& options = {}) const {
    return (*this)(x, x, x, options);
  }

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& query, const var<T>& key,
                                               const var<T>& value,
                                               const attention_options<T>& options = {}) const {
    namespace net = detail::net;
    if (options.heads != 0 && options.heads != heads_) {
      detail::fail(call, "the option heads is ", options.heads, " but the layer has ", heads_);
    }
    net::graph<T>& g = net::graph_of(call, query);
    const std::size_t size = out_bias_->shape()[0];
    const auto projected = [&](const char* name, const var<T>& input, std::size_t part) {
      net::node<T>* const x = node_of(call, g, input);
      if (x->sizes.rank() != 3 || x->sizes[2] != size) {
        detail::fail(call, name, " is ", x->sizes.text(), " but must be (batch, positions, ", size,
                     ")");
      }
      net::node<T>* const weight = node_of(call, g, *in_weight_);
      net::node<T>* const bias = node_of(call, g, *in_bias_);
      return net::linear(call, g, x, g.view(weight, part * size * size, {size, size}, false),
                         g.view(bias, part * size, {size}, false));
    };
    const var<T> q = projected("the query", query, 0);
    const var<T> k = projected("the key", key, 1);
    const var<T> mixed = net::attend(call, q, k, projected("the value", value, 2), options, heads_);
    return net::linear(call, g, node_of(call, g, mixed), node_of(call, g, *out_weight_),
                       node_of(call, g, *out_bias_));
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& in_proj_weight() const noexcept { return *in_weight_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& in_proj_bias() const noexcept { return *in_bias_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& out_proj_weight() const noexcept { return *out_weight_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& out_proj_bias() const noexcept { return *out_bias_; }

 private:
  static constexpr const char* call = "nn::multi_head_attention";

  std::size_t heads_;
  parameter<T>* in_weight_;
  parameter<T>* in_bias_;
  parameter<T>* out_weight_;
  parameter<T>* out_bias_;
};

}  // namespace nn
}  // namespace samebits
