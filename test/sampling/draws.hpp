// What the tests of the distributions share.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/random/engine.hpp>

#include "support/data.hpp"

namespace test {

/// Elements 0 to count - 1 of the seed's root stream. The samplers are slow to compile, so only
/// distributions_test.cpp defines this.
template <class Dist>
std::vector<typename Dist::result_type> draws(const Dist& dist, std::size_t count,
                                              std::uint64_t seed);

/// A bad engine on purpose. Its 32-bit and 64-bit words have runs of leading zeros or ones of every
/// length after a random top bit, so the rarest cases of a sampler are common.
template <std::size_t Words = 2>
struct lopsided {
  using key_type = samebits::words<std::uint64_t, 2>;
  using counter_type = samebits::words<std::uint64_t, Words>;

  static counter_type block(key_type key, counter_type counter) {
    dice roll{dice{key[0] ^ key[1] ^ counter[0]}.next()};
    const auto word = [&](unsigned bits) {
      const std::uint64_t all = ~std::uint64_t{0} >> (64 - bits);
      const std::uint64_t flips = (roll.below(2) * all) ^ (roll.below(2) << (bits - 1));
      const std::size_t shift = roll.below(bits);
      return ((roll.next() & all) >> 1 >> shift) ^ flips;
    };
    for (std::uint64_t& w : counter.word) {
      const bool halves = roll.below(2) == 0;
      w = halves ? word(32) << 32 : word(64);
      if (halves) w |= word(32);
    }
    return counter;
  }
};

/// The same engine for `reference::stream`.
template <std::size_t Words = 2>
struct plain_lopsided {
  using key_type = std::array<std::uint64_t, 2>;
  using block_type = std::array<std::uint64_t, Words>;

  static block_type block(key_type key, block_type counter) {
    return std::bit_cast<block_type>(lopsided<Words>::block({key[0], key[1]}, {counter[0]}));
  }
};

}  // namespace test
