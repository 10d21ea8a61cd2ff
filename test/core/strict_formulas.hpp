// Formulas in shapes that a compiler would fuse, cancel or approximate, and arguments for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

#include <samebits/core/config.hpp>

#include "reference/strict.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

// x and y have the type N, M is N's other precision, and k is an int.
// clang-format off
#define SAMEBITS_EACH_FORMULA(X)                                                             \
  X(x * y + x) X(y - x * x) X(x / y / y) X(x / 3) X(x / 2 + y) X(x * 2 - y) X(x * N(k) + 1)  \
  X((x + x) - x) X((x - -x) - y) X((x + y) - x) X(x * 0 + (y - y)) X(x + 0)                  \
  X(-(x + y)) X(-(x * y)) X(1 / sqrt(x)) X(N(M(x))) X(test::assigned(x, y))                  \
  X(fabs(x)) X(floor(x)) X(ceil(x)) X(round(x)) X(trunc(x)) X(fmod(x, y)) X(ldexp(x, k))     \
  X(fmin(x, y)) X(fmax(x, y)) X(copysign(y, x * y)) X(x < y ? -x : y)                        \
  X(N((x <= y) + 2 * (x == y) + 4 * (x > y) + 8 * (x >= y) + 16 * (x != x)))                 \
  X(N(isnan(x / y) + 2 * isinf(x + y) + 4 * isfinite(x * y) + 8 * signbit(x - y)))
// clang-format on

namespace test {

#define SAMEBITS_NAME(formula) #formula,
inline constexpr const char* formula_names[] = {SAMEBITS_EACH_FORMULA(SAMEBITS_NAME)};
#undef SAMEBITS_NAME
inline constexpr std::size_t formula_count = std::size(formula_names);

template <class N>
SAMEBITS_HOST_DEVICE N assigned(N x, N y) {
  N z = x;
  z += z;
  z -= x;
  z *= y;
  z += y;
  z /= 2;
  return z -= x;
}

template <class T>
using other_precision = std::conditional_t<sizeof(T) == 4, double, float>;

template <class T>
struct formula_arguments {
  std::vector<T> x;
  std::vector<T> y;
  std::vector<int> k;

  /// Every pair of the edges and of values that test a rounding, and then random ones.
  formula_arguments() {
    using s = special<T>;
    std::vector<T> edges = edge_values<T>();
    const std::uint64_t half = s::one - s::min_normal;
    const std::uint64_t whole = s::one + s::fraction_bits * s::min_normal;  // from here on, all are
    for (const std::uint64_t bits :
         {std::uint64_t{3}, half - 1, half, s::one + s::min_normal / 2,
          s::one + s::min_normal / 4 * 5, whole - 1, whole + 1, s::infinity - s::min_normal}) {
      edges.insert(edges.end(), {from_bits<T>(bits), from_bits<T>(bits | s::sign)});
    }
    for (const T first : edges) {
      x.insert(x.end(), edges.size(), first);
      y.insert(y.end(), edges.begin(), edges.end());
    }
    for (std::uint64_t seed = 1; seed <= 2; ++seed) {
      std::vector<T>& to = seed == 1 ? x : y;
      for (const auto& more : {order_sensitive<T>(200, seed), order_sensitive<T>(200, seed, 60),
                               tiny<T>(100, seed), full_range<T>(201, seed)}) {
        to.insert(to.end(), more.begin(), more.end());
      }
    }
    dice roll{3};
    k = {INT32_MIN, INT32_MAX};
    while (k.size() < x.size()) {
      k.push_back(static_cast<int>(roll.size(12)) * (roll.below(2) == 0 ? 1 : -1));
    }
  }
};

}  // namespace test

namespace reference::strict {

// A program with fast math compiles this, but does not call it.
#if defined(__clang__) && __clang_major__ >= 18
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wnan-infinity-disabled"
#endif

/// The formulas on plain numbers, all of them for each argument in turn. The flags must leave
/// plain arithmetic alone.
template <class N>
std::vector<N> formula_results(const test::formula_arguments<N>& given) {
  using M = test::other_precision<N>;
  const std::size_t n = given.x.size();
  std::vector<N> results;
  for (std::size_t i = 0; i < n; ++i) {
    const N x = given.x[i];
    const N y = given.y[i];
    const int k = given.k[i];
#define SAMEBITS_LISTED(formula) formula,
    for (const N result : {SAMEBITS_EACH_FORMULA(SAMEBITS_LISTED)}) {
      results.push_back(canonical(result));
    }
#undef SAMEBITS_LISTED
  }
  return results;
}

#if defined(__clang__) && __clang_major__ >= 18
#pragma clang diagnostic pop
#endif

}  // namespace reference::strict
