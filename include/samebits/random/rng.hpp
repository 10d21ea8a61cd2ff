#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>

namespace samebits {

/// The 128 bits that tell one stream from another.
using rng_identity = words<std::uint32_t, 4>;

namespace SAMEBITS_DETAIL {

/// Keeps the kinds of label apart. Threefry4x32's own streams have 0 in this word of the counter.
enum class label_domain : std::uint8_t { seed = 1, number = 2, name = 3, retry = 4 };

SAMEBITS_HOST_DEVICE constexpr rng_identity derive(rng_identity parent, label_domain domain,
                                                   std::uint64_t label,
                                                   bool negative = false) noexcept {
  return threefry4x32::block(
      parent, {static_cast<std::uint32_t>(label), static_cast<std::uint32_t>(label >> 32),
               negative ? ~0U : 0U, static_cast<std::uint32_t>(domain)});
}

SAMEBITS_HOST_DEVICE constexpr rng_identity derive_named(rng_identity parent, const char* name,
                                                         std::size_t length) noexcept {
  rng_identity state = derive(parent, label_domain::name, length);
  for (std::size_t first = 0; first < length; first += sizeof state) {
    rng_identity chunk{};
    for (std::size_t i = 0; i < sizeof state && first + i < length; ++i) {
      chunk[i / 4] |= std::uint32_t{static_cast<unsigned char>(name[first + i])} << (i % 4 * 8);
    }
    state = threefry4x32::block(state, chunk);
  }
  return state;
}

/// Fills `Words` from 32-bit limbs, least significant first, and with zeros after those.
template <class Words, std::size_t Count>
SAMEBITS_HOST_DEVICE constexpr Words from_limbs(const words<std::uint32_t, Count>& limbs) noexcept {
  using word = typename Words::word_type;
  constexpr std::size_t per_word = sizeof(word) / 4;
  constexpr std::size_t used = smaller(Count, sizeof(Words) / 4);
  Words result{};
  for (std::size_t i = 0; i < used; ++i)
    result[i / per_word] |= word{limbs[i]} << (i % per_word * 32);
  return result;
}

template <engine Engine>
SAMEBITS_HOST_DEVICE constexpr typename Engine::key_type stream_key(rng_identity id) noexcept {
  return from_limbs<typename Engine::key_type>(id);
}

/// The block index, and then any of the identity that the key has no room for.
template <engine Engine>
SAMEBITS_HOST_DEVICE constexpr typename Engine::counter_type stream_counter(
    rng_identity id, std::uint64_t block) noexcept {
  constexpr bool spills = sizeof(typename Engine::key_type) < sizeof id;
  return from_limbs<typename Engine::counter_type>(words<std::uint32_t, 4>{
      static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(block >> 32),
      spills ? id[2] : 0U, spills ? id[3] : 0U});
}

/// How many `Word`s one block of the engine holds.
template <class Word, engine Engine>
inline constexpr std::size_t words_per_block = sizeof(typename Engine::counter_type) / sizeof(Word);

/// Piece `i` of a block that is cut into little-endian `Word`s.
template <class Word, class Block>
SAMEBITS_HOST_DEVICE constexpr Word piece_of(const Block& block, std::size_t i) noexcept {
  using source = typename Block::word_type;
  if constexpr (sizeof(Word) > sizeof(source)) {
    return Word{piece_of<source>(block, 2 * i + 1)} << 32 | piece_of<source>(block, 2 * i);
  } else {
    constexpr std::size_t per_word = sizeof(source) / sizeof(Word);
    // Selecting, where indexing would do, keeps the block in a GPU's registers.
    source whole = block[0];
    for (std::size_t k = 1; k < Block::size; ++k) whole = k == i / per_word ? block[k] : whole;
    return static_cast<Word>(whole >> (i % per_word * 8 * sizeof(Word)));
  }
}

}  // namespace SAMEBITS_DETAIL

/// Names one stream of random bits. It has no state that advances: element i of a distribution is
/// the pure function `dist(rng, i)`, so a draw added elsewhere moves nothing.
///
/// Bits:        fixed by the engine, the seed and the path of names and numbers from the seed.
/// Same across: everything else.
template <engine Engine = philox4x32>
class rng {
 public:
  using engine_type = Engine;

  /// The root stream of `seed`, which is taken modulo 2^64.
  template <integer Seed>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit rng(Seed seed) noexcept
      : identity_(detail::derive({}, detail::label_domain::seed, detail::to_uint64(seed))) {}

  /// The stream that gave this `identity()`.
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit rng(rng_identity identity) noexcept
      : identity_(identity) {}

  /// Only the value of `number` counts, not its type. Numbered siblings never collide.
  template <integer Number>
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr rng child(
      Number number) const noexcept {
    return rng{detail::derive(identity_, detail::label_domain::number, detail::to_uint64(number),
                              detail::is_negative(number))};
  }

  [[nodiscard]] SAMEBITS_API constexpr rng child(std::string_view name) const noexcept {
    return rng{detail::derive_named(identity_, name.data(), name.size())};
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr rng child(const char* name) const {
    if (name == nullptr) {
      detail::fail_anywhere("rng::child", "the name is a null pointer");
      return *this;
    }
    std::size_t length = 0;
    while (name[length] != '\0') ++length;
    return rng{detail::derive_named(identity_, name, length)};
  }

  /// The stream that a rejection sampler reads on its given attempt: this one for attempt 0, and
  /// after that a reserved child, which no name or number reaches.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr rng retry(
      std::uint64_t attempt) const noexcept {
    return attempt == 0 ? *this
                        : rng{detail::derive(identity_, detail::label_domain::retry, attempt)};
  }

  /// Block `index` of the stream.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr typename Engine::counter_type block(
      std::uint64_t index) const {
    return Engine::block(detail::stream_key<Engine>(identity_),
                         detail::stream_counter<Engine>(identity_, index));
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr rng_identity identity() const noexcept {
    return identity_;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(const rng& a,
                                                                     const rng& b) noexcept {
    return a.identity_ == b.identity_;
  }

 private:
  rng_identity identity_;
};

}  // namespace samebits
