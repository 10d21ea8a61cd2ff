// Sums and means under the tape's reduction, with the bits of `samebits::sum` and `mean`.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/statistics.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/detail/nn/broadcasting.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/var.hpp>

namespace samebits {
namespace nn {

/// The axes to reduce: one integer, several in braces, or a range. `{}` reduces none.
struct axis_list {
  per_axis<std::ptrdiff_t> numbers;

  template <integer Axis>
  SAMEBITS_API axis_list(Axis axis) : numbers{axis} {}

  SAMEBITS_API axis_list(std::initializer_list<detail::axis_entry<std::ptrdiff_t>> axes)
      : numbers(axes) {}

  template <indexed_range Axes>
  SAMEBITS_API axis_list(const Axes& axes) : numbers(axes) {}
};

struct reduce_options {
  bool keep_axes = false;  ///< as axes of size 1, like NumPy's `keepdims`
};

}  // namespace nn

namespace SAMEBITS_DETAIL::net {

SAMEBITS_NN_SUMMING_CALL(axis_mean, tensor_view<const T>, per_axis<std::ptrdiff_t>, tensor_view<T>);

/// Some axes of a shape, and what is left without them.
struct reduced_axes {
  per_axis<std::ptrdiff_t> axes;
  nn::shape kept;  ///< with those axes as 1
  nn::shape result;
  std::size_t length = 1;  ///< how many elements go into each result

  /// All axes, if `given` is null.
  [[gnu::noinline]] reduced_axes(const char* call, const nn::shape& sizes,
                                 const nn::axis_list* given, bool keep)
      : kept(sizes), result(sizes) {
    const unsigned bits = given == nullptr ? ~0U : axis_bits(call, sizes, given->numbers);
    for (std::size_t i = sizes.rank(); i-- > 0;) {
      if ((bits >> i & 1) == 0) continue;
      axes.push_back(static_cast<std::ptrdiff_t>(i));
      length *= sizes[i];
      kept = kept.with(i, 1);
      result = keep ? kept : result.without(i);
    }
  }

  /// Results, so that they broadcast to what they came from.
  template <class T>
  [[nodiscard]] tensor_view<T> over(T* results) const {
    return {results, kept};
  }
};

/// Where `y` is a sum over `divisor`, the gradient of that sum. Like any, it starts as +0.
template <real T, number Divisor>
T* gradient_of_sum(graph<T>& g, const node<T>* y, Divisor divisor) {
  T* const gradient = g.borrow(y->count());
  g.on().memory().clear(gradient, y->count());
  op::divide<T>(g.on(), tensor_at(y, y->gradient), divisor, tensor_at(y, gradient), adding);
  return gradient;
}

template <bool Mean, real T>
nn::var<T> total(const char* call, const nn::var<T>& input, const nn::axis_list* axes = nullptr,
                 bool keep = false) {
  graph<T>& g = graph_of(call, input);
  node<T>* const x = node_of(call, g, input);
  const reduced_axes at{call, x->sizes, axes, keep};
  node<T>* const y = g.make(at.result, x->needs_gradient);
  if constexpr (Mean) {
    op::axis_mean<T>(g.on(), tensor_at(x), at.axes, tensor_at(y));
  } else {
    op::axis_sum<T>(g.on(), tensor_at(x), at.axes, tensor_at(y));
  }
  g.record(y, std::array{x}, [=](graph<T>& back) {
    T* const each = Mean ? gradient_of_sum(back, y, at.length) : y->gradient;
    back.contribute(x, x->sizes, op::add<T>, at.over(each), 0);
  });
  return var_of(g, y);
}

}  // namespace SAMEBITS_DETAIL::net

namespace nn::inline SAMEBITS_ABI {

/// Of all elements, as a scalar.
template <real T>
[[nodiscard]] var<T> sum(const var<T>& x) {
  return detail::net::total<false>("nn::sum", x);
}

/// Over some axes, in row-major order of their indices.
template <real T>
[[nodiscard]] var<T> sum(const var<T>& x, const axis_list& axes, reduce_options options = {}) {
  return detail::net::total<false>("nn::sum", x, &axes, options.keep_axes);
}

template <real T>
[[nodiscard]] var<T> mean(const var<T>& x) {
  return detail::net::total<true>("nn::mean", x);
}

template <real T>
[[nodiscard]] var<T> mean(const var<T>& x, const axis_list& axes, reduce_options options = {}) {
  return detail::net::total<true>("nn::mean", x, &axes, options.keep_axes);
}

}  // namespace nn::inline SAMEBITS_ABI
}  // namespace samebits
