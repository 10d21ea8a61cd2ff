// The least or greatest element, found as the least of unsigned keys. No order can change that.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Gives the wanted element the least key. NaN comes first, and -0 lies below +0.
template <number T>
struct ranking {
  using key = bits_t<T>;
  static constexpr auto top_bit = static_cast<key>(key{1} << (bit_count<T> - 1));

  /// The bits to invert, after which the wanted element is the least real or unsigned number.
  key flip;

  static ranking of(bool greatest) noexcept {
    if constexpr (real<T>) {
      return {greatest ? top_bit : key{0}};
    } else {
      return {static_cast<key>((std::is_signed_v<T> ? top_bit : key{0}) ^
                               (greatest ? highest<key> : key{0}))};
    }
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE key key_of(T value) const noexcept {
    if constexpr (real<T>) {
      const key bits = to_bits(value) ^ flip;
      return is_nan(value) ? 0 : bits >= top_bit ? ~bits : bits | top_bit;
    } else {
      return static_cast<key>(static_cast<key>(value) ^ flip);
    }
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T value_of(key rank) const noexcept {
    if constexpr (real<T>) {
      return canonical(from_bits<T>((rank >= top_bit ? rank ^ top_bit : ~rank) ^ flip));
    } else {
      return static_cast<T>(rank ^ flip);
    }
  }
};

/// The key is as wide as the index, so that a GPU copies no padding.
template <number T>
struct ranked_element {
  std::uint64_t key = highest<bits_t<T>>;
  std::size_t index = highest<std::size_t>;
};

/// The lesser key, and among equal keys the lower index.
struct better_element {
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE ranked_element<T> operator()(
      ranked_element<T> a, ranked_element<T> b) const noexcept {
    return b.key < a.key || (b.key == a.key && b.index < a.index) ? b : a;
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/extremes/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The least key of x[0..count). It needs the default floating-point mode.
template <number T>
bits_t<T> least_key(const T* x, std::size_t count, ranking<T> order) {
  SAMEBITS_DISPATCH(least_key_of(x, count, order.flip));
}

/// The position of the first element that has `key`, as one does.
template <number T>
std::size_t find_key(const T* x, std::size_t count, ranking<T> order, bits_t<T> key) {
  SAMEBITS_DISPATCH(first_with_key(x, count, order.flip, key));
}

}  // namespace samebits::SAMEBITS_DETAIL
