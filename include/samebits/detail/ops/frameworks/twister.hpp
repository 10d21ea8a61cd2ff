// MT19937, behind Python's `random`, `np.random.seed`, PyTorch's CPU generator and the op seeds of
// TensorFlow's eager mode.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/ops/frameworks/draws.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::size_t twister_size = 624;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/frameworks/twister.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

class twister {
 public:
  /// As `std::mt19937(seed)`.
  explicit twister(std::uint32_t seed) noexcept {
    state_[0] = seed;
    for (std::uint32_t i = 1; i < twister_size; ++i) state_[i] = 1812433253U * spread(i) + i;
  }

  /// As `random.seed(seed)`: the authors' `init_by_array`, on the seed's one or two words.
  static twister seeded_as_python(std::uint64_t seed) noexcept {
    twister result{19650218};
    auto& state = result.state_;
    std::uint32_t i = 1;
    const auto step = [&](std::uint32_t multiplier, std::uint32_t addend) {
      state[i] = (state[i] ^ multiplier * result.spread(i)) + addend;
      if (++i == twister_size) {
        state.front() = state.back();
        i = 1;
      }
    };
    for (std::uint32_t t = 0; t < twister_size; ++t) {
      const std::uint32_t j = seed >> 32 == 0 ? 0 : t % 2;
      step(1664525, static_cast<std::uint32_t>(seed >> (32 * j)) + j);
    }
    for (std::size_t t = 1; t < twister_size; ++t) step(1566083941, 0 - i);
    state[0] = 0x80000000;
    return result;
  }

  std::uint32_t next32() {
    if (used_ == twister_size) refill();
    return tempered_[used_++];
  }

  /// The earlier word is the more significant.
  std::uint64_t next64() {
    const std::uint64_t high = next32();
    return high << 32 | next32();
  }

  /// The next `count` words.
  void write(std::size_t count, std::byte* out) {
    while (count != 0) {
      if (used_ == twister_size) refill();
      const std::size_t run = smaller(count, twister_size - used_);
      std::memcpy(out, &tempered_[used_], run * sizeof(std::uint32_t));
      used_ += run;
      out += run * sizeof(std::uint32_t);
      count -= run;
    }
  }

  /// The `random()` of Python and of NumPy's legacy generator: 53 bits from two words.
  using fraction = word_fraction<double, fraction_from::halves>;

  double next_fraction() {
    const std::uint64_t earlier = next32();
    return scalar::map_word({}, fraction{}, std::uint64_t{next32()} << 32 | earlier);
  }

 private:
  [[nodiscard]] std::uint32_t spread(std::size_t i) const noexcept {
    return state_[i - 1] ^ state_[i - 1] >> 30;
  }

  void twist() { SAMEBITS_DISPATCH(twist_state(state_.data(), tempered_.data())); }

  void refill() {
    twist();
    used_ = 0;
  }

  std::array<std::uint32_t, twister_size> state_{};
  std::array<std::uint32_t, twister_size> tempered_{};
  std::size_t used_ = twister_size;
};

/// The twister's next words as draws, which must be asked for in order.
template <class Word>
struct twister_words {
  using result_type = Word;
  static constexpr std::size_t group = 1;

  twister* source;

  void many(std::uint64_t /*first*/, std::size_t count, std::byte* out) const {
    source->write(count * (sizeof(Word) / 4), out);
  }
};

template <class Fraction, class Out>
void write_fractions(twister& source, Fraction map, const range_view<Out>& out) {
  using word = bits_t<typename Fraction::result_type>;
  in_default_mode([&] { write_tiles(mapped_draws{twister_words<word>{&source}, map}, 0, out); });
}

}  // namespace samebits::SAMEBITS_DETAIL
