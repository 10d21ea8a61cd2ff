// Philox4xW-10 and Threefry4xW-20, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers:
// as easy as 1, 2, 3" (2011).
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace reference {

template <class Word>
struct philox {
  using word = Word;
  using key_type = std::array<Word, 2>;
  using block_type = std::array<Word, 4>;

  static block_type block(key_type key, block_type x) {
    constexpr int width = 8 * sizeof(Word);
    using pair = std::array<std::uint64_t, 2>;
    const pair multiplier =
        width == 32 ? pair{0xD2511F53, 0xCD9E8D57} : pair{0xD2E7470EE14C6C93, 0xCA5A826395121157};
    const pair weyl{0x9E3779B97F4A7C15 >> (64 - width), 0xBB67AE8584CAA73B >> (64 - width)};
    for (int round = 0; round < 10; ++round) {
      const __uint128_t p = __uint128_t{multiplier[0]} * x[0];
      const __uint128_t q = __uint128_t{multiplier[1]} * x[2];
      x = {static_cast<Word>((q >> width) ^ x[1] ^ key[0]), static_cast<Word>(q),
           static_cast<Word>((p >> width) ^ x[3] ^ key[1]), static_cast<Word>(p)};
      key = {static_cast<Word>(key[0] + weyl[0]), static_cast<Word>(key[1] + weyl[1])};
    }
    return x;
  }
};

template <class Word>
struct threefry {
  using word = Word;
  using key_type = std::array<Word, 4>;
  using block_type = std::array<Word, 4>;

  static block_type block(key_type key, block_type x) {
    using row = std::array<int, 8>;
    constexpr bool wide = sizeof(Word) == 8;
    const row first =
        wide ? row{14, 52, 23, 5, 25, 46, 58, 32} : row{10, 11, 13, 23, 6, 17, 25, 18};
    const row second =
        wide ? row{16, 57, 40, 37, 33, 12, 22, 32} : row{26, 21, 27, 5, 20, 11, 10, 20};
    const auto parity = static_cast<Word>(0x1BD11BDAA9FC1A22 >> (wide ? 0 : 32));
    const std::array<Word, 5> k{key[0], key[1], key[2], key[3],
                                parity ^ key[0] ^ key[1] ^ key[2] ^ key[3]};
    for (std::size_t round = 0;; ++round) {
      if (round % 4 == 0) {
        for (std::size_t i = 0; i < 4; ++i) x[i] += k[(round / 4 + i) % 5];
        x[3] += static_cast<Word>(round / 4);
      }
      if (round == 20) return x;
      const Word a = x[0] + x[1];
      const Word c = x[2] + x[3];
      x = {a, std::rotl(x[3], second[round % 8]) ^ c, c, std::rotl(x[1], first[round % 8]) ^ a};
    }
  }
};

using philox4x32 = philox<std::uint32_t>;
using philox4x64 = philox<std::uint64_t>;
using threefry4x32 = threefry<std::uint32_t>;
using threefry4x64 = threefry<std::uint64_t>;

}  // namespace reference
