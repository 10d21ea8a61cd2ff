// The two ways in which JAX lays Threefry2x32's outputs over an array.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>

namespace samebits::SAMEBITS_DETAIL {

using word_pair = words<std::uint32_t, 2>;

/// `length` words whose counters step by 1 without a carry.
struct threefry_run {
  word_pair key;
  word_pair counter;
  std::uint32_t first_counts;  // all ones if the counter's first word steps too
  word_pair keeps;             // masks: a 32-bit word is the xor of the outputs that they keep
  std::uint64_t length;
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/jax/threefry.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

SAMEBITS_HOST_DEVICE constexpr word_pair threefry2x32(word_pair key, word_pair counter) noexcept {
  std::uint32_t x[1][2] = {{counter[0], counter[1]}};
  scalar::threefry2x32_rounds(key, x);
  return {x[0][0], x[0][1]};
}

template <class Word>
SAMEBITS_HOST_DEVICE constexpr Word first_word_of(const threefry_run& run) noexcept {
  const word_pair x = threefry2x32(run.key, run.counter);
  if constexpr (sizeof(Word) == 4) {
    return (x[0] & run.keeps[0]) ^ (x[1] & run.keeps[1]);
  } else {
    return join_words(x[0], x[1]);
  }
}

/// Since 0.5.0, element i has the counter i.
SAMEBITS_HOST_DEVICE constexpr threefry_run partitionable_run(word_pair key,
                                                              std::uint64_t i) noexcept {
  return {key, {high_word(i), low_word(i)}, 0, {~0U, ~0U}, std::uint64_t{~low_word(i)} + 1};
}

/// Before 0.5.0, one key made fewer words than this; longer arrays were cut into such segments.
inline constexpr std::uint64_t jax_segment = 0xffffffff;

/// Before 0.5.0, the counter (j, j + middle) made words j and j + middle of a segment of `size`.
/// With an odd size, the last counter's second word was 0.
SAMEBITS_HOST_DEVICE constexpr threefry_run halved_run(word_pair key, std::uint64_t size,
                                                       std::uint64_t i) noexcept {
  const std::uint64_t middle = divide_up(size, 2);
  if (i >= middle) return {key, {low_word(i - middle), low_word(i)}, ~0U, {0, ~0U}, size - i};
  if (i + middle == size) return {key, {low_word(i), 0}, 0, {~0U, 0}, 1};
  return {key, {low_word(i), low_word(i + middle)}, ~0U, {~0U, 0}, size / 2 - i};
}

/// Key `i` of a split into `count`, which is below 2^31, before 0.5.0.
SAMEBITS_HOST_DEVICE constexpr word_pair halved_subkey(word_pair key, std::uint64_t count,
                                                       std::uint64_t i) noexcept {
  return {first_word_of<std::uint32_t>(halved_run(key, 2 * count, 2 * i)),
          first_word_of<std::uint32_t>(halved_run(key, 2 * count, 2 * i + 1))};
}

/// The run from 32-bit word `i` of `size`, before 0.5.0.
SAMEBITS_HOST_DEVICE constexpr threefry_run original_run(word_pair key, std::uint64_t size,
                                                         std::uint64_t i) noexcept {
  if (size >= jax_segment) [[unlikely]] {
    const std::uint64_t segment = i / jax_segment;
    key = halved_subkey(key, size / jax_segment + 1, segment);
    size = smaller(size - segment * jax_segment, +jax_segment);
    i -= segment * jax_segment;
  }
  return halved_run(key, size, i);
}

/// `jax.random.bits` of `size` elements, as draws.
template <class Word>
struct jax_words {
  using result_type = Word;
  static constexpr std::size_t group = 1;

  word_pair key;
  bool partitionable;
  std::uint64_t size;

  /// Before 0.5.0, a 64-bit element i was 32-bit words i and size + i of twice as many. Within one
  /// segment, those share a counter.
  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr bool has_runs() const noexcept {
    return sizeof(Word) == 4 || partitionable || size <= jax_segment / 2;
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr threefry_run run(std::uint64_t i) const noexcept {
    return partitionable ? partitionable_run(key, i)
                         : original_run(key, size * (sizeof(Word) / 4), i);
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr words<Word, 1> few(std::uint64_t i) const noexcept {
    if constexpr (sizeof(Word) == 8) {
      if (!has_runs()) [[unlikely]] {
        const jax_words<std::uint32_t> halves{key, false, 2 * size};
        return {join_words(halves.few(i)[0], halves.few(size + i)[0])};
      }
    }
    return {first_word_of<Word>(run(i))};
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    for (std::size_t done = 0; done < count;) {
      std::byte* const to = out + done * sizeof(Word);
      if (has_runs()) {
        const threefry_run next = run(first + done);
        const std::size_t length = smaller<std::size_t>(next.length, count - done);
        write_run(next, length, to);
        done += length;
      } else {
        scalar::store(to, few(first + done++));
      }
    }
  }

 private:
  static void write_run(const threefry_run& next, std::size_t count, std::byte* out) {
    SAMEBITS_DISPATCH(write_threefry_run<Word>(next, count, out));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
