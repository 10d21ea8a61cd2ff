#pragma once

#include <cstddef>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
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

template <integer Axis>
axis_view around(const char* call, const nn::shape& sizes, Axis which) {
  const std::size_t axis = checked_size(call, "the axis", which);
  if (axis >= sizes.rank()) fail(call, "the shape ", sizes.text(), " has no axis ", axis);
  return {axis, sizes.count(0, axis), sizes[axis], sizes.count(axis + 1, sizes.rank())};
}

}  // namespace samebits::SAMEBITS_DETAIL::net
