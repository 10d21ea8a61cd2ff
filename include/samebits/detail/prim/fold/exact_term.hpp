// A value, or the unrounded product of two, as integers.
#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What a sum must remember about its terms besides their total. The sets combine by "or", and
/// are part of the saved format.
struct seen {
  static constexpr unsigned term = 1;
  static constexpr unsigned other_than_minus_zero = 2;
  static constexpr unsigned plus_infinity = 4;
  static constexpr unsigned minus_infinity = 8;
  static constexpr unsigned nan = 16;

  static constexpr unsigned ordinary = term | other_than_minus_zero;
  static constexpr unsigned everything = 31;
};

/// (low + high * 2^53) * 2^exponent, with both parts below 2^53 in magnitude. Only a product of
/// doubles has a high part. Infinities and NaN are 0 here, and show in the flags.
struct exact_term {
  static constexpr int part_bits = 53;

  std::int64_t low;
  std::int64_t high;
  int exponent;
  unsigned flags;
};

/// The finite magnitude significand * 2^exponent.
struct unpacked {
  std::uint64_t significand;
  int exponent;
};

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE unpacked unpack(bits_t<T> magnitude) noexcept {
  using format = float_format<T>;
  const int steps = larger(static_cast<int>(magnitude >> format::fraction_bits), 1) - 1;
  return {magnitude - (static_cast<bits_t<T>>(steps) << format::fraction_bits),
          format::min_unit + steps};
}

SAMEBITS_HOST_DEVICE SAMEBITS_INLINE exact_term finite_term(bool negative, std::uint64_t low,
                                                            std::uint64_t high,
                                                            int exponent) noexcept {
  const std::int64_t flip = negative ? -1 : 0;  // signs are random, so a branch would be slow
  const bool minus_zero = (low | high) == 0 && negative;
  return {(static_cast<std::int64_t>(low) ^ flip) - flip,
          (static_cast<std::int64_t>(high) ^ flip) - flip, exponent,
          minus_zero ? seen::term : seen::ordinary};
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE exact_term term_of_finite(T x) noexcept {
  const unpacked a = unpack<T>(magnitude_bits(x));
  return finite_term(has_sign_bit(x), a.significand, 0, a.exponent);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE exact_term term_of_finite(T x, T y) noexcept {
  const bool negative = has_sign_bit(x) != has_sign_bit(y);
  const unpacked a = unpack<T>(magnitude_bits(x));
  const unpacked b = unpack<T>(magnitude_bits(y));
  if constexpr (sizeof(T) == 4) {
    return finite_term(negative, a.significand * b.significand, 0, a.exponent + b.exponent);
  } else {
    constexpr int cut = exact_term::part_bits;
    const wide_product<std::uint64_t> product = multiply_wide(a.significand, b.significand);
    return finite_term(negative, product.low & ((std::uint64_t{1} << cut) - 1),
                       product.high << (64 - cut) | product.low >> cut, a.exponent + b.exponent);
  }
}

/// The flags of a value, or of a product, that is infinite or NaN.
template <real T, std::same_as<T>... Factor>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE unsigned special_flags(T x, Factor... y) noexcept {
  const bool has_zero = ((magnitude_bits(x) == 0) || ... || (magnitude_bits(y) == 0));
  if ((is_nan(x) || ... || is_nan(y)) || has_zero) return seen::ordinary | seen::nan;
  const bool negative = (unsigned{has_sign_bit(x)} ^ ... ^ unsigned{has_sign_bit(y)}) != 0;
  return seen::ordinary | (negative ? seen::minus_infinity : seen::plus_infinity);
}

template <real T, std::same_as<T>... Factor>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE exact_term term_of(T x, Factor... y) noexcept {
  if (!(is_finite(x) && ... && is_finite(y))) [[unlikely]] {
    return {0, 0, 0, special_flags(x, y...)};
  }
  return term_of_finite(x, y...);
}

}  // namespace samebits::SAMEBITS_DETAIL
