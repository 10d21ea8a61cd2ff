#pragma once

#include <cstddef>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/nn/shape.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

/// A tensor seen as (outer, length, inner) around one of its axes.
struct axis_view {
  std::size_t axis;
  std::size_t outer;
  std::size_t length;
  std::size_t inner;

  template <class T>
  [[nodiscard]] tensor_view<T> over(T* data) const {
    return {data, {outer, length, inner}};
  }
};

/// A negative axis counts from the end.
template <integer Axis>
std::size_t axis_of(const char* call, const nn::shape& sizes, Axis which) {
  const std::size_t axis = to_uint64(which) + (is_negative(which) ? sizes.rank() : 0);
  if (axis >= sizes.rank()) fail(call, "the shape ", sizes.text(), " has no axis ", which);
  return axis;
}

/// A bit for each of the axes, none of which may come twice.
inline unsigned axis_bits(const char* call, const nn::shape& sizes,
                          const per_axis<std::ptrdiff_t>& axes) {
  unsigned bits = 0;
  for (const std::ptrdiff_t which : axes) {
    const std::size_t axis = axis_of(call, sizes, which);
    if ((bits >> axis & 1) != 0) fail(call, "axis ", axis, " comes twice in ", shown(axes));
    bits |= 1U << axis;
  }
  return bits;
}

/// The shape of an operation's result, which may have too many axes for a var.
inline nn::shape result_shape(const char* call, const per_axis<>& sizes) {
  if (sizes.size() > nn::shape::max_rank) {
    fail(call, "the result would be ", shown(sizes), "; the most axes are ", nn::shape::max_rank);
  }
  return nn::shape{sizes};
}

template <integer Axis>
axis_view around(const char* call, const nn::shape& sizes, Axis which) {
  const std::size_t axis = axis_of(call, sizes, which);
  return {axis, sizes.count(0, axis), sizes[axis], sizes.count(axis + 1, sizes.rank())};
}

}  // namespace samebits::SAMEBITS_DETAIL::net
