#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits {

/// Reads an `rng`'s stream in order, as a std::uniform_random_bit_generator. Call i returns
/// `bits<result_type>{}(stream, i)`.
///
/// The bits are portable; what the standard's distributions and std::shuffle make of them is not.
template <engine Engine = philox4x32>
class bit_generator {
 public:
  using result_type = typename Engine::counter_type::word_type;

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit bit_generator(rng<Engine> stream) noexcept
      : stream_(stream) {}

  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr result_type min() noexcept { return 0; }
  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr result_type max() noexcept {
    return detail::highest<result_type>;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr result_type operator()() {
    const std::size_t place = position_ % Engine::counter_type::size;
    if (place == 0 || stale_) block_ = stream_.block(position_ / Engine::counter_type::size);
    stale_ = false;
    ++position_;
    return detail::piece_of<result_type>(block_, place);
  }

  /// Skips `count` values in constant time. The position wraps at 2^64.
  template <integer Count>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr void discard(Count count) {
    position_ += detail::checked_size("bit_generator::discard", "the count", count);
    stale_ = true;
  }

  /// How many values were drawn or discarded.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr std::uint64_t position()
      const noexcept {
    return position_;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(
      const bit_generator& a, const bit_generator& b) noexcept {
    return a.stream_ == b.stream_ && a.position_ == b.position_;
  }

 private:
  rng<Engine> stream_;
  std::uint64_t position_ = 0;
  typename Engine::counter_type block_{};
  bool stale_ = true;
};

}  // namespace samebits
