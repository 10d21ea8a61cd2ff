#pragma once

#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/engine.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer T>
struct uniform_int_method {
  using result_type = T;
  using input = words<std::uint64_t, 1>;
  static constexpr bool rejects = true;

  std::uint64_t low;
  std::uint64_t count;    // of values; 0 stands for 2^64
  std::uint64_t surplus;  // 2^64 mod count
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/uniform_int.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {

/// Each integer of the closed range [low, high] with exactly the same probability.
///
/// Bits:        low + floor(w * count / 2^64) for 64-bit word i, unless the remainder is below
///              2^64 mod count, which rejects the word.
/// Same across: every `T` that holds the bounds.
/// Edges:       the bounds must fit `T`, and `low` must not be above `high`.
template <integer T = int>
class uniform_int : public detail::drawn_by<uniform_int<T>, detail::uniform_int_method<T>> {
 public:
  template <integer Low, integer High>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr uniform_int(Low low, High high) {
    const T first = detail::integer_parameter<T>("uniform_int", "low", low);
    const T last = detail::integer_parameter<T>("uniform_int", "high", high);
    if (first > last) {
      detail::fail_anywhere("uniform_int", "the range is empty, since low is above high",
                            ": low = ", low, ", high = ", high);
    }
    const std::uint64_t count = detail::to_uint64(last) - detail::to_uint64(first) + 1;
    this->method_ = {detail::to_uint64(first), count, count == 0 ? 0 : (0 - count) % count};
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T low() const noexcept {
    return static_cast<T>(this->method_.low);
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T high() const noexcept {
    return static_cast<T>(this->method_.low + this->method_.count - 1);
  }
};

template <integer Low, integer T>
uniform_int(Low, T) -> uniform_int<T>;

}  // namespace samebits
