#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <span>

#include <samebits/algorithm/losses.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/nn/indices.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/sums.hpp>
#include <samebits/nn/var.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(mean_square_into, std::span<const T>, std::span<T>);
SAMEBITS_NN_SUMMING_CALL(cross_entropy_into, matrix_view<const T>, matrix_view<const T>,
                         std::span<const std::size_t>, std::span<T>);
SAMEBITS_NN_CALL(cross_entropy_gradient, std::span<const std::size_t>, matrix_view<T>);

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
  graph<T>& g = graph_of(call, prediction);
  node<T>* const e = node_of(
      call, g, binary<T>(call, {detail::formula::difference, op::subtract<T>}, prediction, target));
  node<T>* const y = g.make({}, e->needs_gradient);
  op::mean_square_into<T>(g.on(), {e->value, e->count()}, {y->value, 1});
  g.record(y, std::array{e}, [=](graph<T>& back) {
    const tensor_view<T> share = tensor_at(y, gradient_of_sum(back, y, e->count()));
    for (int factor = 0; factor < 2; ++factor) {
      op::multiply<T>(back.on(), share, tensor_at(e), tensor_at(e, back.gradient_of(e)), adding);
    }
  });
  return var_of(g, y);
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
  const std::size_t* const checked =
      checked_indices(call, labels, {"labels", rows.columns(), "classes"}, g.records());
  const std::span<const std::size_t> classes{g.uploaded(checked, rows.rows()), rows.rows()};
  const matrix_view<T> logs = rows.over(g.keep(rows.size()));
  node<T>* const y = g.make({}, x->needs_gradient);
  op::log_softmax<T>(g.on(), rows, logs);
  op::cross_entropy_into<T>(g.on(), rows, logs, classes, {y->value, 1});
  g.record(y, std::array{x}, [=](graph<T>& back) {
    const runner<T>& on = back.on();
    const auto divisor = -static_cast<std::ptrdiff_t>(rows.rows());
    const tensor_view<T> scale = tensor_at(y, gradient_of_sum(back, y, divisor));
    op::multiply<T>(on, scale, -1, scale, {});
    op::exp<T>(on, {logs.data(), logs.size()}, {logs.data(), logs.size()});
    op::cross_entropy_gradient<T>(on, classes, logs);
    back.contribute(x, x->sizes, op::multiply<T>, tensor_at(x, logs.data()), scale, logs.data());
  });
  return var_of(g, y);
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
