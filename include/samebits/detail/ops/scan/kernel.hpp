// The trees of all prefixes, on the host.
//
// The prefix that ends at element i is that element, joined in turn to the subtree on its left for
// each set bit of i, the smallest first. So a piece of a scan needs only those subtrees.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/prim/fold/tree.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Whether every order of operations gives the same bits, so that subtrees may be joined early.
template <class Op, class T>
inline constexpr bool is_associative =
    pinned_operator<Op> && (integer<T> || std::same_as<Op, minimum> || std::same_as<Op, maximum>);

/// Stops the compilation, and says why, unless `Reduction` can scan values of type `T` with `Op`.
template <class Reduction, class Op, class T>
consteval bool allowed_scan() noexcept {
  static_assert(builtin_reduction<Reduction> && !(std::same_as<Reduction, exact> && real<T>),
                "samebits: a scan follows the fixed tree, and cannot keep this reduction's "
                "promise; use samebits::fixed_tree");
  return allowed_operator<Reduction, Op>();
}

/// The subtrees left of `position`, the greatest first. An exclusive scan's `init` precedes them.
template <number T>
struct scan_carries {
  T subtrees[65];
  std::size_t depth = 0;
  std::size_t position = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/scan/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// Scans the next `count` elements, and moves `carries` on. `out` may be `x`. Either their position
/// is a multiple of 256, as `count` is if more are to follow, or they lie in one subtree that
/// starts there.
template <pinned_operator Op, number T>
void scan_array(scan_carries<T>& carries, bool exclusive, const T* x, std::size_t count, T* out) {
  SAMEBITS_UNLESS_PREBUILT(scan_array, (Op, T), carries, exclusive, x, count, out) {
    if constexpr (sizeof(T) >= 4) {
      SAMEBITS_DISPATCH(scan_groups<Op>(carries, exclusive, x, count, out));
    } else {
      T total = identity<Op, T>();
      for (std::size_t k = 0; k < carries.depth; ++k) total = Op::apply(total, carries.subtrees[k]);
      for (std::size_t i = 0; i < count; ++i) {
        const T before = total;
        total = Op::apply(total, x[i]);
        out[i] = exclusive ? before : total;
      }
      carries.subtrees[0] = total;
      carries.depth = 1;
    }
  }
}
SAMEBITS_PREBUILD(scan_array, every<sums_and_extremes, reals>, every<types<multiplies>, reals>,
                  every<types<plus>, whole_numbers>);

}  // namespace samebits::SAMEBITS_DETAIL
