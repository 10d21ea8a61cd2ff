// The part of a tree that a range of its leaves decides.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/number.hpp>
#include <samebits/detail/prim/fold/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Calls `use(start, size)`, from left to right, for the greatest subtrees within [first, last).
template <class Use>
void for_each_subtree(std::uint64_t first, std::uint64_t last, const Use& use) {
  while (first < last) {
    const std::uint64_t limits = first | floor_power_of_two(last - first);
    const std::uint64_t size = limits & (0 - limits);
    use(first, size);
    first += size;
  }
}

/// For `count` terms whose first has the position `offset`: a `tree(first, size)` to call once for
/// each of their greatest subtrees, from left to right. `first` counts from the first term.
template <class Executor, class Terms, class Op>
auto subtree_folder(const Executor& on, const Terms& terms, std::size_t /*count*/,
                    std::uint64_t /*offset*/, const Op& op) {
  return [&](std::size_t first, std::size_t size) {
    return fold_in_order(on, terms, first, size, op);
  };
}

}  // namespace samebits::SAMEBITS_DETAIL
