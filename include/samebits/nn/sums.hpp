// Sums and means under the tape's reduction, with the bits of `samebits::sum` and `mean`.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <samebits/algorithm/statistics.hpp>
#include <samebits/core/config.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(column_means, matrix_view<const T>, std::span<T>);

/// Where `y` is a sum over `divisor`, the gradient of that sum. Like any, it starts as +0.
template <real T, integer Divisor>
T* gradient_of_sum(graph<T>& g, const node<T>* y, Divisor divisor) {
  T* const gradient = g.borrow(y->count());
  g.on().memory().clear(gradient, y->count());
  op::divide<T>(g.on(), tensor_at(y, y->gradient), divisor, tensor_at(y, gradient), adding);
  return gradient;
}

/// Along `axis`, or without one of all elements.
template <bool Mean, real T, integer... Axis>
nn::var<T> total(const char* call, const nn::var<T>& input, Axis... axis) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  axis_view at{0, 1, x->count(), 1};
  ((at = around(call, x->sizes, axis)), ...);
  node<T>* const y =
      g.make(sizeof...(Axis) == 0 ? nn::shape{} : x->sizes.without(at.axis), x->needs_gradient);
  const auto write = [&](const matrix_view<const T>& lines, T* out) {
    if constexpr (Mean) {
      op::column_means<T>(g.on(), lines, {out, lines.columns()});
    } else {
      op::column_sums<T>(g.on(), lines, {out, lines.columns()});
    }
  };
  if (at.inner == 1) write({x->value, at.length, at.outer, 1, at.length}, y->value);
  for (std::size_t i = 0; i < at.outer && at.inner > 1; ++i) {
    write({x->value + i * at.length * at.inner, at.length, at.inner}, y->value + i * at.inner);
  }
  g.record(y, std::array{x}, [=](graph<T>& back) {
    T* const each = Mean ? gradient_of_sum(back, y, at.length) : y->gradient;
    add_to(back.on(), at.over(back.gradient_of(x)), tensor_view<T>{each, {at.outer, 1, at.inner}});
  });
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// Of all elements, as a scalar.
template <real T>
[[nodiscard]] var<T> sum(const var<T>& x) {
  return detail::net::total<false>("nn::sum", x);
}

/// Along one axis, which the result lacks.
template <real T, integer Axis>
[[nodiscard]] var<T> sum(const var<T>& x, Axis axis) {
  return detail::net::total<false>("nn::sum", x, axis);
}

template <real T>
[[nodiscard]] var<T> mean(const var<T>& x) {
  return detail::net::total<true>("nn::mean", x);
}

template <real T, integer Axis>
[[nodiscard]] var<T> mean(const var<T>& x, Axis axis) {
  return detail::net::total<true>("nn::mean", x, axis);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
