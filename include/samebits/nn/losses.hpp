#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/indices.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/sums.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// Minus the mean of the log-probabilities of the rows' classes.
template <real T>
nn::var<T> cross_entropy(graph<T>& g, node<T>* logits, const matrix_view<T>& x,
                         std::size_t* labels) {
  const std::size_t rows = x.rows();
  for (std::size_t i = 0; i < rows; ++i) labels[i] += i * x.columns();
  const std::size_t* const places = g.uploaded(labels, rows);
  T* const logs = g.keep(x.size());
  T* const picked = g.keep(rows);
  node<T>* const y = g.make({}, logits->needs_gradient);
  write_softmax(g, x, true, logs);
  g.on().run(indexed_rows_job<T>{rows, 1, write::replace, places, logs, picked});
  g.on().sum(picked, rows, y->value);
  g.record(y, std::array{logits}, [=](graph<T>& back) {
    const executor<T>& on = back.on();
    on.template apply<exp_function>(logs, x.size(), logs);
    on.map(write::replace, flat(picked, rows), formula::first, constant(T{-1}));
    on.run(indexed_rows_job<T>{rows, 1, write::add, places, picked, logs});
    T* const scale = back.borrow(1);
    on.map(write::replace, flat(scale, 1), formula::negative, one_for_all(y->gradient));
    on.map(write::add, flat(back.gradient_of(logits), x.size()), formula::product, rows_at(logs),
           one_for_all(scale));
  });
  return mean_from<T>(g, var_of(g, y), -static_cast<std::int64_t>(rows), single_axis(rows), false,
                      [&](const matrix_view<T>& out, T zoom) {
                        g.on().run(zoomed_logs_job<T>{rows, 1, x.data(), x.columns(), places,
                                                      picked, zoom, out.data()});
                      });
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// The mean squared error of two vars of one shape.
///
/// Bits: mean(d * d), with d = prediction - target. It overflows only if its value does.
template <real T>
[[nodiscard]] var<T> mse(const var<T>& prediction, const var<T>& target) {
  constexpr const char* call = "nn::mse";
  const shape& sizes = detail::net::shape_of(call, prediction);
  if (sizes != detail::net::shape_of(call, target)) {
    detail::fail(call, "the prediction is ", sizes.text(), " but the target is ",
                 target.shape().text());
  }
  using namespace detail::net;
  const var<T> d = binary(call, formula::difference, prediction, target);
  graph<T>& g = graph_of(call, d);
  const auto write_squares = [&](const matrix_view<T>& out, T zoom) {
    const auto errors = rows_at(d.values().data());
    g.on().map(write::replace, out, formula::product, errors, constant(zoom));
    g.on().map(write::replace, out, formula::product, rows_at(out.data()), errors);
  };
  return mean_from<T>(g, nn::sum(d * d), static_cast<std::int64_t>(d.size()), single_axis(d.size()),
                      false, write_squares);
}

/// The mean over the rows of -log(softmax(row)[label]). The classes are on the last axis of
/// `logits`. `labels` has an integer for each row, on the host.
///
/// Bits: S(log_softmax(row)[label]) / -rows, where S is the context's sum. It overflows only if
///       its value does.
template <real T, indexed_range Labels>
[[nodiscard]] var<T> softmax_cross_entropy(const var<T>& logits, Labels&& labels) {
  using namespace detail::net;
  constexpr const char* call = "nn::softmax_cross_entropy";
  graph<T>& g = graph_of(call, logits);
  node<T>* const x = node_of(call, g, logits);
  const matrix_view<T> rows = last_axis_rows(call, x);
  if (static_cast<std::size_t>(std::size(labels)) != rows.rows()) {
    detail::fail(call, "the logits are ", x->sizes.text(), " but there are ", std::size(labels),
                 " labels");
  }
  std::size_t* const classes =
      checked_indices(call, "labels", labels, rows.columns(), "classes", g.records());
  return cross_entropy(g, x, rows, classes);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
