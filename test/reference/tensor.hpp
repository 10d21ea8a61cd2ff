// A tensor as the list of its elements' places, in row-major order of their indices.
#pragma once

#include <cstddef>
#include <vector>

namespace reference {

using sizes = std::vector<std::size_t>;

/// Every index of a shape, with the last axis counting fastest.
inline std::vector<sizes> indices_of(const sizes& shape) {
  std::vector<sizes> all(1);
  for (const std::size_t size : shape) {
    std::vector<sizes> longer;
    for (const sizes& index : all) {
      for (std::size_t i = 0; i < size; ++i) {
        longer.push_back(index);
        longer.back().push_back(i);
      }
    }
    all = longer;
  }
  return all;
}

struct layout {
  sizes shape;
  sizes strides;

  /// The index may have more axes, and any value where the size is 1: that is broadcasting.
  [[nodiscard]] std::size_t place(const sizes& index) const {
    std::size_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) offset += index[index.size() - shape.size() + axis] * strides[axis];
    }
    return offset;
  }

  [[nodiscard]] sizes places(const sizes& whole) const {
    sizes all;
    for (const sizes& index : indices_of(whole)) all.push_back(place(index));
    return all;
  }
};

}  // namespace reference
