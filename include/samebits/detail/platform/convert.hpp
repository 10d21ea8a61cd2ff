// Conversions between number types, with the same result on every processor.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

namespace samebits {

template <real T>
class strict;

namespace SAMEBITS_DETAIL {

template <class T>
struct plain {
  using type = T;
};
template <class T>
struct plain<strict<T>> {
  using type = T;
};

/// `T` for `strict<T>`; any other type is itself.
template <class T>
using plain_t = typename plain<T>::type;

template <class T>
concept number_or_strict = number<plain_t<T>>;

/// Rounds toward zero. Out of range, where processors disagree, it saturates, and NaN gives 0.
template <integer To, real From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To truncate_to(From value) noexcept {
  constexpr From limit = power_of_two<From>(bit_count<To> - (std::is_signed_v<To> ? 1 : 0));
  if (is_nan(value)) return 0;
  if (rank(value) >= rank(limit)) return highest<To>;
  if (rank(value) <= (std::is_signed_v<To> ? -rank(limit) : 0)) return lowest<To>;
  return static_cast<To>(value);
}

template <number_or_strict To, number_or_strict From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To convert(From from) noexcept {
  using target = plain_t<To>;
  using source = plain_t<From>;
  const auto value = static_cast<source>(from);
  if constexpr (std::same_as<target, source>) {
    return To{value};
  } else if constexpr (real<target> && real<source>) {
    return To{canonical(pinned::round_to<target>(value))};
  } else if constexpr (real<target>) {
    return To{pinned::round_to<target>(value)};
  } else if constexpr (real<source>) {
    return truncate_to<To>(value);
  } else {
    return static_cast<To>(to_uint64(value));
  }
}

/// What `convert` takes and gives.
template <class T>
concept convertible_number = number_or_strict<T> || real16<T>;

/// To or from 16 bits, with at most one rounding. Within one format it copies.
template <convertible_number To, convertible_number From>
  requires real16<To> || real16<From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To convert(From from) noexcept {
  if constexpr (std::same_as<own_t<To>, own_t<From>>) {
    return __builtin_bit_cast(To, from);
  } else if constexpr (real16<To>) {
    return __builtin_bit_cast(To,
                              own_t<To>{static_cast<plain_t<arithmetic_t<From>>>(widened(from))});
  } else {
    return convert<To>(canonical(widened(from)));
  }
}

template <class To, class From>
SAMEBITS_HOST_DEVICE constexpr bool allowed_cast() noexcept {
  static_assert(!(plain_character<From> && convertible_number<To>) &&
                    !(plain_character<To> && real<plain_t<From>>),
                "samebits: plain char and wchar_t are signed on some platforms only; use "
                "std::int8_t, std::uint8_t or another integer type");
  return true;
}

/// `convert` between numbers, and `static_cast` between other types.
template <class To, class From>
SAMEBITS_INLINE To host_cast(From&& from) {
  if constexpr (convertible_number<To> && convertible_number<std::remove_cvref_t<From>>) {
    return convert<To>(from);
  } else {
    static_assert(allowed_cast<To, std::remove_cvref_t<From>>());
    return static_cast<To>(static_cast<From&&>(from));
  }
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
