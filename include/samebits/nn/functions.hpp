// Functions of each element, and of each row. The elementary ones have the library's bits.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// `Function` is void for relu. The gradient is `slope(dy, y)`, or for log `slope(dy, x)`.
template <class Function, real T>
nn::var<T> elementwise(const char* call, const nn::var<T>& input, formula slope) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  node<T>* const y = g.make(x->sizes, x->needs_gradient);
  if constexpr (std::same_as<Function, void>) {
    g.on().map(write::replace, flat(y->value, y->count()), formula::relu, rows_at(x->value));
  } else {
    g.on().template apply<Function>(x->value, x->count(), y->value);
  }
  const node<T>* const at = std::same_as<Function, log_function> ? x : y;
  g.record(y, std::array{x}, [=](graph<T>& back) {
    back.on().map(write::add, flat(back.gradient_of(x), x->count()), slope, rows_at(y->gradient),
                  rows_at(at->value));
  });
  if constexpr (std::same_as<Function, log_function>) g.needs_value(y, x);
  return var_of(g, y);
}

/// The rows along the last axis.
template <real T>
matrix_view<T> last_axis_rows(const char* call, const node<T>* x) {
  const std::size_t rank = x->sizes.rank();
  if (rank == 0) fail(call, "x is a scalar; it needs an axis");
  return {x->value, x->sizes.count(0, rank - 1), x->sizes[rank - 1]};
}

/// The bits of `samebits::softmax` or `log_softmax`, without the memory that those may allocate.
template <real T>
void write_softmax(graph<T>& g, const matrix_view<T>& x, bool logarithm, T* out) {
  const executor<T>& on = g.on();
  const arena::scope scope{g.scratch()};
  T* const per_row = g.borrow(x.rows());
  T* const powers = logarithm ? g.borrow(x.size()) : out;
  on.run(row_maximum_job<T>{x.rows(), x.columns(), x.data(), per_row});
  on.map(write::replace, x.over(out), formula::difference, rows_at(x.data(), x.columns()),
         one_per_row(per_row));
  on.template apply<exp_function>(out, x.size(), powers);
  on.sum_columns(x.over(powers).transposed(), per_row);
  if (logarithm) on.template apply<log_function>(per_row, x.rows(), per_row);
  on.map(write::replace, x.over(out), logarithm ? formula::difference : formula::quotient,
         rows_at(out, x.columns()), one_per_row(per_row));
}

template <real T>
nn::var<T> softmax(const char* call, const nn::var<T>& input, bool logarithm) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  const matrix_view<T> rows = last_axis_rows(call, x);
  node<T>* const y = g.make(x->sizes, x->needs_gradient);
  write_softmax(g, rows, logarithm, y->value);
  g.record(y, std::array{x}, [=](graph<T>& back) {
    const executor<T>& on = back.on();
    const matrix_view<T> work = rows.over(back.borrow(rows.size()));
    const matrix_view<T> dx = rows.over(back.gradient_of(x));
    T* const sums = back.borrow(rows.rows());
    const operand<T> held = rows_at(work.data(), rows.columns());
    const operand<T> dy = rows_at(y->gradient, rows.columns());
    const operand<T> result = rows_at(y->value, rows.columns());
    if (logarithm) {
      on.sum_columns(rows.over(y->gradient).transposed(), sums);
      on.template apply<exp_function>(y->value, rows.size(), work.data());
      on.map(write::replace, work, formula::product, held, one_per_row(sums));
      on.map(write::add, dx, formula::difference, dy, held);
    } else {
      on.map(write::replace, work, formula::product, dy, result);
      on.sum_columns(work.transposed(), sums);
      on.map(write::replace, work, formula::difference, dy, one_per_row(sums));
      on.map(write::add, dx, formula::product, held, result);
    }
  });
  return var_of(g, y);
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

template <real T>
[[nodiscard]] var<T> tanh(const var<T>& x) {
  return detail::net::elementwise<detail::tanh_function>("nn::tanh", x,
                                                         detail::net::formula::tanh_slope);
}

template <real T>
[[nodiscard]] var<T> sigmoid(const var<T>& x) {
  return detail::net::elementwise<detail::sigmoid_function>("nn::sigmoid", x,
                                                            detail::net::formula::sigmoid_slope);
}

template <real T>
[[nodiscard]] var<T> exp(const var<T>& x) {
  return detail::net::elementwise<detail::exp_function>("nn::exp", x,
                                                        detail::net::formula::product);
}

template <real T>
[[nodiscard]] var<T> log(const var<T>& x) {
  return detail::net::elementwise<detail::log_function>("nn::log", x,
                                                        detail::net::formula::quotient);
}

template <real T>
[[nodiscard]] var<T> sqrt(const var<T>& x) {
  return detail::net::elementwise<detail::sqrt_function>("nn::sqrt", x,
                                                         detail::net::formula::sqrt_slope);
}

/// +0 where x is not positive, with a slope of 0 there. NaN stays NaN.
template <real T>
[[nodiscard]] var<T> relu(const var<T>& x) {
  return detail::net::elementwise<void>("nn::relu", x, detail::net::formula::relu_slope);
}

/// Along the last axis, with the bits of `samebits::softmax`.
template <real T>
[[nodiscard]] var<T> softmax(const var<T>& x) {
  return detail::net::softmax("nn::softmax", x, false);
}

template <real T>
[[nodiscard]] var<T> log_softmax(const var<T>& x) {
  return detail::net::softmax("nn::log_softmax", x, true);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
