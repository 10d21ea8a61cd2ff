// Functions of each element, and of each row. The elementary ones have the library's bits.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/softmax.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/reshaping.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_CALL(tanh, std::span<const T>, std::span<T>);
SAMEBITS_NN_CALL(sigmoid, std::span<const T>, std::span<T>);
SAMEBITS_NN_CALL(exp, std::span<const T>, std::span<T>);
SAMEBITS_NN_CALL(log, std::span<const T>, std::span<T>);
SAMEBITS_NN_CALL(sqrt, std::span<const T>, std::span<T>);
SAMEBITS_NN_CALL(relu, std::span<const T>, std::span<T>);
SAMEBITS_NN_ARITHMETIC(tanh_gradient);
SAMEBITS_NN_ARITHMETIC(sigmoid_gradient);
SAMEBITS_NN_ARITHMETIC(sqrt_gradient);
SAMEBITS_NN_ARITHMETIC(relu_gradient);
SAMEBITS_NN_CALL(gelu, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(gelu_tanh, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(silu, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(gelu_gradient, tensor_view<const T>, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(gelu_tanh_gradient, tensor_view<const T>, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_CALL(silu_gradient, tensor_view<const T>, tensor_view<const T>, tensor_view<T>);
SAMEBITS_NN_SUMMING_CALL(softmax, matrix_view<const T>, matrix_view<T>);
SAMEBITS_NN_SUMMING_CALL(log_softmax, matrix_view<const T>, matrix_view<T>);
SAMEBITS_NN_SUMMING_CALL(softmax_gradient, tensor_view<const T>, tensor_view<const T>,
                         tensor_view<T>);
SAMEBITS_NN_SUMMING_CALL(log_softmax_gradient, tensor_view<const T>, tensor_view<const T>,
                         tensor_view<T>);

/// The gradient is `slope(dy, y)`, or else `slope(dy, x)`.
template <real T>
nn::var<T> elementwise(const char* call, const nn::var<T>& input, decltype(op::exp<T>) function,
                       arithmetic<T> slope, bool slope_takes_x = false) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  node<T>* const y = g.make(x->sizes, x->needs_gradient);
  function(g.on(), {x->value, x->count()}, {y->value, y->count()});
  g.record(y, std::array{x}, [=](graph<T>& back) {
    back.contribute(x, x->sizes, slope, tensor_at(y, y->gradient), tensor_at(slope_takes_x ? x : y),
                    y->gradient);
  });
  if (slope_takes_x) g.needs_value(y, x);
  return var_of(g, y);
}

/// The gradient is `slope(dy, x)`, of a call that cannot accumulate.
template <real T>
nn::var<T> activated(const char* call, const nn::var<T>& input, decltype(op::gelu<T>) function,
                     decltype(op::gelu_gradient<T>) slope) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  node<T>* const y = g.make(x->sizes, x->needs_gradient);
  function(g.on(), tensor_at(x), tensor_at(y));
  g.record(y, std::array{x}, [=](graph<T>& back) {
    const tensor_view<T> d = tensor_at(y, y->gradient);
    slope(back.on(), d, tensor_at(x), d);
    back.contribute_placed(x, y->gradient);
  });
  g.needs_value(y, x);
  return var_of(g, y);
}

/// The rows along the last axis.
template <real T>
matrix_view<T> last_axis_rows(const char* call, const node<T>* x) {
  const std::size_t rank = x->sizes.rank();
  if (rank == 0) fail(call, "x is a scalar; it needs an axis");
  return {x->value, x->sizes.count(0, rank - 1), x->sizes[rank - 1]};
}

template <bool Logarithm, real T>
nn::var<T> softmax(const char* call, const nn::var<T>& input) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  const matrix_view<T> rows = last_axis_rows(call, x);
  node<T>* const y = g.make(x->sizes, x->needs_gradient);
  if constexpr (Logarithm) {
    op::log_softmax<T>(g.on(), rows, rows.over(y->value));
  } else {
    op::softmax<T>(g.on(), rows, rows.over(y->value));
  }
  g.record(y, std::array{x}, [=](graph<T>& back) {
    const tensor_view<T> d = tensor_at(y, y->gradient);
    (Logarithm ? op::log_softmax_gradient<T> : op::softmax_gradient<T>)(back.on(), tensor_at(y), d,
                                                                        d);
    back.contribute_placed(x, y->gradient);
  });
  return var_of(g, y);
}

/// Another axis changes places with the last, and back.
template <bool Logarithm, real T, integer Axis>
nn::var<T> softmax_along(const char* call, const nn::var<T>& x, Axis which) {
  const std::size_t axis = axis_of(call, shape_of(call, x), which);
  const std::size_t last = x.shape().rank() - 1;
  if (axis == last) return softmax<Logarithm>(call, x);
  return exchange_axes(call, softmax<Logarithm>(call, exchange_axes(call, x, axis, last)), axis,
                       last);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

template <real T>
[[nodiscard]] var<T> tanh(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::tanh", x, op::tanh<T>, op::tanh_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> sigmoid(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::sigmoid", x, op::sigmoid<T>, op::sigmoid_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> exp(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::exp", x, op::exp<T>, op::multiply<T>);
}

template <real T>
[[nodiscard]] var<T> log(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::log", x, op::log<T>, op::divide<T>, true);
}

template <real T>
[[nodiscard]] var<T> sqrt(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::sqrt", x, op::sqrt<T>, op::sqrt_gradient<T>);
}

/// +0 where x is not positive, with a slope of 0 there. NaN stays NaN.
template <real T>
[[nodiscard]] var<T> relu(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::elementwise("nn::relu", x, op::relu<T>, op::relu_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> gelu(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::activated("nn::gelu", x, op::gelu<T>, op::gelu_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> gelu_tanh(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::activated("nn::gelu_tanh", x, op::gelu_tanh<T>, op::gelu_tanh_gradient<T>);
}

template <real T>
[[nodiscard]] var<T> silu(const var<T>& x) {
  namespace op = detail::net::op;
  return detail::net::activated("nn::silu", x, op::silu<T>, op::silu_gradient<T>);
}

/// Along the last axis, with the bits of `samebits::softmax`.
template <real T>
[[nodiscard]] var<T> softmax(const var<T>& x) {
  return detail::net::softmax<false>("nn::softmax", x);
}

template <real T>
[[nodiscard]] var<T> log_softmax(const var<T>& x) {
  return detail::net::softmax<true>("nn::log_softmax", x);
}

/// The same along any axis.
template <real T, integer Axis>
[[nodiscard]] var<T> softmax(const var<T>& x, Axis axis) {
  return detail::net::softmax_along<false>("nn::softmax", x, axis);
}

template <real T, integer Axis>
[[nodiscard]] var<T> log_softmax(const var<T>& x, Axis axis) {
  return detail::net::softmax_along<true>("nn::log_softmax", x, axis);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
