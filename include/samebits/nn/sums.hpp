// Sums and means under the tape's reduction, with the bits of `samebits::sum` and `mean`.
#pragma once

#include <array>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/runtime/axis.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits {
namespace detail::net {

template <real T>
SAMEBITS_ABI_TAG nn::var<T> sum_along(graph<T>& g, node<T>* x, const axis_view& at,
                                      const nn::shape& result) {
  node<T>* const y = g.make(result, x->needs_gradient);
  const std::size_t block = at.length * at.inner;
  if (at.inner == 1) {
    g.on().sum_columns({x->value, at.length, at.outer, 1, at.length}, y->value);
  } else {
    for (std::size_t i = 0; i < at.outer && at.inner != 0; ++i) {
      g.on().sum_columns({x->value + i * block, at.length, at.inner}, y->value + i * at.inner);
    }
  }
  g.record(y, std::array{x}, [=](graph<T>& back) {
    T* const dx = back.gradient_of(x);
    if (at.inner == 1) {
      back.on().map(write::add, {dx, at.outer, at.length}, formula::first,
                    one_per_row(y->gradient));
      return;
    }
    for (std::size_t i = 0; i < at.outer && block != 0; ++i) {
      back.on().map(write::add, {dx + i * block, at.length, at.inner}, formula::first,
                    rows_at(y->gradient + i * at.inner));
    }
  });
  return var_of(g, y);
}

template <real T>
SAMEBITS_ABI_TAG nn::var<T> sum_all(const char* call, const nn::var<T>& input) {
  graph<T>& g = graph_of(call, input);
  return sum_along(g, node_of(call, g, input), {0, 1, input.size(), 1}, {});
}

template <real T, integer Axis>
SAMEBITS_ABI_TAG nn::var<T> sum_axis(const char* call, const nn::var<T>& input, Axis axis) {
  graph<T>& g = graph_of(call, input);
  const axis_view at = around(call, input.shape(), axis);
  return sum_along(g, node_of(call, g, input), at, input.shape().without(at.axis));
}

}  // namespace detail::net

namespace nn {

/// Of all elements, as a scalar.
template <real T>
[[nodiscard]] SAMEBITS_ABI_TAG var<T> sum(const var<T>& x) {
  return detail::net::sum_all("nn::sum", x);
}

/// Along one axis, which the result lacks.
template <real T, integer Axis>
[[nodiscard]] SAMEBITS_ABI_TAG var<T> sum(const var<T>& x, Axis axis) {
  return detail::net::sum_axis("nn::sum", x, axis);
}

template <real T>
[[nodiscard]] SAMEBITS_ABI_TAG var<T> mean(const var<T>& x) {
  const var<T> total = detail::net::sum_all("nn::mean", x);
  return total / x.size();
}

template <real T, integer Axis>
[[nodiscard]] SAMEBITS_ABI_TAG var<T> mean(const var<T>& x, Axis axis) {
  const var<T> total = detail::net::sum_axis("nn::mean", x, axis);
  return total / x.shape()[detail::to_uint64(axis)];
}

}  // namespace nn
}  // namespace samebits
