// The functions of <cmath> that have one right answer, on the bits of their arguments. No flag or
// mode reaches them. A NaN is any NaN.
#pragma once

#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

enum class toward : std::uint8_t { zero, below, above, nearest };

template <real T>
class on_bits {
  using format = float_format<T>;
  using bits = bits_t<T>;
  using key = std::make_signed_t<bits>;

 public:
  SAMEBITS_HOST_DEVICE static constexpr bits magnitude(bits x) noexcept {
    return x & ~format::sign;
  }

  SAMEBITS_HOST_DEVICE static constexpr bits with_sign(bits x, bits of) noexcept {
    return magnitude(x) | (of & format::sign);
  }

  /// Vector instructions compare signed integers only.
  SAMEBITS_HOST_DEVICE static constexpr bool is_nan(bits x) noexcept {
    return static_cast<key>(magnitude(x)) > static_cast<key>(format::infinity);
  }

  SAMEBITS_HOST_DEVICE static constexpr bool is_finite(bits x) noexcept {
    return static_cast<key>(magnitude(x)) < static_cast<key>(format::infinity);
  }

  /// The lesser or greater, with -0 below +0. A NaN loses to any number.
  template <bool Greater>
  SAMEBITS_HOST_DEVICE static constexpr bits extreme(bits a, bits b) noexcept {
    // As signed integers they are in order, unless both are negative.
    const bool a_is_less =
        (static_cast<key>(a) < static_cast<key>(b)) != (static_cast<key>(a & b) < 0);
    const bits of_numbers = a_is_less == Greater ? b : a;
    const bits unless_a = is_nan(a) ? b : of_numbers;
    return is_nan(b) ? a : unless_a;
  }

  /// Rounds to an integer. To the nearest one, ties go away from 0.
  template <toward Where>
  SAMEBITS_HOST_DEVICE static constexpr bits whole(bits x) noexcept {
    const int exponent =
        static_cast<int>(magnitude(x) >> format::fraction_bits) - (format::max_exponent - 1);
    if (exponent >= format::fraction_bits) return x;
    const bool grows = Where == ((x & format::sign) != 0 ? toward::below : toward::above);
    if (exponent < 0) {
      const bool is_one = Where == toward::nearest ? exponent == -1 : grows && magnitude(x) != 0;
      return with_sign(is_one ? bits{format::one} : 0, x);
    }
    const bits fraction = (format::hidden_bit - 1) >> exponent;
    return (x + (Where == toward::nearest ? fraction / 2 + 1 : grows ? fraction : 0)) & ~fraction;
  }

  /// x * 2^power, rounded once.
  SAMEBITS_HOST_DEVICE static constexpr bits scaled(bits x, int power) noexcept {
    if (!is_finite(x)) return x;
    return with_sign(joined(digits_of(x), std::int64_t{binades_of(x)} + power), x);
  }

  /// x - n * y, where n is x / y truncated.
  SAMEBITS_HOST_DEVICE static constexpr bits remainder(bits x, bits y) noexcept {
    if (!is_finite(x) || is_nan(y) || magnitude(y) == 0) return format::nan;
    if (magnitude(x) < magnitude(y)) return x;
    std::uint64_t rest = digits_of(x);
    int left = binades_of(x) - binades_of(y);
    do {
      const int step = smaller(left, 64 - format::precision);
      rest = (rest << step) % digits_of(y);
      left -= step;
    } while (left != 0);
    return with_sign(joined(static_cast<bits>(rest), binades_of(y)), x);
  }

 private:
  // A finite magnitude is digits * 2^binades times the least subnormal number.

  SAMEBITS_HOST_DEVICE static constexpr int binades_of(bits x) noexcept {
    return larger(static_cast<int>(magnitude(x) >> format::fraction_bits), 1) - 1;
  }

  SAMEBITS_HOST_DEVICE static constexpr bits digits_of(bits x) noexcept {
    return magnitude(x) - (static_cast<bits>(binades_of(x)) << format::fraction_bits);
  }

  SAMEBITS_HOST_DEVICE static constexpr bits joined(bits digits, std::int64_t binades) noexcept {
    if (digits == 0) return 0;
    const int room = format::fraction_bits - floor_log2(digits);
    digits <<= room;
    binades -= room;
    if (binades >= 2 * (format::max_exponent - 1)) return format::infinity;
    if (binades >= 0) return (static_cast<bits>(binades) << format::fraction_bits) + digits;
    const auto lost = static_cast<int>(smaller<std::int64_t>(-binades, format::precision + 1));
    return (digits + (bits{1} << (lost - 1)) - 1 + (digits >> lost & 1)) >> lost;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
