// The four built-in engines. They give the same blocks as Random123's with its default rounds.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Word>
struct philox_constants {
  static constexpr bool narrow = sizeof(Word) == 4;
  static constexpr auto multiplier0 = static_cast<Word>(narrow ? 0xd2511f53 : 0xd2e7470ee14c6c93);
  static constexpr auto multiplier1 = static_cast<Word>(narrow ? 0xcd9e8d57 : 0xca5a826395121157);
  static constexpr auto increment0 = static_cast<Word>(narrow ? 0x9e3779b9 : 0x9e3779b97f4a7c15);
  static constexpr auto increment1 = static_cast<Word>(narrow ? 0xbb67ae85 : 0xbb67ae8584caa73b);
};

template <class Word>
struct threefry_constants {
  static constexpr bool narrow = sizeof(Word) == 4;
  static constexpr auto parity = static_cast<Word>(narrow ? 0x1bd11bda : 0x1bd11bdaa9fc1a22);

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static constexpr int rotation(unsigned round,
                                                                     unsigned pair) noexcept {
    constexpr int of_32[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5},
                                 {6, 20},  {17, 11}, {25, 10}, {18, 20}};
    constexpr int of_64[8][2] = {{14, 16}, {52, 57}, {23, 40}, {5, 37},
                                 {25, 33}, {46, 12}, {58, 22}, {32, 32}};
    return narrow ? of_32[round % 8][pair] : of_64[round % 8][pair];
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/rounds.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {
namespace SAMEBITS_DETAIL {

enum class cipher : std::uint8_t { philox, threefry };

template <cipher Cipher, class Word>
struct builtin_engine {
  static constexpr cipher family = Cipher;

  using key_type = words<Word, Cipher == cipher::philox ? 2 : 4>;
  using counter_type = words<Word, 4>;

  [[nodiscard]] SAMEBITS_HOST_DEVICE static constexpr counter_type block(
      key_type key, counter_type counter) noexcept {
    Word x[1][4] = {{counter[0], counter[1], counter[2], counter[3]}};
    if constexpr (Cipher == cipher::philox) {
      scalar::philox_rounds(key, x);
    } else {
      scalar::threefry_rounds(key, x);
    }
    return {x[0][0], x[0][1], x[0][2], x[0][3]};
  }
};

}  // namespace SAMEBITS_DETAIL

/// Philox4x32-10: a 64-bit key and 128-bit blocks. The default, and the fastest in bulk.
struct philox4x32 : detail::builtin_engine<detail::cipher::philox, std::uint32_t> {};

/// Philox4x64-10: a 128-bit key and 256-bit blocks.
struct philox4x64 : detail::builtin_engine<detail::cipher::philox, std::uint64_t> {};

/// Threefry4x32-20: a 128-bit key and 128-bit blocks.
struct threefry4x32 : detail::builtin_engine<detail::cipher::threefry, std::uint32_t> {};

/// Threefry4x64-20: a 256-bit key and 256-bit blocks.
struct threefry4x64 : detail::builtin_engine<detail::cipher::threefry, std::uint64_t> {};

}  // namespace samebits
