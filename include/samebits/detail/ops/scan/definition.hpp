// The trees of all prefixes.
//
// The prefix that ends at element i is that element, joined in turn to the subtree on its left for
// each set bit of i, the smallest first. So a piece of a scan needs only those subtrees.
#pragma once

#include <concepts>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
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

}  // namespace samebits::SAMEBITS_DETAIL
