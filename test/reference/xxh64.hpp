// XXH64 with seed 0, from Yann Collet's description of the algorithm.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace reference {

inline std::uint64_t xxh64(std::span<const std::byte> input) {
  constexpr std::uint64_t p1 = 11400714785074694791U;
  constexpr std::uint64_t p2 = 14029467366897019727U;
  constexpr std::uint64_t p3 = 1609587929392839161U;
  constexpr std::uint64_t p4 = 9650029242287828579U;
  constexpr std::uint64_t p5 = 2870177450012600261U;
  std::span<const std::byte> rest = input;
  const auto take = [&](std::size_t count) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < count; ++i) value |= static_cast<std::uint64_t>(rest[i]) << (8 * i);
    rest = rest.subspan(count);
    return value;
  };
  const auto round = [](std::uint64_t lane, std::uint64_t value) {
    return std::rotl(lane + value * p2, 31) * p1;
  };

  std::uint64_t h = p5;
  if (input.size() >= 32) {
    std::array<std::uint64_t, 4> v{p1 + p2, p2, 0, 0 - p1};
    while (rest.size() >= 32) {
      for (std::uint64_t& lane : v) lane = round(lane, take(8));
    }
    h = std::rotl(v[0], 1) + std::rotl(v[1], 7) + std::rotl(v[2], 12) + std::rotl(v[3], 18);
    for (const std::uint64_t lane : v) h = (h ^ round(0, lane)) * p1 + p4;
  }
  h += input.size();
  while (rest.size() >= 8) h = std::rotl(h ^ round(0, take(8)), 27) * p1 + p4;
  if (rest.size() >= 4) h = std::rotl(h ^ (take(4) * p1), 23) * p2 + p3;
  while (!rest.empty()) h = std::rotl(h ^ (take(1) * p5), 11) * p1;
  h = (h ^ (h >> 33)) * p2;
  h = (h ^ (h >> 29)) * p3;
  return h ^ (h >> 32);
}

template <class Range>
std::uint64_t digest(const Range& values) {
  return xxh64(std::as_bytes(std::span{values}));
}

}  // namespace reference
