// Checks on the arguments that the frameworks' calls share.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Holds the value of any `integer`, as a Python int does.
using any_integer = __int128_t;

template <integer T>
constexpr std::uint64_t magnitude_of(T value) noexcept {
  return is_negative(value) ? 0 - to_uint64(value) : to_uint64(value);
}

/// `value`, which must be from 0 to `most`.
template <integer T>
SAMEBITS_HOST_DEVICE constexpr std::uint64_t checked_at_most(const char* call, const char* name,
                                                             T value, std::uint64_t most) {
  const std::uint64_t result = checked_size(call, name, value);
  if (result > most) fail_anywhere(call, name, " is ", value, "; it must be at most ", most);
  return result;
}

/// The integers from `first` to `first + span`, modulo 2^64.
struct integer_span {
  std::uint64_t first;
  std::uint64_t span;
};

struct bound_names {
  const char* low;
  const char* high;
};

/// The half-open range [low, high), whose members must all fit in `T`.
template <integer T, class Low, class High>
integer_span checked_span(const char* call, bound_names names, Low low, High high) {
  static_assert(integer<Low> && integer<High>,
                "samebits: out has integer elements, so the bounds must be integers");
  if (any_integer{low} >= any_integer{high}) {
    fail(call, "the range is empty, since ", names.low, " (", low, ") is not below ", names.high,
         " (", high, ")");
  }
  if (any_integer{low} < any_integer{lowest<T>}) {
    fail(call, names.low, " is ", low, ", but the element type holds nothing below ", lowest<T>);
  }
  if (any_integer{high} - 1 > any_integer{highest<T>}) {
    fail(call, names.high, " is ", high, ", but the element type holds nothing above ", highest<T>);
  }
  return {to_uint64(low), to_uint64(high) - to_uint64(low) - 1};
}

/// `value` rounded to `T`, as a framework converts a Python number.
template <real T, number Value>
T checked_finite(const char* call, const char* name, Value value) {
  const fp_scope scope;
  const T result = convert<T>(value);
  if (!is_finite(result))
    fail(call, name, " is ", value, "; it must be finite in the element type");
  return result;
}

/// The map x * scale + shift.
template <real T>
struct scale_and_shift {
  T scale = 1;
  T shift = 0;
};

/// The map from [0, 1) to [minval, maxval). Equal bounds give a constant.
template <real T, number Low, number High>
scale_and_shift<T> checked_bounds(const char* call, Low minval, High maxval) {
  const fp_scope scope;
  const T low = checked_finite<T>(call, "minval", minval);
  const T high = checked_finite<T>(call, "maxval", maxval);
  if (rank(low) > rank(high)) fail(call, "minval (", minval, ") is above maxval (", maxval, ")");
  const T width = pinned::subtract(high, low);
  if (!is_finite(width)) fail(call, "maxval (", maxval, ") - minval (", minval, ") overflows");
  return {width, low};
}

/// How many multiples of 2^-fraction_bits in [0, 1) are below `limit`, which is in [0, 1].
template <real T>
bits_t<T> fractions_below(T limit) noexcept {
  const fp_scope scope;
  const T scaled = pinned::multiply(limit, power_of_two<T>(float_format<T>::fraction_bits));
  const auto whole = convert<bits_t<T>>(scaled);
  return rank(convert<T>(whole)) < rank(scaled) ? whole + 1 : whole;
}

/// Refuses an element type that cannot hold every index of a permutation.
template <integer T>
void check_holds_indices(const char* call, std::size_t size) {
  if (size != 0 && size - 1 > to_uint64(highest<T>)) {
    fail(call, "out has ", size, " elements, but its element type holds nothing above ",
         highest<T>);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
