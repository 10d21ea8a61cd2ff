#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>

namespace samebits {

/// An engine's key, counter or output: `Size` words, word 0 the least significant. Unlike
/// std::array, it works in device code.
template <class Word, std::size_t Size>
struct words {
  using word_type = Word;
  static constexpr std::size_t size = Size;

  Word word[Size];

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr Word& operator[](std::size_t i) noexcept {
    return word[i];
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr const Word& operator[](std::size_t i) const noexcept {
    return word[i];
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(const words& a,
                                                                     const words& b) noexcept {
    for (std::size_t i = 0; i < Size; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
};

namespace SAMEBITS_DETAIL {

template <class W>
concept engine_words = std::same_as<W, words<typename W::word_type, W::size>> &&
                       (std::same_as<typename W::word_type, std::uint32_t> ||
                        std::same_as<typename W::word_type, std::uint64_t>) &&
                       sizeof(W) % 8 == 0;

}  // namespace SAMEBITS_DETAIL

/// Decides which random bits there are. `E::block(key, counter)` is a pure function that gives as
/// many bits as the counter has. Key and counter are `words` of std::uint32_t or std::uint64_t,
/// each a multiple of 64 bits in all.
template <class E>
concept engine =
    detail::engine_words<typename E::key_type> && detail::engine_words<typename E::counter_type> &&
    requires(typename E::key_type key, typename E::counter_type counter) {
      { E::block(key, counter) } -> std::same_as<typename E::counter_type>;
    };

}  // namespace samebits
