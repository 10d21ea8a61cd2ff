// What a rank sends in place of its elements.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/fold/subtrees.hpp>
#include <samebits/detail/prim/fold/tree.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The values of the greatest subtrees within [first, last). Unlike a `tree_accumulator` it has no
/// gaps, so the two ends give every position, and it allocates nothing.
template <class T>
struct subtree_run {
  static_assert(std::is_trivially_copyable_v<T> && std::default_initializable<T> &&
                    sizeof(T) <= 256,
                "samebits: values are sent between ranks as bytes, so their type must be trivially "
                "copyable, default-constructible and no larger than 256 bytes");

  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t count = 0;
  T values[128]{};

  [[nodiscard]] std::size_t used_bytes() const noexcept {
    return sizeof(subtree_run) - (std::size(values) - count) * sizeof(T);
  }

  /// Appends a subtree. `size` divides `last`.
  template <class Op>
  void push(std::uint64_t size, T value, const Op& op) {
    std::uint64_t start = last;
    last += size;
    for (; (start & size) != 0 && start - size >= first; size *= 2) {
      value = combine<T>(op, values[--count], value);
      start -= size;
    }
    values[count++] = value;
  }

  /// `next` starts at `last`.
  template <class Op>
  void append(const subtree_run& next, const Op& op) {
    std::size_t k = 0;
    for_each_subtree(next.first, next.last, [&](std::uint64_t /*start*/, std::uint64_t size) {
      push(size, next.values[k++], op);
    });
  }

  /// Of a run that starts at 0 and is not empty.
  template <class Op>
  [[nodiscard]] T tree(const Op& op) const {
    T total = values[count - 1];
    for (std::size_t k = count - 1; k-- != 0;) total = combine<T>(op, values[k], total);
    return total;
  }
};

/// The run of `count` terms whose first has the position `offset`, on the host or the device.
template <class Executor, class Terms, class Op>
subtree_run<typename Terms::value_type> subtrees_of(const Executor& on, const Terms& terms,
                                                    std::size_t count, std::uint64_t offset,
                                                    const Op& op) {
  subtree_run<typename Terms::value_type> run{offset, offset};
  for_each_subtree(offset, offset + count, [&](std::uint64_t start, std::uint64_t size) {
    run.push(size, fold_in_order(on, terms, start - offset, size, op), op);
  });
  return run;
}

}  // namespace samebits::SAMEBITS_DETAIL
