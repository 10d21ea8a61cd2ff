// Single values on their way to a wide_sum. Adding one takes four times as long as a plain
// addition, mostly for the address of its limbs, so they wait until there are enough for the vector
// kernel.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/prim/fold/exact_sum.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct waiting_terms {
  static constexpr std::size_t capacity = 128;

  T values[capacity];
  std::size_t count;

  SAMEBITS_INLINE void add(wide_sum<T>& sum, T x) noexcept {
    // With one store to `count` in either case, compilers keep it in a register.
    std::size_t next = count;
    values[next++] = x;
    if (next == capacity) [[unlikely]] {
      add_all(sum);
      next = 0;
    }
    count = next;
  }

  void copy_to(wide_sum<T>& sum) const noexcept { add_one_by_one(sum, count, &values[0]); }

 private:
  [[gnu::noinline]] void add_all(wide_sum<T>& sum) const noexcept {
    const fp_scope scope;
#if defined(__cpp_exceptions)
    try {
      add_exactly(sum, capacity, &values[0]);
    } catch (const error&) {  // a bad SAMEBITS_ISA, which the calls that may throw will report
      add_one_by_one(sum, capacity, &values[0]);
    }
#else
    add_exactly(sum, capacity, &values[0]);
#endif
  }
};

/// Integers have nothing to wait for.
struct no_waiting {
  template <class Sum, integer T>
  SAMEBITS_INLINE void add(Sum& sum, T x) const noexcept {
    sum.add(x);
  }

  template <class Sum>
  void copy_to(Sum& /*sum*/) const noexcept {}
};

}  // namespace samebits::SAMEBITS_DETAIL
