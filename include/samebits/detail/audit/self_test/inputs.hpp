// The self test's data. It is made with integer arithmetic alone, and the answers depend on it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

/// Each case runs once on each kind of data: ordinary values, whose sum changes with the order;
/// subnormals and their neighbours; and values of any size, among them infinities and a NaN.
inline constexpr std::size_t rounds = 3;

/// The size ends inside a vector and a tile.
inline constexpr std::size_t rows = 9;
inline constexpr std::size_t columns = 117;
inline constexpr std::size_t count = rows * columns;
inline constexpr std::size_t cells = 20;

inline constexpr std::array<std::int32_t, 8> segments{0, 0, 7, 200, 265, 1000, 1003, count};
inline constexpr std::array<double, 5> weights{0.1, 7, 0, 2.5, 0.3};

inline std::uint64_t noise(std::uint64_t series, std::uint64_t i) {
  const std::array<std::uint64_t, 2> key{series, i};
  return xxh64::of(std::as_bytes(std::span{key}));
}

/// Any sign and fraction, with an exponent field from `lowest` to `highest`.
template <real T>
std::vector<T> reals(std::uint64_t series, std::uint64_t lowest, std::uint64_t highest) {
  using format = float_format<T>;
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t field = lowest + noise(series, count + i) % (highest - lowest + 1);
    values[i] = from_bits<T>(static_cast<bits_t<T>>((noise(series, i) & ~format::infinity) |
                                                    field << format::fraction_bits));
  }
  return values;
}

template <real T>
std::vector<T> first_operand(std::size_t round) {
  using format = float_format<T>;
  constexpr std::uint64_t bias = format::max_exponent - 1;
  if (round == 0) return reals<T>(0, bias - 6, bias + 4);
  if (round == 1) return reals<T>(1, 0, 2);
  std::vector<T> values = reals<T>(2, 0, 2 * bias);
  std::size_t place = 600;
  for (const bits_t<T> bits : {format::sign, format::sign | format::infinity, format::infinity,
                               format::sign | format::nan | 5}) {
    values[place += 100] = from_bits<T>(bits);
  }
  return values;
}

/// Magnitudes from 1/2 to 2.
template <real T>
std::vector<T> second_operand() {
  constexpr std::uint64_t bias = float_format<T>::max_exponent - 1;
  return reals<T>(3, bias - 1, bias);
}

inline std::vector<std::int32_t> cell_indices() {
  std::vector<std::int32_t> index(count);
  for (std::size_t i = 0; i < count; ++i) index[i] = static_cast<std::int32_t>(noise(4, i) % cells);
  return index;
}

}  // namespace samebits::SAMEBITS_DETAIL::self_test
