// An engine's blocks at consecutive counters, from any key and starting point. TensorFlow, NumPy,
// cuRAND and C++26 all read Philox this way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/ops/generate/blocks.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

SAMEBITS_HOST_DEVICE constexpr std::uint32_t low_word(std::uint64_t value) noexcept {
  return static_cast<std::uint32_t>(value);
}

SAMEBITS_HOST_DEVICE constexpr std::uint32_t high_word(std::uint64_t value) noexcept {
  return static_cast<std::uint32_t>(value >> 32);
}

SAMEBITS_HOST_DEVICE constexpr std::uint64_t join_words(std::uint32_t high,
                                                        std::uint32_t low) noexcept {
  return std::uint64_t{high} << 32 | low;
}

/// Adds `steps` at word `first` of a counter, which wraps as one number.
template <class Word, std::size_t Size>
SAMEBITS_HOST_DEVICE constexpr words<Word, Size> advanced(words<Word, Size> counter,
                                                          std::uint64_t steps,
                                                          std::size_t first = 0) noexcept {
  for (std::size_t i = first; i < Size; ++i) {
    const auto part = static_cast<Word>(steps);
    counter[i] += part;
    steps = (sizeof(Word) == 4 ? steps >> 32 : 0) + (counter[i] < part ? 1 : 0);
  }
  return counter;
}

template <has_block_kernel Engine>
struct counter_stream {
  using block_type = typename Engine::counter_type;
  static constexpr std::size_t pieces = sizeof(block_type) / 4;

  typename Engine::key_type key{};
  block_type counter{};
  std::uint32_t used = 0;  // 32-bit pieces of the block at `counter`

  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr block_type block(std::uint64_t i) const noexcept {
    return Engine::block(key, advanced(counter, i));
  }

  SAMEBITS_HOST_DEVICE constexpr void skip_blocks(std::uint64_t count) noexcept {
    counter = advanced(counter, count);
  }

  template <class Word>
  SAMEBITS_HOST_DEVICE constexpr void discard(std::uint64_t count) noexcept {
    constexpr std::size_t per_block = words_per_block<Word, Engine>;
    const std::size_t place = used + count % per_block * (sizeof(Word) / 4);
    skip_blocks(count / per_block + place / pieces);
    used = static_cast<std::uint32_t>(place % pieces);
  }

  /// Writes `count` whole blocks, `stride` apart from block `first` on, and fetches as many bytes
  /// at `next`.
  void write(std::uint64_t first, std::size_t count, std::byte* out, const void* next,
             std::uint32_t stride = 1) const {
    for (std::size_t done = 0; done < count;) {
      const block_type start = advanced(counter, first + done * stride);
      const std::size_t run = smaller<std::size_t>(count - done - 1, ~start[0] / stride) + 1;
      write_run(start, run, out + done * sizeof start, next, stride);
      done += run;
    }
  }

 private:
  void write_run(block_type start, std::size_t count, std::byte* out, const void* next,
                 std::uint32_t stride) const {
    SAMEBITS_DISPATCH(fill_blocks<Engine::family>(key, start, count, out, next, stride));
  }
};

/// A stream's bytes cut into `Word`s, as draws.
template <class Engine, class Word>
struct counter_words {
  using result_type = Word;
  using block_type = typename Engine::counter_type;
  static constexpr std::size_t group = words_per_block<Word, Engine>;

  counter_stream<Engine> stream;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<Word, group> few(std::uint64_t first) const noexcept {
    constexpr std::size_t pieces = counter_stream<Engine>::pieces;
    using halves = words<std::uint32_t, pieces>;
    auto window = __builtin_bit_cast(halves, stream.block(first / group));
    if (stream.used != 0) {
      const block_type next = stream.block(first / group + 1);
      // Sliding, where indexing would do, keeps the block in a GPU's registers.
      for (std::uint32_t step = 0; step < stream.used; ++step) {
        for (std::size_t i = 0; i + 1 < pieces; ++i) window[i] = window[i + 1];
        window[pieces - 1] = piece_of<std::uint32_t>(next, step);
      }
    }
    using result = words<Word, group>;
    return __builtin_bit_cast(result, window);
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const {
    const std::size_t bytes = count * sizeof(Word);
    if (stream.used == 0 && count % group == 0) {
      stream.write(first / group, count / group, out, past(out, bytes));
    } else {
      alignas(cache_line) std::byte blocks[(draw_tile + group) * sizeof(Word)];
      const std::size_t skipped = std::size_t{stream.used} * 4;
      stream.write(first / group, divide_up(skipped + bytes, sizeof(block_type)), blocks,
                   past(out, bytes));
      std::memcpy(out, blocks + skipped, bytes);
    }
  }
};

/// Reads a stream one word at a time.
template <class Engine>
class counter_reader {
 public:
  using word = typename Engine::counter_type::word_type;

  SAMEBITS_HOST_DEVICE constexpr explicit counter_reader(
      const counter_stream<Engine>& stream) noexcept
      : stream_(stream), block_(stream.block(0)) {}

  /// What has not been read.
  [[nodiscard]] SAMEBITS_HOST_DEVICE constexpr const counter_stream<Engine>& rest() const noexcept {
    return stream_;
  }

  SAMEBITS_HOST_DEVICE constexpr word next() noexcept {
    const word value = piece_of<word>(block_, stream_.used / (sizeof(word) / 4));
    stream_.used += std::uint32_t{sizeof(word) / 4};
    if (stream_.used == counter_stream<Engine>::pieces) {
      *this = counter_reader{{stream_.key, advanced(stream_.counter, 1), 0}};
    }
    return value;
  }

  SAMEBITS_HOST_DEVICE constexpr void discard(std::uint64_t count) noexcept {
    stream_.template discard<word>(count);
    block_ = stream_.block(0);
  }

 private:
  counter_stream<Engine> stream_;
  typename Engine::counter_type block_;
};

}  // namespace samebits::SAMEBITS_DETAIL
