// Seeded shapes and strides of tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "reference/tensor.hpp"
#include "support/data.hpp"

namespace test {

/// Every layout below stays within an array of this size.
inline constexpr std::size_t layout_room = 1 << 14;

/// Of rank 0 to 8 and at most 300 elements, now and then none.
inline reference::sizes some_shape(dice& roll) {
  reference::sizes shape(roll.below(9));
  std::size_t count = 1;
  for (std::size_t& size : shape) {
    size = 1 + roll.below(shape.size() < 4 ? 9 : 3);
    if (count * size > 300) size = 1;
    count *= size;
  }
  if (!shape.empty() && roll.below(20) == 0) shape[roll.below(shape.size())] = 0;
  return shape;
}

/// Distinct elements: row-major or with the axes in any order, and with a few gaps.
inline reference::layout some_layout(dice& roll, const reference::sizes& shape) {
  reference::sizes order;
  const bool shuffles = roll.below(2) == 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    order.push_back(axis);
    if (shuffles) std::swap(order.back(), order[roll.below(order.size())]);
  }
  reference::layout layout{shape, shape};
  std::size_t stride = 1;
  std::size_t gaps = roll.below(4);
  for (const std::size_t axis : order) {
    if (gaps != 0 && roll.below(3) == 0) {
      stride += 1 + roll.below(stride + 1);
      --gaps;
    }
    layout.strides[axis] = shape[axis] == 1 ? roll.below(100) : stride;
    stride *= shape[axis];
  }
  return layout;
}

/// The layout of an input that broadcasts to `whole`.
inline reference::layout some_part(dice& roll, reference::sizes whole) {
  if (roll.below(2) == 0) {
    whole.erase(whole.begin(),
                whole.end() - static_cast<std::ptrdiff_t>(roll.below(whole.size() + 1)));
  }
  for (std::size_t& size : whole) size = roll.below(4) == 0 ? 1 : size;
  return some_layout(roll, whole);
}

/// Where the elements lie, in row-major order of their indices.
template <class Sizes>
reference::sizes places_of(const Sizes& shape, const Sizes& strides) {
  reference::sizes places{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    reference::sizes longer(places.size() * shape[axis]);
    for (std::size_t i = 0; i < longer.size(); ++i) {
      longer[i] = places[i / shape[axis]] + i % shape[axis] * strides[axis];
    }
    places.swap(longer);
  }
  return places;
}

enum class storage : std::uint8_t { row_major, channels_last, any };

inline reference::sizes strides_for(const reference::sizes& shape, storage how, dice& roll) {
  if (how == storage::any) return some_layout(roll, shape).strides;
  reference::sizes strides = shape;
  for (std::size_t k = shape.size(), stride = 1; k-- > 0;) {
    const std::size_t i = how == storage::row_major || k == 0 ? k
                          : k + 1 == shape.size()             ? 1
                                                              : k + 1;
    strides[i] = stride;
    stride *= shape[i];
  }
  return strides;
}

/// A layout and the places of its elements.
struct placement {
  reference::sizes shape;
  reference::sizes strides;
  reference::sizes places;
  std::size_t room = 0;

  placement() = default;
  placement(const reference::sizes& of, const reference::sizes& steps)
      : shape(of),
        strides(steps),
        places(places_of(of, steps)),
        room(places.empty() ? 0 : places.back() + 1) {}
  placement(const reference::sizes& of, storage how, dice& roll)
      : placement(of, strides_for(of, how, roll)) {}
};

}  // namespace test
