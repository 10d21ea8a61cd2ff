// The tree on the host:
//
//   tree(x[0..1)) = x[0]
//   tree(x[0..n)) = op(tree(x[0..m)), tree(x[m..n)))     m = the largest power of two below n
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

using sums_and_extremes = types<plus, minimum, maximum>;

/// The most elements that the kernels for 16-bit floats and for rows take in one call.
template <number T>
inline constexpr std::size_t tree_tile = (std::size_t{1} << 16) / sizeof(T);

/// The same for arrays of `float` and `double`.
template <number T>
inline constexpr std::size_t long_tile = (std::size_t{1} << 19) / sizeof(T);

/// Input of more than this size is taken to come from beyond the core's own caches.
inline constexpr std::size_t near_bytes = std::size_t{3} << 18;

/// The kernel that reads several places at once takes multiples of this many.
inline constexpr std::size_t parts_step = 4096;

/// The kernel for 16-bit floats takes multiples of this many.
inline constexpr std::size_t narrow_group = 256;

/// The leaves of a tree: the elements of `x`, or their products with those of `y`.
template <class T, bool Products, class Stored = T>
struct leaves {
  const Stored* x;
  const Stored* y = nullptr;

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE leaves
  after(std::size_t count) const noexcept {
    return {x + count, Products ? y + count : y};
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE leaves
  before(std::size_t count) const noexcept {
    return {x - count, Products ? y - count : y};
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/tree.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// One node. With a pinned operator, a NaN is not yet the canonical one.
template <class T, class Op>
SAMEBITS_INLINE T combine([[maybe_unused]] const Op& op, T left, T right) {
  if constexpr (pinned_operator<Op>) {
    return Op::apply(left, right);
  } else {
    return host_cast<T>(op(std::move(left), std::move(right)));
  }
}

/// The value of a whole tree, as it leaves the library.
template <class Op, class T>
SAMEBITS_INLINE T finished(T value) {
  if constexpr (pinned_operator<Op>) {
    return canonical(value);
  } else {
    return value;
  }
}

/// The tree of `count` > 0 positions from `first`. `leaf(first, count)` gives the subtrees of up to
/// `leaf_size` positions, a power of two, and is called from left to right.
template <class T, class Op, class Leaf>
T fold_tree(const Op& op, std::size_t first, std::size_t count, std::size_t leaf_size,
            const Leaf& leaf) {
  if (count <= leaf_size) return leaf(first, count);
  const std::size_t half = floor_power_of_two(count - 1);
  T left = fold_tree<T>(op, first, half, leaf_size, leaf);
  T right = fold_tree<T>(op, first + half, count - half, leaf_size, leaf);
  return combine<T>(op, std::move(left), std::move(right));
}

template <class T, std::size_t Count, class Op, class Term>
SAMEBITS_INLINE T fold_unrolled(const Op& op, std::size_t first, const Term& term) {
  if constexpr (Count == 1) {
    return term(first);
  } else {
    T left = fold_unrolled<T, Count / 2>(op, first, term);
    T right = fold_unrolled<T, Count / 2>(op, first + Count / 2, term);
    return combine<T>(op, std::move(left), std::move(right));
  }
}

/// The tree of `term(i)` for `count` > 0 positions from `first`, with any type and operator.
template <class T, class Op, class Term>
T tree_of_each(const Op& op, std::size_t first, std::size_t count, const Term& term) {
  constexpr std::size_t unrolled = std::is_trivially_copyable_v<T> && sizeof(T) <= 32 ? 16 : 2;
  const auto single = [&](std::size_t i, std::size_t /*one*/) -> T { return term(i); };
  return fold_tree<T>(op, first, count, unrolled, [&](std::size_t from, std::size_t n) -> T {
    return n == unrolled ? fold_unrolled<T, unrolled>(op, from, term)
                         : fold_tree<T>(op, from, n, 1, single);
  });
}

template <pinned_operator Op, number T, class... Factor>
SAMEBITS_INLINE T tree_of_tile(std::size_t count, [[maybe_unused]] bool is_far, const T* x,
                               const Factor*... y) {
  SAMEBITS_UNLESS_PREBUILT(tree_of_tile, (Op, T, Factor...), count, is_far, x, y...) {
    constexpr bool products = sizeof...(y) != 0;
    if constexpr (integer<T>) {
      SAMEBITS_DISPATCH(fold_integers<Op, T, products>(count, x, y...));
    } else {
      SAMEBITS_DISPATCH(fold_reals<Op>(count, leaves<T, products>{x, y...}, is_far));
    }
  }
}
SAMEBITS_PREBUILD(tree_of_tile, every<sums_and_extremes, reals>, every<types<multiplies>, reals>,
                  every<types<plus>, whole_numbers>,
                  types<types<plus, float, float>, types<plus, double, double>>);

/// `tree_of` in float, for a multiple of `narrow_group` up to `tree_tile<float>`.
template <pinned_operator Op, real16 Stored, std::same_as<Stored>... Factor>
float tree_of_narrow(std::size_t count, const Stored* x, const Factor*... y) {
  SAMEBITS_UNLESS_PREBUILT(tree_of_narrow, (Op, Stored, Factor...), count, x, y...) {
    constexpr bool products = sizeof...(y) != 0;
    SAMEBITS_DISPATCH(fold_narrow<Op, products>(count, x, y...));
  }
}
SAMEBITS_PREBUILD(tree_of_narrow, every<types<plus>, types<half, bfloat16>>,
                  types<types<plus, half, half>, types<plus, bfloat16, bfloat16>>);

/// The tree of x[0..count), or with `y` of the rounded products x[i] * y[i]. `count` is not 0.
template <pinned_operator Op, number T, std::same_as<T>... Factor>
T tree_of(std::size_t count, const T* x, const Factor*... y) {
  const bool is_far = count > near_bytes / sizeof(T) / (1 + sizeof...(y));
  if (count <= long_tile<T> || integer<T>) return tree_of_tile<Op>(count, is_far, x, y...);
  return fold_tree<T>(Op{}, 0, count, long_tile<T>, [&](std::size_t first, std::size_t n) -> T {
    return tree_of_tile<Op>(n, is_far, x + first, y + first...);
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
