// What the host, device and golden tests of the activations and of entropy compute on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/half.hpp>

#include "support/bits.hpp"
#include "support/data.hpp"

namespace activations_test {

/// The special values, tiny ones, and `count` of sizes from 2^-6 to past the end of every tail.
template <class T>
std::vector<T> arguments(std::size_t count, std::uint64_t seed = 1) {
  constexpr std::uint64_t bias = test::special<T>::bias;
  std::vector<T> all = test::edge_values<T>();
  for (const auto& more :
       {test::tiny<T>(9, seed), test::full_range<T>(20, seed),
        test::with_exponents<T>(count, seed, bias - 6, bias + (sizeof(T) == 4 ? 6 : 9))}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

template <class S>
std::vector<S> stored_arguments(std::size_t count, std::uint64_t seed = 1) {
  std::vector<S> all;
  for (const auto x : arguments<samebits::arithmetic_t<S>>(count, seed)) all.push_back(S(x));
  return all;
}

inline constexpr std::size_t logit_rows = 11;

/// Rows that are even, spread out, huge and tiny, then partly and wholly masked, with a NaN, with
/// +infinity, with a tie for the lead, with one leader, and even again.
template <class T>
std::vector<T> logits(std::size_t columns) {
  using s = test::special<T>;
  std::vector<T> x = test::order_sensitive<T>(logit_rows * columns, columns, 2);
  const std::vector<T> spread = test::order_sensitive<T>(columns, 2, 7);
  const std::vector<T> huge = test::with_exponents<T>(columns, 3, 2 * s::bias - 1, 2 * s::bias);
  const std::vector<T> tiny = test::tiny<T>(columns);
  const T masked = test::from_bits<T>(s::sign | s::infinity);
  for (std::size_t j = 0; j < columns; ++j) {
    x[columns + j] = spread[j];
    x[2 * columns + j] = huge[j];
    x[3 * columns + j] = tiny[j];
    x[5 * columns + j] = masked;
    if (j % 3 == 1) x[4 * columns + j] = x[6 * columns + j] = masked;
    if (j == columns / 2) x[6 * columns + j] = test::from_bits<T>(s::odd_nan);
    if (j == columns / 3) x[7 * columns + j] = test::from_bits<T>(s::infinity);
    if (j == 0 || j + 1 == columns) x[8 * columns + j] = 40;
    if (j == columns / 4) x[9 * columns + j] = 17;
  }
  return x;
}

}  // namespace activations_test
