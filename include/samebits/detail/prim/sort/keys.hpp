// Elements of any type as keys: signed integers of 32 or 64 bits that ascend in the wanted order.
// The type is data, so that what works on keys is built for those two widths alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/sort/definition.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class T>
using key_for = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// How the bits of an element, with the top one repeated to the left, become its key. A key fits
/// a signed integer of the element's size.
struct key_format {
  std::int64_t magnitude;  ///< the bits below the top one
  std::int64_t infinity;   ///< 0 for integers
  std::int64_t flip;       ///< the bits to invert in the end

  template <class T>
  SAMEBITS_HOST_DEVICE static constexpr key_format of(bool descending) noexcept {
    key_format format{highest<std::make_signed_t<bits_t<T>>>, 0, descending ? -1 : 0};
    if constexpr (real<T>) {
      format.infinity = float_format<T>::infinity;
    } else if constexpr (real16<T>) {
      format.infinity = T::format::infinity;
    } else if constexpr (std::is_unsigned_v<T>) {
      format.flip ^= ~format.magnitude;
    }
    return format;
  }
};

/// The least and the greatest of some keys.
template <class Key>
struct key_bounds {
  Key least;
  Key greatest;

  [[nodiscard]] bits_t<Key> above_least(Key key) const noexcept {
    return static_cast<bits_t<Key>>(key) - static_cast<bits_t<Key>>(least);
  }

  /// How many bits `above_least` needs.
  [[nodiscard]] int width() const noexcept {
    return least == greatest ? 0 : floor_log2(above_least(greatest)) + 1;
  }
};

/// No vector has more keys.
inline constexpr std::size_t most_key_lanes = 16;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/sort/keys.inl>
#include <samebits/detail/simd/each_isa.inl>
