// Element types as values, for kernels that choose among them at run time.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A `flag` is a byte that is true unless it is 0. Unsigned integers count as signed ones.
enum class element_kind : std::uint8_t {
  none,
  flag,
  int32,
  int64,
  half,
  bfloat16,
  float32,
  float64,
  other
};

template <class Element, class T = own_t<plain_t<std::remove_const_t<Element>>>>
inline constexpr element_kind element_kind_of =
    std::same_as<T, bool> || (integer<T> && sizeof(T) == 1) ? element_kind::flag
    : integer<T> && sizeof(T) == 4                          ? element_kind::int32
    : integer<T> && sizeof(T) == 8                          ? element_kind::int64
    : std::same_as<T, half>                                 ? element_kind::half
    : std::same_as<T, bfloat16>                             ? element_kind::bfloat16
    : std::same_as<T, float>                                ? element_kind::float32
    : std::same_as<T, double>                               ? element_kind::float64
                                                            : element_kind::other;

/// The size of a floating-point element.
SAMEBITS_HOST_DEVICE constexpr std::size_t real_bytes(element_kind kind) noexcept {
  return kind == element_kind::float64 ? 8 : kind == element_kind::float32 ? 4 : 2;
}

}  // namespace samebits::SAMEBITS_DETAIL
