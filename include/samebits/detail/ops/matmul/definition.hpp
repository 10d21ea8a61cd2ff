// A batch of matrix products as plain data, and the order of their sums.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many consecutive k share one chain of fused multiply-adds. It is part of the definition.
inline constexpr std::size_t run_length = 256;

struct matrix_strides {
  std::size_t batch;
  std::size_t row;
  std::size_t column;

  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr std::size_t offset(std::size_t matrix, std::size_t i,
                                                                  std::size_t j) const noexcept {
    return matrix * batch + i * row + j * column;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr matrix_strides transposed() const noexcept {
    return {batch, column, row};
  }
};

/// `batches` products of m x k and k x n elements. In a kernel, only k can be 0.
struct product_shape {
  std::size_t batches;
  std::size_t m;
  std::size_t n;
  std::size_t k;

  [[nodiscard]] constexpr bool has_outputs() const noexcept {
    return batches != 0 && m != 0 && n != 0;
  }

  /// An empty product has one empty run, which gives +0.
  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr std::size_t runs() const noexcept {
    return larger<std::size_t>(divide_up(k, run_length), 1);
  }
};

template <class T>
struct strided_matrices {
  T* data;
  matrix_strides strides;
};

/// c = a b. The element types are float, double, half or bfloat16.
template <class A, class B, class C>
struct matrix_product {
  product_shape shape;
  strided_matrices<const A> a;
  strided_matrices<const B> b;
  strided_matrices<C> c;
};

/// The tree over a sequence, built from left to right with a stack of finished subtrees.
struct tree_step {
  /// How many subtrees are on the stack.
  std::size_t height;
  /// How many of those, from the top, the new one joins. The result takes the lowest one's place.
  std::size_t joins;
};

/// For the subtree of `width` leaves from `first` on. `width` is a power of two that divides
/// `first`.
SAMEBITS_HOST_DEVICE constexpr tree_step step_at(std::size_t first, std::size_t width,
                                                 bool is_last) noexcept {
  tree_step step{0, 0};
  for (std::size_t rest = first; rest != 0; rest &= rest - 1) ++step.height;
  for (; (first & width) != 0; width *= 2) ++step.joins;
  if (is_last) step.joins = step.height;
  return step;
}

}  // namespace samebits::SAMEBITS_DETAIL
