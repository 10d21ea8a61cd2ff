// Test data in any storage format, converted by the reference alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <samebits/core/half.hpp>

#include "reference/float16.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"

namespace test {

template <samebits::real16 T>
inline constexpr reference::float16 format_of =
    std::is_same_v<typename samebits::float16_format<T>::type, samebits::half>
        ? reference::half
        : reference::bfloat16;

template <class T>
T with_bits(std::uint64_t bits) {
  return __builtin_bit_cast(T, static_cast<samebits::detail::bits_t<T>>(bits));
}

/// Random signs and fractions, with `binades` exponents from field `lowest` on.
template <samebits::real16 T>
std::vector<T> narrow_values(std::size_t n, std::uint64_t seed, std::uint64_t lowest,
                             std::uint64_t binades) {
  constexpr int shift = format_of<T>.precision - 1;
  dice roll{seed};
  std::vector<T> values;
  values.reserve(n);
  for (std::size_t i = 0; i < n; ++i) {
    const std::uint64_t field = lowest + roll.below(binades);
    values.push_back(with_bits<T>((roll.next() & (0x8000 | ((1U << shift) - 1))) | field << shift));
  }
  return values;
}

/// Values whose sum in `arithmetic_t` changes with the order, and whose products fit a half.
template <class T>
std::vector<T> stored_values(std::size_t n, std::uint64_t seed) {
  if constexpr (samebits::real16<T>) {
    return narrow_values<T>(n, seed, (1U << (15 - format_of<T>.precision)) - 14, 15);
  } else {
    return order_sensitive<T>(n, seed, 3);
  }
}

template <class T>
std::vector<samebits::arithmetic_t<T>> values_of(const std::vector<T>& stored) {
  if constexpr (samebits::real16<T>) {
    std::vector<float> values;
    values.reserve(stored.size());
    for (const T x : stored)
      values.push_back(format_of<T>.value(static_cast<std::uint16_t>(bits_of(x).bits)));
    return values;
  } else {
    return stored;
  }
}

template <class T>
std::vector<T> stored_as(const std::vector<samebits::arithmetic_t<T>>& values) {
  if constexpr (samebits::real16<T>) {
    std::vector<T> stored;
    stored.reserve(values.size());
    for (const float x : values) stored.push_back(with_bits<T>(format_of<T>.rounded(x)));
    return stored;
  } else {
    return values;
  }
}

}  // namespace test
