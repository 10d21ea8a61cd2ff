// Seeded test data. It is made with integer arithmetic alone, so no flag or mode changes it, and
// golden values depend on it: add new kinds, and leave these as they are.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/bits.hpp"

namespace test {

/// SplitMix64.
class dice {
 public:
  explicit dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::size_t below(std::size_t limit) { return next() % limit; }

  /// A size below 2^max_bits, with small ones as likely as large ones.
  std::size_t size(std::size_t max_bits) { return below(std::size_t{2} << below(max_bits)); }

 private:
  std::uint64_t state_;
};

/// Random signs and fractions, with exponent fields from `lowest` to `highest`.
template <class T>
std::vector<T> with_exponents(std::size_t n, std::uint64_t seed, std::uint64_t lowest,
                              std::uint64_t highest) {
  dice roll{seed};
  std::vector<T> values(n);
  for (T& value : values) {
    const std::uint64_t field = lowest + roll.below(highest - lowest + 1);
    value =
        from_bits<T>((roll.next() & ~special<T>::infinity) | field << special<T>::fraction_bits);
  }
  return values;
}

/// Values whose sum changes with the order: mixed signs, and exponents within `spread` of 0.
/// Integers take any value.
template <class T>
std::vector<T> order_sensitive(std::size_t n, std::uint64_t seed = 1, std::uint64_t spread = 6) {
  if constexpr (std::is_floating_point_v<T>) {
    return with_exponents<T>(n, seed, special<T>::bias - spread, special<T>::bias + spread);
  } else {
    dice roll{seed};
    std::vector<T> values(n);
    for (T& value : values) value = static_cast<T>(roll.next());
    return values;
  }
}

/// Subnormals and the least normal numbers.
template <class T>
std::vector<T> tiny(std::size_t n, std::uint64_t seed = 1) {
  return with_exponents<T>(n, seed, 0, 2);
}

/// Finite values of every size.
template <class T>
std::vector<T> full_range(std::size_t n, std::uint64_t seed = 1) {
  return with_exponents<T>(n, seed, 0, 2 * special<T>::bias);
}

/// Factors within 2^-7 of 1, whose product stays finite and changes with the order.
template <class T>
std::vector<T> near_one(std::size_t n, std::uint64_t seed = 1) {
  constexpr std::uint64_t reach = special<T>::min_normal >> 7;
  dice roll{seed};
  std::vector<T> values(n);
  for (T& value : values) {
    const std::uint64_t step = roll.below(reach);
    value = from_bits<T>(roll.below(2) == 0 ? special<T>::one + step : special<T>::one - 2 * step);
  }
  return values;
}

/// Zeros, the ends of the subnormal and the normal range, ones, infinities and NaNs.
template <class T>
std::vector<T> edge_values() {
  using s = special<T>;
  std::vector<T> values;
  for (const std::uint64_t bits : std::array<std::uint64_t, 12>{
           0, 1, s::min_normal - 1, s::min_normal, s::one - 1, s::one, s::one + 1, s::max,
           s::infinity, s::nan, s::odd_nan, s::signalling_nan}) {
    values.push_back(from_bits<T>(bits));
    values.push_back(from_bits<T>(bits ^ s::sign));
  }
  return values;
}

/// How many times less work the costly tests do: unoptimised code under a sanitizer is slow.
#if defined(SAMEBITS_TEST_LIGHTLY)
inline constexpr int thrift = 16;
#else
inline constexpr int thrift = 1;
#endif

/// 0 to 9, and then each power of two up to `limit` and one and a half times it, with neighbours.
inline std::vector<std::size_t> boundary_sizes(std::size_t limit) {
  std::vector<std::size_t> sizes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  for (std::size_t power = 16; power <= limit / thrift; power *= 2) {
    for (const std::size_t n : {power / 4 * 3, power}) sizes.insert(sizes.end(), {n - 1, n, n + 1});
  }
  return sizes;
}

}  // namespace test
