// Exact sums and dot products, with one big integer for the positive terms and one for the others.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "reference/tree.hpp"

namespace reference {

/// A number that is not negative, in units of 2^unit: enough for 2^64 products of doubles.
class big_number {
 public:
  static constexpr int unit = -2272;

  /// Adds value * 2^exponent.
  void add(std::uint64_t value, int exponent) {
    const auto position = static_cast<std::size_t>(exponent - unit);
    __uint128_t carry = __uint128_t{value} << (position % 32);
    for (std::size_t i = position / 32; carry != 0; ++i, carry >>= 32) {
      carry += digits_.at(i);
      digits_[i] = static_cast<std::uint32_t>(carry);
    }
  }

  /// `other` is not greater.
  void subtract(const big_number& other) {
    std::int64_t borrow = 0;
    for (std::size_t i = 0; i < digits_.size(); ++i) {
      const std::int64_t digit = std::int64_t{digits_[i]} - other.digits_[i] - borrow;
      digits_[i] = static_cast<std::uint32_t>(digit);
      borrow = digit < 0 ? 1 : 0;
    }
  }

  [[nodiscard]] bool is_below(const big_number& other) const {
    return std::lexicographical_compare(digits_.rbegin(), digits_.rend(), other.digits_.rbegin(),
                                        other.digits_.rend());
  }

  [[nodiscard]] bool bit(int exponent) const {
    const auto position = static_cast<std::size_t>(exponent - unit);
    return (digits_[position / 32] >> (position % 32) & 1) != 0;
  }

  /// To nearest, and on a tie to even.
  template <class T>
  [[nodiscard]] T rounded() const {
    constexpr int precision = std::numeric_limits<T>::digits;
    constexpr int least = std::numeric_limits<T>::min_exponent - precision;
    std::size_t used = digits_.size();
    while (used > 0 && digits_[used - 1] == 0) --used;
    int top = std::max(unit + 32 * static_cast<int>(used) - 1, least);
    while (top > least && !bit(top)) --top;
    const int last = std::max(top - precision + 1, least);
    std::uint64_t kept = 0;
    for (int e = top; e >= last; --e) kept = 2 * kept + (bit(e) ? 1 : 0);
    bool up_if_half = kept % 2 == 1;
    std::size_t zeros = 0;
    while (zeros < used && digits_[zeros] == 0) ++zeros;
    const int bottom = unit + 32 * static_cast<int>(zeros);
    for (int e = last - 2; e >= bottom && !up_if_half; --e) up_if_half = bit(e);
    if (bit(last - 1) && up_if_half) ++kept;
    return std::ldexp(static_cast<T>(kept), last);
  }

 private:
  std::array<std::uint32_t, 138> digits_{};
};

template <class T>
class exact_total {
 public:
  /// Adds x * y.
  void add(T x, T y = 1) {
    const bool negative = std::signbit(x) != std::signbit(y);
    empty_ = false;
    only_minus_zero_ = only_minus_zero_ && negative && (x == 0 || y == 0);
    if (!std::isfinite(x) || !std::isfinite(y)) {
      not_finite_ += x * y;
      return;
    }
    int x_exponent = 0;
    int y_exponent = 0;
    const __uint128_t product = significand(x, x_exponent) * significand(y, y_exponent);
    big_number& side = negative ? negative_ : positive_;
    side.add(static_cast<std::uint64_t>(product), x_exponent + y_exponent);
    side.add(static_cast<std::uint64_t>(product >> 64), x_exponent + y_exponent + 64);
  }

  [[nodiscard]] T result() const {
    if (!std::isfinite(not_finite_)) return canonical(not_finite_);
    const bool negative = positive_.is_below(negative_);
    big_number magnitude = negative ? negative_ : positive_;
    magnitude.subtract(negative ? positive_ : negative_);
    const T value = magnitude.rounded<T>();
    return negative || (only_minus_zero_ && !empty_) ? -value : value;
  }

 private:
  /// |x| = significand * 2^exponent.
  static __uint128_t significand(double x, int& exponent) {
    const double fraction = std::frexp(std::fabs(x), &exponent);
    exponent -= 53;
    return static_cast<std::uint64_t>(fraction * 0x1p53);
  }

  big_number positive_;
  big_number negative_;
  T not_finite_ = 0;
  bool empty_ = true;
  bool only_minus_zero_ = true;
};

template <class Range, class T = typename Range::value_type>
T exact_sum(const Range& x) {
  if constexpr (std::is_integral_v<T>) {
    return tree_sum(x);
  } else {
    exact_total<T> total;
    for (const T value : x) total.add(value);
    return total.result();
  }
}

template <class Range, class T = typename Range::value_type>
T exact_dot(const Range& x, const Range& y) {
  if constexpr (std::is_integral_v<T>) {
    return tree_dot(x, y);
  } else {
    exact_total<T> total;
    for (std::size_t i = 0; i < x.size(); ++i) total.add(x[i], y[i]);
    return total.result();
  }
}

}  // namespace reference
