#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace nn {

/// A result or an input of a custom operation, as its backward part sees it. Both spans lie where
/// the tape's context runs.
template <real T>
struct operand {
  std::span<const T> value;
  /// The result's is given. An input's holds zeros, for the operation to overwrite or add to.
  std::span<T> gradient;
  /// If not, the input's gradient is ignored, and need not be computed.
  bool needs_gradient;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

template <class Each, class /*Input*/>
using for_input = Each;

template <real T>
nn::operand<T> blank_operand(graph<T>& g, const node<T>* x) {
  T* const gradient = g.borrow(x->count());
  g.on().memory().clear(gradient, x->count());
  return {{x->value, x->count()}, {gradient, x->count()}, x->needs_gradient};
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn {

/// Records an operation of your own, whose result has the shape `sizes`.
///
///   forward(std::span<T> y, std::span<const T> x...)   is called now, and writes all of y
///   backward(operand<T> y, operand<T> x...)            is kept until the tape is cleared
///
/// Both run on the calling thread, in the default floating-point mode. They do their work with the
/// library's algorithms or their own kernels, on the stream of the tape's context, and record
/// nothing. The tape then adds each x.gradient to that input's, from left to right.
template <class Forward, class Backward, real T, std::same_as<var<T>>... More>
[[nodiscard]] SAMEBITS_API var<T> custom_operation(const shape& sizes, Forward&& forward,
                                                   Backward backward, const var<T>& first,
                                                   const More&... more) {
  namespace net = detail::net;
  static_assert(std::invocable<Forward&, std::span<T>, std::span<const T>,
                               net::for_input<std::span<const T>, More>...>,
                "samebits: forward must take a std::span<T> for the result, and a "
                "std::span<const T> for each input");
  static_assert(
      std::invocable<const Backward&, operand<T>, operand<T>, net::for_input<operand<T>, More>...>,
      "samebits: backward must be const, and take an nn::operand<T> for the result and "
      "one for each input");
  constexpr const char* call = "nn::custom_operation";
  constexpr std::size_t count = 1 + sizeof...(More);
  net::graph<T>& g = net::graph_of(call, first);
  const std::array<net::node<T>*, count> inputs{node_of(call, g, first), node_of(call, g, more)...};
  net::node<T>* const y = g.make(sizes, any_needs_gradient(inputs));
  detail::in_default_mode(
      [&] { forward(std::span<T>{y->value, y->count()}, first.values(), more.values()...); });
  g.record(y, inputs, [inputs, y, held = std::move(backward)](net::graph<T>& back) {
    net::add_to(back.on(), net::tensor_at(y, y->gradient), 0);  // makes each -0 a +0
    std::array<operand<T>, 1 + count> operands{
        operand<T>{{y->value, y->count()}, {y->gradient, y->count()}, true}};
    for (std::size_t i = 0; i < count; ++i) operands[1 + i] = net::blank_operand(back, inputs[i]);
    std::apply(held, std::array{operands});
    for (std::size_t i = 0; i < count; ++i)
      back.contribute(inputs[i], operands[1 + i].gradient.data());
  });
  for (net::node<T>* const x : inputs) g.needs_value(y, x);
  return var_of(g, y);
}

}  // namespace nn
}  // namespace samebits
