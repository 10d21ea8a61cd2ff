// Seeded arguments that reach every branch and table entry of the elementary functions. They are
// built from integers and single roundings, so that every compiler and flag gives the same ones.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>

#include "math/hardest.hpp"
#include "support/data.hpp"

namespace math_test {

template <class T>
using word_t = samebits::detail::bits_t<T>;

/// `count` arguments, as bit patterns, of eight kinds in turn.
template <class T>
std::vector<word_t<T>> argument_bits(std::size_t count, std::uint64_t seed) {
  using word = word_t<T>;
  using format = samebits::detail::float_format<T>;
  using exact = samebits::strict<double>;
  constexpr double ln_of_largest = format::max_exponent * 0.6931471805599453;
  test::dice random{seed};
  const auto bits = [](exact value) {
    return samebits::detail::to_bits(samebits::strict<T>{value}.value());
  };
  const auto below = [&](double limit) { return exact{random.next() >> 11} * 0x1p-53 * limit; };
  const auto any_size = [&](int most_bits) {
    const std::uint64_t shift = 63 - random.next() % static_cast<std::uint64_t>(most_bits);
    return random.next() >> shift;
  };
  const auto beside = [&](word centre, int most_bits) {
    const auto step = static_cast<word>(any_size(most_bits));
    return random.next() % 2 == 0 ? centre + step : centre - step;
  };
  const auto magnitude = [&](std::size_t kind) -> word {
    switch (kind) {
      case 0:  // anything, NaN included
        return static_cast<word>(random.next());
      case 1:  // 2^-64 to 2^64
        return format::one - 64 * format::hidden_bit +
               static_cast<word>(random.next()) % (128 * format::hidden_bit);
      case 2:
        return bits(below(1));
      case 3:
        return bits(below(random.next() % 2 == 0 ? 7 : 42));
      case 4:  // where e^x overflows, and where it underflows
        return bits(below(40) + ln_of_largest - 3);
      case 5:  // subnormal, or a little above
        return static_cast<word>(any_size(format::precision + 2));
      case 6:
        return beside(format::one, format::precision - 3);
      default: {  // beside a zero or an extreme of a sine
        const exact multiple{any_size(format::precision + 2) + 1};
        return beside(bits(multiple * (random.next() % 2 == 0 ? 0.5 : 1.5707963267948966)), 2);
      }
    }
  };
  std::vector<word> all(count);
  for (std::size_t i = 0; i < count; ++i) {
    all[i] = magnitude(i % 8);
    if (random.next() % 2 == 0) all[i] ^= format::sign;
  }
  return all;
}

/// Zeros, infinities, NaNs, the ends of the ranges, the places where an algorithm changes course,
/// and the neighbours of them all.
template <class T>
std::vector<word_t<T>> edge_bits() {
  using word = word_t<T>;
  using format = samebits::detail::float_format<T>;
  std::vector<word> centres{1, format::hidden_bit, format::infinity, format::nan};
  for (const double x : {0x1p-54,
                         0x1p-25,
                         0x1p-7,
                         0.5,
                         1.0,
                         1.5,
                         2.0,
                         3.9375,
                         4.0,
                         6.0,
                         20.0,
                         40.0,
                         110.0,
                         710.0,
                         750.0,
                         0x1p23,
                         0x1p24,
                         0x1p30,
                         0x1p32,
                         0x1p52,
                         0x1p53,
                         88.722839,
                         87.336544,
                         103.972077,
                         709.782712893384,
                         708.3964185322641,
                         745.1332191019411,
                         3.141592653589793}) {
    centres.push_back(samebits::detail::to_bits(samebits::strict<T>{x}.value()));
  }
  if constexpr (sizeof(T) == 8) {
    centres.push_back(std::bit_cast<word>(0x1p-900));
    centres.push_back(std::bit_cast<word>(0x1.6ac5b262ca1ffp849));  // nearest to a multiple of pi/2
    centres.push_back(std::bit_cast<word>(0x1.6ac5b262ca1ffp850));
  }
  std::vector<word> all;
  for (const word centre : centres) {
    for (const word x : {centre - 1, centre, centre + 1})
      all.insert(all.end(), {x, x | format::sign});
  }
  return all;
}

/// The edges, the hardest arguments known, and then `count` seeded ones.
template <class T>
std::vector<T> arguments(std::size_t count, std::uint64_t seed) {
  const samebits::fp_scope scope;
  std::vector<word_t<T>> bits = edge_bits<T>();
  for (const word_t<T> x : hardest(T{})) bits.push_back(x);
  for (const word_t<T> x : argument_bits<T>(count, seed)) bits.push_back(x);
  std::vector<T> values(bits.size());
  __builtin_memcpy(values.data(), bits.data(), bits.size() * sizeof(T));
  return values;
}

/// The arguments whose results the golden cases pin.
template <class T>
std::vector<T> golden_arguments() {
  return arguments<T>(4001, 1);
}

}  // namespace math_test
