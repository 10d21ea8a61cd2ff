// Which types count as numbers, and integer helpers that work on the device too.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>

namespace samebits {

/// IEEE 754 binary32 or binary64. `long double` differs between platforms.
template <class T>
concept real = std::same_as<T, float> || std::same_as<T, double>;

namespace SAMEBITS_DETAIL {

/// Signed on some platforms and under some flags, and unsigned otherwise.
template <class T>
concept plain_character =
    std::same_as<std::remove_cv_t<T>, char> || std::same_as<std::remove_cv_t<T>, wchar_t>;

}  // namespace SAMEBITS_DETAIL

/// Any integer type of up to 64 bits, except `bool`, and plain `char` and `wchar_t`, whose values
/// differ between platforms.
template <class T>
concept integer = std::integral<T> && !std::same_as<std::remove_cv_t<T>, bool> &&
                  !detail::plain_character<T> && sizeof(T) <= 8;

template <class T>
concept number = real<T> || integer<T>;

namespace SAMEBITS_DETAIL {

template <std::size_t Bytes>
using unsigned_of_size = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// The unsigned integer as wide as `T`.
template <class T>
using bits_t = unsigned_of_size<sizeof(T)>;

template <class T>
inline constexpr int bit_count = static_cast<int>(8 * sizeof(T));

template <integer T>
inline constexpr T highest =
    static_cast<T>(~std::uint64_t{0} >> (64 - bit_count<T> + (std::is_signed_v<T> ? 1 : 0)));

template <integer T>
inline constexpr T lowest = static_cast<T>(~highest<T>);

template <integer T>
SAMEBITS_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T value) noexcept {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

/// `value` modulo 2^64.
template <integer T>
SAMEBITS_HOST_DEVICE constexpr std::uint64_t to_uint64(T value) noexcept {
  return static_cast<std::uint64_t>(+value);
}

template <class T>
SAMEBITS_HOST_DEVICE constexpr T smaller(T a, T b) noexcept {
  return b < a ? b : a;
}

template <class T>
SAMEBITS_HOST_DEVICE constexpr T larger(T a, T b) noexcept {
  return a < b ? b : a;
}

SAMEBITS_HOST_DEVICE constexpr std::size_t divide_up(std::size_t n, std::size_t by) noexcept {
  return n / by + (n % by == 0 ? 0 : 1);
}

/// The position of the highest set bit of `n`, which is not 0.
SAMEBITS_HOST_DEVICE constexpr int floor_log2(std::uint64_t n) noexcept {
#if defined(__CUDA_ARCH__)
  if (!__builtin_is_constant_evaluated()) return 63 - __clzll(static_cast<long long>(n));
  int log = 0;
  while ((n >>= 1) != 0) ++log;
  return log;
#else
  return 63 - __builtin_clzll(n);
#endif
}

SAMEBITS_HOST_DEVICE constexpr std::size_t floor_power_of_two(std::size_t n) noexcept {
  return std::size_t{1} << floor_log2(n);
}

SAMEBITS_HOST_DEVICE constexpr std::size_t ceil_power_of_two(std::size_t n) noexcept {
  return n <= 1 ? 1 : 2 * floor_power_of_two(n - 1);
}

template <class T>
struct wide_product {
  T high;
  T low;
};

SAMEBITS_HOST_DEVICE constexpr wide_product<std::uint32_t> multiply_wide(std::uint32_t a,
                                                                         std::uint32_t b) noexcept {
  const std::uint64_t product = std::uint64_t{a} * b;
  return {static_cast<std::uint32_t>(product >> 32), static_cast<std::uint32_t>(product)};
}

SAMEBITS_HOST_DEVICE constexpr wide_product<std::uint64_t> multiply_wide(std::uint64_t a,
                                                                         std::uint64_t b) noexcept {
  const __uint128_t product = static_cast<__uint128_t>(a) * b;
  return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
