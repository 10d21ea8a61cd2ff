// One check of min, max, argmin and argmax, for host and device.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/extremes.hpp>

#include "reference/statistics.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace statistics_test {

namespace sb = samebits;

/// `range` holds the elements of `x`.
template <class Context, class Range, class T>
void check_extremes(const Context& ctx, const Range& range, const std::vector<T>& x) {
  CAPTURE(x.size());
  const std::size_t least = reference::position_of<reference::minimum>(x);
  const std::size_t greatest = reference::position_of<reference::maximum>(x);
  CHECK(sb::argmin(ctx, range) == least);
  CHECK(sb::argmax(ctx, range) == greatest);
  CHECK(test::bits_of(sb::min(ctx, range)) == test::bits_of(reference::canonical(x[least])));
  CHECK(test::bits_of(sb::max(ctx, range)) == test::bits_of(reference::canonical(x[greatest])));
}

/// `n` draws from a pool of values, so that the extremes are tied and lie anywhere.
template <class T>
std::vector<T> with_ties(std::size_t n, std::uint64_t seed) {
  const std::vector<T> pool = test::order_sensitive<T>(n / 3 + 1, seed);
  test::dice roll{seed};
  std::vector<T> x(n);
  for (T& value : x) value = pool[roll.below(pool.size())];
  return x;
}

/// Calls `check(x)` for `n` zeros with the other zero, and then NaNs, at `position`.
template <class T, class Check>
void with_zeros_and_nans(std::size_t n, std::size_t position, const Check& check) {
  using s = test::special<T>;
  CAPTURE(position);
  for (const std::uint64_t zero : {std::uint64_t{0}, s::sign}) {
    std::vector<T> x(n, test::from_bits<T>(zero));
    x[position] = test::from_bits<T>(zero ^ s::sign);
    check(x);
    x.back() = test::from_bits<T>(s::nan);
    x[position] = test::from_bits<T>(zero == 0 ? s::odd_nan : s::signalling_nan);
    check(x);
  }
}

}  // namespace statistics_test
