// C++26's std::philox_engine ([rand.eng.philox]), for C++20.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ios>
#include <istream>
#include <limits>
#include <ostream>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/frameworks/counter_stream.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/engines.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

template <class S>
concept standard_seed_sequence =
    requires(S& sequence, std::uint_least32_t* out) { sequence.generate(out, out); };

/// Sets a stream's format as the standard asks for an engine's text, and restores it afterwards.
template <class Stream>
class engine_format {
 public:
  engine_format(Stream& stream, std::ios_base::fmtflags flags)
      : stream_(stream), flags_(stream.flags(flags)), fill_(stream.fill(stream.widen(' '))) {}
  ~engine_format() {
    stream_.flags(flags_);
    stream_.fill(fill_);
  }

  engine_format(const engine_format&) = delete;
  engine_format& operator=(const engine_format&) = delete;

 private:
  Stream& stream_;
  std::ios_base::fmtflags flags_;
  typename Stream::char_type fill_;
};

/// The values that an engine would return, as draws.
template <class Engine, class Word>
struct later_calls {
  using result_type = Word;
  static constexpr std::size_t group = Engine::word_count;

  Engine start;

  [[nodiscard]] SAMEBITS_HOST_DEVICE words<Word, group> few(std::uint64_t first) const noexcept {
    Engine engine = start;
    engine.discard(first);
    words<Word, group> values{};
    for (Word& value : values.word) value = static_cast<Word>(engine());
    return values;
  }

  void many(std::uint64_t first, std::size_t count, std::byte* out) const noexcept {
    Engine engine = start;
    engine.discard(first);
    for (std::size_t i = 0; i < count; ++i) {
      scalar::store(out + i * sizeof(Word), static_cast<Word>(engine()));
    }
  }
};

}  // namespace SAMEBITS_DETAIL

namespace cxx26 {

/// `std::philox_engine`, with the standard's members, values and text form. It adds
/// `generate(ctx, out)`. Construction from a number, calls and `discard` also work on the device.
///
/// `Constants` alternate: a multiplier, then a round constant.
template <std::unsigned_integral UInt, std::size_t W, std::size_t N, std::size_t R,
          UInt... Constants>
class philox_engine {
  static_assert(N == 2 || N == 4, "samebits: a philox_engine has 2 or 4 words");
  static_assert(sizeof...(Constants) == N,
                "samebits: a philox_engine needs as many constants as words");
  static_assert(R > 0, "samebits: a philox_engine needs at least one round");
  static_assert(
      W > 0 && W <= std::numeric_limits<UInt>::digits && W <= 64,
      "samebits: a philox_engine's words must fit its result type, and have 1 to 64 bits");

  using word = std::conditional_t<(W <= 32), std::uint32_t, std::uint64_t>;
  static constexpr auto mask = static_cast<word>(~std::uint64_t{0} >> (64 - W));

  SAMEBITS_API static constexpr std::array<UInt, N / 2> every_other(std::size_t first) noexcept {
    const std::array<UInt, N> all{Constants...};
    std::array<UInt, N / 2> result{};
    for (std::size_t k = 0; k < N / 2; ++k) result[k] = all[2 * k + first];
    return result;
  }

 public:
  using result_type = UInt;

  static constexpr std::size_t word_size = W;
  static constexpr std::size_t word_count = N;
  static constexpr std::size_t round_count = R;
  static constexpr std::array<UInt, N / 2> multipliers = every_other(0);
  static constexpr std::array<UInt, N / 2> round_consts = every_other(1);
  static constexpr auto default_seed = static_cast<UInt>(20111115U);

  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr UInt min() noexcept { return 0; }
  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr UInt max() noexcept {
    return static_cast<UInt>(mask);
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr philox_engine() noexcept
      : philox_engine(default_seed) {}

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit philox_engine(UInt value) noexcept
      : key_{cut(value)} {}

  template <detail::standard_seed_sequence Sequence>
  SAMEBITS_API explicit philox_engine(Sequence& sequence) {
    constexpr std::size_t per_word = sizeof(word) / 4;
    std::array<std::uint_least32_t, N / 2 * per_word> parts{};
    sequence.generate(parts.data(), parts.data() + parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      key_[i / per_word] |= cut(std::uint64_t{parts[i]} << (i % per_word * 32));
    }
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void seed(UInt value = default_seed) noexcept {
    *this = philox_engine{value};
  }

  template <detail::standard_seed_sequence Sequence>
  SAMEBITS_API void seed(Sequence& sequence) {
    *this = philox_engine{sequence};
  }

  /// The most significant word comes first.
  SAMEBITS_API constexpr void set_counter(const std::array<UInt, N>& counter) noexcept {
    for (std::size_t j = 0; j < N; ++j) counter_[j] = cut(counter[N - 1 - j]);
    index_ = N - 1;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr UInt operator()() noexcept {
    if (++index_ == N) next_block();
    return static_cast<UInt>(detail::piece_of<word>(block_, index_));
  }

  /// Takes constant time.
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void discard(unsigned long long count) noexcept {
    const std::size_t place = index_ + count % N;
    const std::uint64_t blocks = count / N + place / N;
    if (blocks != 0) {
      add_to_counter(blocks - 1);
      next_block();
    }
    index_ = place % N;
  }

  /// One call for each element, on the context's schedule. On the GPU it does not wait.
  template <any_context Context, detail::integer_output Out>
    requires(sizeof(element_t<Out>) * 8 >= W)
  SAMEBITS_API void generate(const Context& ctx, Out&& out) {
    constexpr const char* call = "cxx26::philox_engine::generate";
    if constexpr (has_kernel) {
      using builtin = std::conditional_t<W == 32, samebits::philox4x32, samebits::philox4x64>;
      detail::counter_stream<builtin> rest{key_, block_counter()};
      rest.template discard<word>(index_ + 1);
      discard(detail::fill_from(ctx, call, detail::counter_words<builtin, word>{rest}, out));
    } else {
      discard(detail::fill_from(ctx, call, detail::later_calls<philox_engine, word>{*this}, out));
    }
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(
      const philox_engine& a, const philox_engine& b) noexcept {
    return a.key_ == b.key_ && a.counter_ == b.counter_ && a.index_ == b.index_;
  }

  /// Writes the key's words, the counter's, and the index into the block.
  template <class Char, class Traits>
  SAMEBITS_API friend std::basic_ostream<Char, Traits>& operator<<(
      std::basic_ostream<Char, Traits>& out, const philox_engine& engine) {
    const detail::engine_format format{out, std::ios_base::dec | std::ios_base::left};
    for (const word value : engine.key_.word) out << value << out.widen(' ');
    for (const word value : engine.counter_.word) out << value << out.widen(' ');
    return out << engine.index_;
  }

  /// Bad text sets failbit and leaves the engine as it was.
  template <class Char, class Traits>
  SAMEBITS_API friend std::basic_istream<Char, Traits>& operator>>(
      std::basic_istream<Char, Traits>& in, philox_engine& engine) {
    const detail::engine_format format{in, std::ios_base::dec | std::ios_base::skipws};
    philox_engine read;
    bool fits = true;
    for (word& value : read.key_.word) fits = in >> value && fits && value <= mask;
    for (word& value : read.counter_.word) fits = in >> value && fits && value <= mask;
    if (in >> read.index_ && fits && read.index_ < N) {
      read.block_ = read.encipher(read.block_counter());
      engine = read;
    } else {
      in.setstate(std::ios_base::failbit);
    }
    return in;
  }

 private:
  using block_type = words<word, N>;
  using standard = detail::philox_constants<word>;

  static constexpr bool has_kernel =
      N == 4 && R == 10 && W == 8 * sizeof(word) &&
      std::array<std::uint64_t, 4>{Constants...} ==
          std::array<std::uint64_t, 4>{standard::multiplier1, standard::increment0,
                                       standard::multiplier0, standard::increment1};

  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr word cut(__uint128_t value) noexcept {
    return static_cast<word>(value) & mask;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr block_type encipher(
      block_type x) const noexcept {
    using product_type = std::conditional_t<(W <= 32), std::uint64_t, __uint128_t>;
    const block_type constants{cut(Constants)...};
    words<word, N / 2> key = key_;
    for (std::size_t round = 0; round < R; ++round) {
      const block_type before = x;
      for (std::size_t k = 0; k < N; k += 2) {
        const product_type product = product_type{before[N - 2 - k]} * constants[k];
        x[k] = cut(product >> W) ^ key[k / 2] ^ before[k + 1];
        x[k + 1] = cut(product);
        key[k / 2] = cut(key[k / 2] + constants[k + 1]);
      }
    }
    return x;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void add_to_counter(std::uint64_t steps) noexcept {
    __uint128_t carry = steps;
    for (std::size_t j = 0; j < N; ++j) {
      carry += counter_[j];
      counter_[j] = cut(carry);
      carry >>= W;
    }
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void next_block() noexcept {
    block_ = encipher(counter_);
    add_to_counter(1);
    index_ = 0;
  }

  /// The counter that made the block in use: one less than the next.
  [[nodiscard]] SAMEBITS_API constexpr block_type block_counter() const noexcept {
    block_type previous = counter_;
    for (word& value : previous.word) {
      value = cut(value - 1);
      if (value != mask) break;
    }
    return previous;
  }

  words<word, N / 2> key_{};
  block_type counter_{};
  block_type block_{};
  std::size_t index_ = N - 1;
};

using philox4x32 =
    philox_engine<std::uint_fast32_t, 32, 4, 10, 0xcd9e8d57, 0x9e3779b9, 0xd2511f53, 0xbb67ae85>;

using philox4x64 = philox_engine<std::uint_fast64_t, 64, 4, 10, 0xca5a826395121157,
                                 0x9e3779b97f4a7c15, 0xd2e7470ee14c6c93, 0xbb67ae8584caa73b>;

}  // namespace cxx26
}  // namespace samebits
