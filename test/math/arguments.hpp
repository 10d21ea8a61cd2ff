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

/// Each of the `centres` and the numbers on either side of it, with both signs.
template <class T>
std::vector<word_t<T>> with_neighbours(const std::vector<word_t<T>>& centres) {
  std::vector<word_t<T>> all;
  for (const word_t<T> centre : centres) {
    for (const word_t<T> x : {centre - 1, centre, centre + 1}) {
      all.insert(all.end(), {x, x | samebits::detail::float_format<T>::sign});
    }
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
  return with_neighbours<T>(centres);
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

/// Those, and then more edges, more hard arguments, and seeded ones where 2^x and erfc x leave the
/// normal numbers.
template <class T>
std::vector<T> wider_arguments(std::size_t count, std::uint64_t seed) {
  using exact = samebits::strict<double>;
  const samebits::fp_scope scope;
  const auto bits = [](exact x) {
    return samebits::detail::to_bits(samebits::strict<T>{x}.value());
  };
  std::vector<word_t<T>> centres;
  for (const double x : {0x1p-27,
                         0x1p-12,
                         0.25,
                         0.7071067811865476,
                         1.4142135623730951,
                         8.0,
                         10.0,
                         10.25,
                         27.0,
                         27.5,
                         89.415986,
                         126.0,
                         128.0,
                         149.0,
                         150.0,
                         160.0,
                         710.4758600739439,
                         711.0,
                         1000.0,
                         1022.0,
                         1024.0,
                         1074.0,
                         1075.0,
                         1080.0,
                         0x1p100,
                         sizeof(T) == 4 ? 0x1p127 : 0x1p500}) {
    centres.push_back(bits(x));
  }
  std::vector<word_t<T>> more = with_neighbours<T>(centres);
  for (const word_t<T> x : more_hardest(T{})) more.push_back(x);
  test::dice random{~seed};
  constexpr double top = samebits::detail::float_format<T>::max_exponent;
  for (std::size_t i = 0; i < count / 32; ++i) {
    const exact u = exact{random.next() >> 11} * 0x1p-53;
    more.insert(more.end(), {bits(top + 1 - u * 30), bits(30 - top - u * 90),
                             bits(u * 2 + (sizeof(T) == 4 ? 8.25 : 25.5))});
  }
  std::vector<T> values = arguments<T>(count, seed);
  values.resize(values.size() + more.size());
  __builtin_memcpy(&values[values.size() - more.size()], more.data(), more.size() * sizeof(T));
  return values;
}

/// The arguments whose results the golden cases pin.
template <class T>
std::vector<T> golden_arguments(bool wider) {
  return wider ? wider_arguments<T>(4001, 1) : arguments<T>(4001, 1);
}

}  // namespace math_test
