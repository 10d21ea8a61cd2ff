// Variances, extremes, products, norms and cumulative sums on a tape. nn.hpp does not include this
// header: see docs/nn.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <samebits/algorithm/arithmetic.hpp>
#include <samebits/algorithm/extremes.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/statistics.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/detail/nn/operation.hpp>
#include <samebits/detail/nn/signs.hpp>
#include <samebits/nn/functions.hpp>
#include <samebits/nn/gather.hpp>
#include <samebits/nn/reshaping.hpp>
#include <samebits/nn/sums.hpp>
#include <samebits/nn/var.hpp>
#include <samebits/nn/where.hpp>

namespace samebits {
namespace nn {

struct variance_options {
  bool keep_axes = false;
  std::size_t correction = 0;  ///< is taken off the divisor; PyTorch's default is 1
};

struct norm_options {
  bool keep_axes = false;
  norm_order order = norm_order::two;
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(axis_variance, tensor_view<const T>, per_axis<std::ptrdiff_t>,
                         tensor_view<T>, std::size_t);
SAMEBITS_NN_CALL(axis_min, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>);
SAMEBITS_NN_CALL(axis_max, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>);
SAMEBITS_NN_CALL(axis_inclusive_scan, tensor_view<const T>, std::size_t, tensor_view<T>);
SAMEBITS_NN_CALL(axis_product, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>);
SAMEBITS_NN_SUMMING_CALL(axis_norm, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>,
                         norm_order);
SAMEBITS_NN_SUMMING_CALL(axis_logsumexp, tensor_view<const T>, per_axis<std::ptrdiff_t>,
                         tensor_view<T>);

template <real T>
nn::var<T> variance(const nn::var<T>& x, const nn::axis_list* axes, nn::variance_options options) {
  operation call{"nn::variance", x};
  const reduced_axes at{call.name(), x.shape(), axes, options.keep_axes};
  op::axis_variance<T>(call.on(), call[0], at.axes, call.result(at.result), options.correction);
  return call.record([=](backward_pass<T, 1>& back) {
    const runner<T>& on = back.on();
    const tensor_view<T> each = back.borrow(at.kept);
    const tensor_view<T> dx = back.gradient(0);
    op::axis_mean<T>(on, back[0], at.axes, each);
    op::subtract<T>(on, back[0], each, dx, {});
    const double divisor = convert<double>(at.length - smaller(at.length, options.correction));
    op::divide<T>(on, at.over(back.dy().data()), pinned::multiply(divisor, 0.5), each, {});
    op::multiply<T>(on, dx, each, dx, {});
  });
}

/// Writes the gradient: equal shares for the elements of `values` that equal their result.
template <real T>
void share_among_ties(backward_pass<T, 1>& back, const reduced_axes& at,
                      const std::type_identity_t<tensor_view<const T>>& values) {
  const runner<T>& on = back.on();
  const flag_tensor found = back.template borrow<std::uint8_t>(back.shape(0));
  const tensor_view<T> share = back.borrow(at.kept);
  const tensor_view<T> dx = back.gradient(0);
  op::is_equal<T>(on, values, at.over(back.y().data()), found);
  op::where<T>(on, found, 1, 0, dx);
  op::axis_sum<T>(on, dx, at.axes, share);
  op::divide<T>(on, at.over(back.dy().data()), share, share, {});
  op::multiply<T>(on, dx, share, dx, {});
}

template <real T>
nn::var<T> extreme(const char* name, decltype(op::axis_max<T>) find, const nn::var<T>& x,
                   const nn::axis_list* axes = nullptr, bool keep = false) {
  operation call{name, x};
  const reduced_axes at{name, x.shape(), axes, keep};
  if (at.length == 0)
    fail(name, "the axes of ", x.shape().text(), " that it reduces have no elements");
  find(call.on(), call[0], at.axes, call.result(at.result));
  return call.record([=](backward_pass<T, 1>& back) { share_among_ties(back, at, back[0]); });
}

template <real T>
nn::var<T> axis_product(const nn::var<T>& x, const nn::axis_list* axes, bool keep) {
  operation call{"nn::product", x};
  const reduced_axes at{call.name(), x.shape(), axes, keep};
  op::axis_product<T>(call.on(), call[0], at.axes, call.result(at.result));
  return call.record([=](backward_pass<T, 1>& back) {
    const runner<T>& on = back.on();
    const flag_tensor flags = back.template borrow<std::uint8_t>(back.shape(0));
    const tensor_view<T> zeros = back.borrow(back.shape(0));
    const tensor_view<T> each = back.borrow(at.kept);
    const tensor_view<T> dx = back.gradient(0);
    op::is_equal<T>(on, back[0], 0, flags);
    op::where<T>(on, flags, 1, back[0], dx);
    op::axis_product<T>(on, dx, at.axes, each);
    op::divide<T>(on, each, dx, dx, {});
    op::where<T>(on, flags, 1, 0, zeros);
    op::axis_sum<T>(on, zeros, at.axes, each);
    op::is_equal<T>(on, each, zeros, flags);  // no other element is 0
    op::where<T>(on, flags, dx, 0, dx);
    op::multiply<T>(on, at.over(back.dy().data()), dx, dx, {});
  });
}

template <real T>
nn::var<T> axis_norm(const nn::var<T>& x, const nn::axis_list* axes, nn::norm_options options) {
  operation call{"nn::norm", x};
  const reduced_axes at{call.name(), x.shape(), axes, options.keep_axes};
  op::axis_norm<T>(call.on(), call[0], at.axes, call.result(at.result), options.order);
  return call.record([=](backward_pass<T, 1>& back) {
    const runner<T>& on = back.on();
    const tensor_view<T> dx = back.gradient(0);
    if (options.order == norm_order::two) {
      const flag_tensor is_zero = back.template borrow<std::uint8_t>(at.kept);
      const tensor_view<T> divisor = back.borrow(at.kept);
      op::is_equal<T>(on, at.over(back.y().data()), 0, is_zero);
      op::where<T>(on, is_zero, 1, at.over(back.y().data()), divisor);
      op::divide<T>(on, back[0], divisor, dx, {});
    } else if (options.order == norm_order::one) {
      op::sign<T>(on, back[0], dx);
    } else {
      const tensor_view<T> each = back.borrow(back.shape(0));
      op::abs<T>(on, back[0], each);
      share_among_ties(back, at, each);
      op::sign<T>(on, back[0], each);
      return op::multiply<T>(on, dx, each, dx, {});
    }
    op::multiply<T>(on, at.over(back.dy().data()), dx, dx, {});
  });
}

template <real T>
nn::var<T> axis_logsumexp(const nn::var<T>& x, const nn::axis_list* axes, bool keep) {
  operation call{"nn::logsumexp", x};
  const reduced_axes at{call.name(), x.shape(), axes, keep};
  op::axis_logsumexp<T>(call.on(), call[0], at.axes, call.result(at.result));
  return call.record([=](backward_pass<T, 1>& back) {
    const tensor_view<T> dx = back.gradient(0);
    op::subtract<T>(back.on(), back[0], at.over(back.y().data()), dx, {});
    op::exp<T>(back.on(), {dx.data(), dx.size()}, {dx.data(), dx.size()});
    op::multiply<T>(back.on(), at.over(back.dy().data()), dx, dx, {});
  });
}

/// Copies `from` to `to` with one axis backwards. Both are row-major.
template <real T>
void reverse(graph<T>& g, const axis_view& at, std::span<const std::size_t> backwards,
             const T* from, T* to) {
  const arena::scope scope{g.scratch()};
  const per_axis<> sizes{at.length, at.outer, at.inner};
  const std::size_t count = at.length * at.outer * at.inner;
  const matrix_view<T> rows{g.borrow(count), at.length, at.outer * at.inner};
  const matrix_view<T> picked = rows.over(g.borrow(count));
  op::copy<T>(g.on(), at.over(from).transposed(0, 1), {rows.data(), sizes});
  op::gather<T>(g.on(), backwards, rows, picked);
  op::copy<T>(g.on(), {picked.data(), sizes}, at.over(to).transposed(0, 1));
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn::inline SAMEBITS_ABI {

/// Bits: those of `samebits::variance`, under the tape's reduction.
template <real T>
[[nodiscard]] var<T> variance(const var<T>& x) {
  return detail::net::variance(x, nullptr, {});
}

template <real T>
[[nodiscard]] var<T> variance(const var<T>& x, const axis_list& axes,
                              variance_options options = {}) {
  return detail::net::variance(x, &axes, options);
}

/// Elements that tie share the gradient equally, as in PyTorch's `amax`.
///
/// Edges: NaN wins, and makes the gradients of its elements NaN. No elements are an error.
template <real T>
[[nodiscard]] var<T> max(const var<T>& x) {
  return detail::net::extreme("nn::max", detail::net::op::axis_max<T>, x);
}

template <real T>
[[nodiscard]] var<T> max(const var<T>& x, const axis_list& axes, reduce_options options = {}) {
  return detail::net::extreme("nn::max", detail::net::op::axis_max<T>, x, &axes, options.keep_axes);
}

template <real T>
[[nodiscard]] var<T> min(const var<T>& x) {
  return detail::net::extreme("nn::min", detail::net::op::axis_min<T>, x);
}

template <real T>
[[nodiscard]] var<T> min(const var<T>& x, const axis_list& axes, reduce_options options = {}) {
  return detail::net::extreme("nn::min", detail::net::op::axis_min<T>, x, &axes, options.keep_axes);
}

/// Bits: those of `samebits::axis_product`. Zeros get the right gradients.
template <real T>
[[nodiscard]] var<T> product(const var<T>& x) {
  return detail::net::axis_product(x, nullptr, false);
}

template <real T>
[[nodiscard]] var<T> product(const var<T>& x, const axis_list& axes, reduce_options options = {}) {
  return detail::net::axis_product(x, &axes, options.keep_axes);
}

/// Bits: those of `samebits::axis_norm`, under the tape's reduction. The slope at a norm of 0 is 0.
template <real T>
[[nodiscard]] var<T> norm(const var<T>& x) {
  return detail::net::axis_norm(x, nullptr, {});
}

template <real T>
[[nodiscard]] var<T> norm(const var<T>& x, const axis_list& axes, norm_options options = {}) {
  return detail::net::axis_norm(x, &axes, options);
}

/// Bits: those of `samebits::axis_logsumexp`, under the tape's reduction.
template <real T>
[[nodiscard]] var<T> logsumexp(const var<T>& x) {
  return detail::net::axis_logsumexp(x, nullptr, false);
}

template <real T>
[[nodiscard]] var<T> logsumexp(const var<T>& x, const axis_list& axes,
                               reduce_options options = {}) {
  return detail::net::axis_logsumexp(x, &axes, options.keep_axes);
}

/// Bits: those of `samebits::inclusive_scan` along the axis, under every reduction.
template <real T, integer Axis>
[[nodiscard]] var<T> cumulative_sum(const var<T>& x, Axis axis) {
  using namespace detail::net;
  operation call{"nn::cumulative_sum", x};
  const axis_view at = around(call.name(), x.shape(), axis);
  op::axis_inclusive_scan<T>(call.on(), call[0], at.axis, call.result(x.shape()));
  const std::size_t length = call.needs(0) && x.size() != 0 ? at.length : 0;
  auto* const order = call.recording().records().template take<std::size_t>(length);
  for (std::size_t i = 0; i < length; ++i) order[i] = length - 1 - i;
  const std::span<const std::size_t> backwards{call.recording().uploaded(order, length), length};
  call.ignores(0);
  return call.record([=](backward_pass<T, 1>& back) {
    if (backwards.empty()) return;
    const tensor_view<T> d = back.dy();
    const tensor_view<T> dx = back.gradient(0);
    detail::net::reverse<T>(back.recording(), at, backwards, d.data(), dx.data());
    op::axis_inclusive_scan<T>(back.on(), dx, at.axis, d);
    detail::net::reverse<T>(back.recording(), at, backwards, d.data(), dx.data());
  });
}

}  // namespace nn::inline SAMEBITS_ABI
}  // namespace samebits
