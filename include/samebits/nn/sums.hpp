// Sums and means under the tape's reduction, with the bits of `samebits::sum` and `mean`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/nn/axis.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/nn/arithmetic.hpp>
#include <samebits/nn/tape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <real T>
void write_sums(const executor<T>& on, const T* x, const axis_view& at, T* out) {
  if (at.inner == 1) {
    on.sum_columns({x, at.length, at.outer, 1, at.length}, out);
    return;
  }
  for (std::size_t i = 0; i < at.outer && at.inner != 0; ++i)
    on.sum_columns({x + i * at.length * at.inner, at.length, at.inner}, out + i * at.inner);
}

template <real T>
nn::var<T> sum_along(graph<T>& g, node<T>* x, const axis_view& at, const nn::shape& result) {
  node<T>* const y = g.make(result, x->needs_gradient);
  const std::size_t block = at.length * at.inner;
  write_sums(g.on(), x->value, at, y->value);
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

/// `total / divisor`, where the divisor is the number of terms, or minus that. A sum that has
/// overflowed is taken again with a zoom, under which it cannot unless the mean does. The GPU
/// cannot be asked without waiting, so it always takes both.
///
/// `write_terms(out, zoom)` writes the terms times the zoom, in the order of `at`.
template <real T, class WriteTerms>
nn::var<T> mean_from(graph<T>& g, const nn::var<T>& total, std::int64_t divisor,
                     const axis_view& at, bool terms_in_range, const WriteTerms& write_terms) {
  const nn::var<T> result = total / divisor;
  T* const means = access::inside(result).target->value;
  const arena::scope scope{g.scratch()};
  const std::size_t count = at.outer * at.inner;
  const matrix_view<T> zoomed = flat(g.borrow(count * at.length), count * at.length);
  T* const sums = g.borrow(count);
  bool is_needed = g.on().team() == nullptr;
  for (std::size_t i = 0; i < count && !is_needed; ++i) is_needed = !is_finite(means[i]);
  if (!is_needed || zoomed.empty()) return result;

  const T n = number_side<T>(divisor).number;
  const T zoom = scalar::mean_zoom<T>(n);
  write_terms(zoomed, zoom);
  write_sums(g.on(), zoomed.data(), at, sums);
  g.on().run(mended_mean_job<T>{1, count, means, sums, n, zoom, terms_in_range});
  return result;
}

/// All of `count` elements, as one axis.
inline axis_view single_axis(std::size_t count) noexcept { return {0, 1, count, 1}; }

template <real T>
nn::var<T> sum_all(const char* call, const nn::var<T>& input) {
  graph<T>& g = graph_of(call, input);
  return sum_along(g, node_of(call, g, input), single_axis(input.size()), {});
}

template <real T>
nn::var<T> mean_along(graph<T>& g, node<T>* x, const axis_view& at, const nn::shape& result) {
  return mean_from<T>(g, sum_along(g, x, at, result), static_cast<std::int64_t>(at.length), at,
                      true, [&](const matrix_view<T>& out, T zoom) {
                        g.on().map(write::replace, out, formula::product, rows_at(x->value),
                                   constant(zoom));
                      });
}

}  // namespace samebits::SAMEBITS_DETAIL::net

namespace samebits::nn::inline SAMEBITS_ABI {

/// Of all elements, as a scalar.
template <real T>
[[nodiscard]] var<T> sum(const var<T>& x) {
  return detail::net::sum_all("nn::sum", x);
}

/// Along one axis, which the result lacks.
template <real T, integer Axis>
[[nodiscard]] var<T> sum(const var<T>& x, Axis axis) {
  using namespace detail::net;
  constexpr const char* call = "nn::sum";
  graph<T>& g = graph_of(call, x);
  const axis_view at = around(call, x.shape(), axis);
  return sum_along(g, node_of(call, g, x), at, x.shape().without(at.axis));
}

template <real T>
[[nodiscard]] var<T> mean(const var<T>& x) {
  using namespace detail::net;
  constexpr const char* call = "nn::mean";
  graph<T>& g = graph_of(call, x);
  return mean_along(g, node_of(call, g, x), single_axis(x.size()), {});
}

template <real T, integer Axis>
[[nodiscard]] var<T> mean(const var<T>& x, Axis axis) {
  using namespace detail::net;
  constexpr const char* call = "nn::mean";
  graph<T>& g = graph_of(call, x);
  const axis_view at = around(call, x.shape(), axis);
  return mean_along(g, node_of(call, g, x), at, x.shape().without(at.axis));
}

}  // namespace samebits::nn::inline SAMEBITS_ABI
