// The checks that the calls over axes share.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/axes/job.hpp>
#include <samebits/detail/prim/tensor_arguments.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::SAMEBITS_DETAIL {

using axis_numbers = per_axis<std::ptrdiff_t>;

/// A bit for each of the axes.
inline unsigned checked_axes(const char* call, const axis_numbers& axes, std::size_t rank) {
  unsigned bits = 0;
  for (const std::ptrdiff_t axis : axes) {
    const std::size_t place = checked_axis(call, axis, rank);
    if ((bits >> place & 1U) != 0) fail(call, "axis ", place, " is repeated in ", shown(axes));
    bits |= 1U << place;
  }
  return bits;
}

inline per_axis<> shape_without(const per_axis<>& shape, unsigned axes, bool keep) {
  per_axis<> left;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool is_reduced = (axes >> i & 1U) != 0;
    if (keep || !is_reduced) left.push_back(is_reduced ? 1 : shape[i]);
  }
  return left;
}

/// `out` lacks the axes, or has them as 1. A range of one element also stands for no axes at all.
template <class Executor>
[[gnu::noinline]] axis_layout checked_layout(const Executor& on, const erased_tensor& x,
                                             const axis_numbers& axes, const erased_tensor& out,
                                             walk_order order) {
  const unsigned bits = checked_axes(on.call(), axes, x.rank());
  per_axis<> shape = shape_without(x.shape, bits, out.rank() == x.rank());
  if (shape.size() == 0 && out.rank() == 1) shape.push_back(1);
  tensor_arguments arguments{on};
  arguments.input(x, "x");
  arguments.output(out, "out", shape);
  return axis_layout_of(x, bits, out, order);
}

template <class Executor>
[[gnu::noinline]] axis_layout checked_scan(const Executor& on, const erased_tensor& x,
                                           std::size_t axis, const erased_tensor& out) {
  tensor_arguments arguments{on};
  arguments.input(x, "x");
  arguments.output_in_place(out, "out", x.shape);
  return axis_layout_of(x, 1U << axis, out, walk_order::indices, true);
}

/// A tensor's element type, where `bool` counts as an integer.
template <class Array, class T = own_t<plain_t<std::remove_const_t<view_element_t<Array>>>>>
using axis_element_t = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <class Array, class T = axis_element_t<Array>>
using axis_value_t = std::conditional_t<integer<T>, axis_integer, arithmetic_t<T>>;

/// Stops the compilation, and says why, unless the arithmetic can be done in out's type.
template <class X, class Out>
consteval bool allowed_arithmetic() noexcept {
  using from = axis_element_t<X>;
  using to = axis_element_t<Out>;
  static_assert(
      (stored_real<from> && stored_real<to>) || (integer<from> && integer<view_element_t<Out>>),
      "samebits: x and out must both hold floats (float, double, half, bfloat16 or "
      "strict<T>), or both integers");
  return allowed_widening<from, to>();
}

template <number T, class Executor, class X, class Out>
axis_job<T> checked_job(const Executor& on, X& x, const axis_numbers& axes, Out& out,
                        walk_order order = walk_order::indices) {
  axis_job<T> job{checked_layout(on, to_read(x), axes, to_write(out), order), {}};
  job.x.is_signed = std::is_signed_v<axis_element_t<X>>;
  return job;
}

}  // namespace samebits::SAMEBITS_DETAIL
