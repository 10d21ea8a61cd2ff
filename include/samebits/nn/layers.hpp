// Layers add their parameters to a `parameters`, under PyTorch's names, shapes and distributions,
// and then only refer to them. Each draws from the child of `stream` that has its short name.
#pragma once

#include <cstddef>
#include <string>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/nn/gather.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/products.hpp>
#include <samebits/nn/var.hpp>
#include <samebits/random/initializers.hpp>
#include <samebits/random/normal.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

template <integer Size>
std::size_t layer_size(const char* call, const char* name, Size size) {
  if (size < 1) fail(call, name, " must be at least 1, but is ", size);
  return to_uint64(size);
}

/// The parameter "layer.name", uniform within 1 / sqrt(fan) of 0.
template <real T, engine Engine>
nn::parameter<T>* add_uniform(nn::parameters<T>& all, const std::string& layer, const char* name,
                              const nn::shape& sizes, const rng<Engine>& stream, std::size_t fan) {
  const T limit = in_default_mode([&] { return static_cast<T>(sqrt(1 / strict<double>{fan})); });
  return &all.add(layer + "." + name, sizes, stream.child(name), centred_uniform(limit));
}

/// A parameter that a layer's options can leave out.
template <real T>
nn::parameter<T>& optional_part(const char* call, const char* name, nn::parameter<T>* p) {
  if (p == nullptr) fail(call, "the layer has no ", name);
  return *p;
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// y = x weightᵀ + bias, from (..., inputs) to (..., outputs).
template <real T>
class dense {
 public:
  template <engine Engine, integer Inputs, integer Outputs>
  SAMEBITS_API dense(parameters<T>& all, const std::string& name, const rng<Engine>& stream,
                     Inputs inputs, Outputs outputs) {
    const std::size_t in = detail::net::layer_size(call, "inputs", inputs);
    const std::size_t out = detail::net::layer_size(call, "outputs", outputs);
    weight_ = detail::net::add_uniform(all, name, "weight", {out, in}, stream, in);
    bias_ = detail::net::add_uniform(all, name, "bias", {out}, stream, in);
  }

  [[nodiscard]] SAMEBITS_API var<T> operator()(const var<T>& x) const {
    detail::net::graph<T>& g = detail::net::graph_of(call, x);
    return detail::net::linear(call, g, node_of(call, g, x), node_of(call, g, *weight_),
                               node_of(call, g, *bias_));
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& weight() const noexcept { return *weight_; }
  [[nodiscard]] SAMEBITS_API parameter<T>& bias() const noexcept { return *bias_; }

 private:
  static constexpr const char* call = "nn::dense";

  parameter<T>* weight_;
  parameter<T>* bias_;
};

template <real T>
class tape;

/// A table with a row of `width` for each of `tokens`, which starts as standard normal draws.
template <real T>
class embedding {
 public:
  template <engine Engine, integer Tokens, integer Width>
  SAMEBITS_API embedding(parameters<T>& all, const std::string& name, const rng<Engine>& stream,
                         Tokens tokens, Width width)
      : weight_(&all.add(name + ".weight",
                         {detail::net::layer_size(call, "tokens", tokens),
                          detail::net::layer_size(call, "width", width)},
                         stream.child("weight"), normal<T>{})) {}

  /// The rows of `tokens`, which are integers on the host: (tokens.size(), width).
  template <indexed_range Tokens>
  [[nodiscard]] SAMEBITS_API var<T> operator()(tape<T>& on, Tokens&& tokens) const {
    detail::net::graph<T>& g = detail::net::access::inside(on);
    return detail::net::gather(call, "tokens", g, node_of(call, g, *weight_), tokens);
  }

  [[nodiscard]] SAMEBITS_API parameter<T>& weight() const noexcept { return *weight_; }

 private:
  static constexpr const char* call = "nn::embedding";

  parameter<T>* weight_;
};

}  // namespace nn
}  // namespace samebits
