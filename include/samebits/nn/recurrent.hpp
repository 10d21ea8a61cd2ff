// LSTM and GRU layers, with PyTorch's parameters and order of gates.
//
// `x` is a sequence, (steps, batch, inputs), or one step, (batch, inputs), for a loop of your own.
// States are (batch, units), and start as zeros unless given.
#pragma once

#include <cstddef>
#include <string>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/recurrence.hpp>
#include <samebits/nn/layers.hpp>
#include <samebits/nn/parameters.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL::net {

template <real T, cell_kind Kind>
class recurrent_layer {
 public:
  template <engine Engine, integer Inputs, integer Units>
  recurrent_layer(nn::parameters<T>& all, const std::string& name, const rng<Engine>& stream,
                  Inputs inputs, Units units)
      : inputs_(layer_size(call, "inputs", inputs)), units_(layer_size(call, "units", units)) {
    const std::size_t width = nn::shape{gate_count<Kind>, units_}.count();
    weight_ih_ = add_uniform(all, name, "weight_ih", {width, inputs_}, stream, units_);
    weight_hh_ = add_uniform(all, name, "weight_hh", {width, units_}, stream, units_);
    bias_ih_ = add_uniform(all, name, "bias_ih", {width}, stream, units_);
    bias_hh_ = add_uniform(all, name, "bias_hh", {width}, stream, units_);
  }

  [[nodiscard]] nn::parameter<T>& weight_ih() const noexcept { return *weight_ih_; }
  [[nodiscard]] nn::parameter<T>& weight_hh() const noexcept { return *weight_hh_; }
  [[nodiscard]] nn::parameter<T>& bias_ih() const noexcept { return *bias_ih_; }
  [[nodiscard]] nn::parameter<T>& bias_hh() const noexcept { return *bias_hh_; }

 protected:
  static constexpr const char* call = Kind == cell_kind::lstm ? "nn::lstm" : "nn::gru";

  /// A null state is zeros.
  recurrence<T, Kind> run(graph<T>& g, const nn::var<T>& input, const nn::var<T>* hidden,
                          const nn::var<T>* cell) const {
    node<T>* const x = node_of(call, g, input);
    const std::size_t rank = x->sizes.rank();
    if ((rank != 2 && rank != 3) || x->sizes[rank - 1] != inputs_) {
      fail(call, "x is ", x->sizes.text(), " but must be (steps, batch, ", inputs_, ") or (batch, ",
           inputs_, ")");
    }
    const nn::shape sizes{x->sizes[rank - 2], units_};
    const auto state = [&](const char* name, const nn::var<T>* given) {
      node<T>* const first = given == nullptr ? zeros(g, sizes) : node_of(call, g, *given);
      if (first->sizes != sizes) {
        fail(call, "the ", name, " state is ", first->sizes.text(), " but must be ", sizes.text());
      }
      return first;
    };
    recurrence<T, Kind> work{rank == 3 ? x->sizes[0] : 1,
                             sizes[0],
                             inputs_,
                             units_,
                             x,
                             state("hidden", hidden),
                             Kind == cell_kind::lstm ? state("cell", cell) : nullptr,
                             node_of(call, g, *weight_ih_),
                             node_of(call, g, *weight_hh_),
                             node_of(call, g, *bias_ih_),
                             node_of(call, g, *bias_hh_)};
    work.forward(g, x->sizes.with(rank - 1, units_));
    return work;
  }

 private:
  std::size_t inputs_;
  std::size_t units_;
  nn::parameter<T>* weight_ih_;
  nn::parameter<T>* weight_hh_;
  nn::parameter<T>* bias_ih_;
  nn::parameter<T>* bias_hh_;
};

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

template <real T>
struct lstm_result {
  var<T> outputs;  ///< h after each step: x's shape, with `units` on the last axis
  var<T> hidden;   ///< the last h
  var<T> cell;     ///< the last c
};

template <real T>
struct gru_result {
  var<T> outputs;
  var<T> hidden;
};

/// Made as `lstm<T>{parameters, name, stream, inputs, units}`. The gates are i, f, g and o.
template <real T>
class lstm : public detail::net::recurrent_layer<T, detail::cell_kind::lstm> {
 public:
  using detail::net::recurrent_layer<T, detail::cell_kind::lstm>::recurrent_layer;

  [[nodiscard]] SAMEBITS_API lstm_result<T> operator()(const var<T>& x) const {
    return from(x, nullptr, nullptr);
  }

  [[nodiscard]] SAMEBITS_API lstm_result<T> operator()(const var<T>& x, const var<T>& hidden,
                                                       const var<T>& cell) const {
    return from(x, &hidden, &cell);
  }

 private:
  SAMEBITS_API lstm_result<T> from(const var<T>& x, const var<T>* hidden,
                                   const var<T>* cell) const {
    detail::net::graph<T>& g = detail::net::graph_of(this->call, x);
    const auto work = this->run(g, x, hidden, cell);
    return {var_of(g, work.outputs), var_of(g, work.last_hidden), var_of(g, work.last_cell)};
  }
};

/// Made as `gru<T>{parameters, name, stream, inputs, units}`. The gates are r, z and n.
template <real T>
class gru : public detail::net::recurrent_layer<T, detail::cell_kind::gru> {
 public:
  using detail::net::recurrent_layer<T, detail::cell_kind::gru>::recurrent_layer;

  [[nodiscard]] SAMEBITS_API gru_result<T> operator()(const var<T>& x) const {
    return from(x, nullptr);
  }

  [[nodiscard]] SAMEBITS_API gru_result<T> operator()(const var<T>& x, const var<T>& hidden) const {
    return from(x, &hidden);
  }

 private:
  SAMEBITS_API gru_result<T> from(const var<T>& x, const var<T>* hidden) const {
    detail::net::graph<T>& g = detail::net::graph_of(this->call, x);
    const auto work = this->run(g, x, hidden, nullptr);
    return {var_of(g, work.outputs), var_of(g, work.last_hidden)};
  }
};

}  // namespace nn
}  // namespace samebits
