// Elements whose type is known at run time. A kernel that reads and writes through this is built
// once for float and the 16-bit floats, and once for double.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/element_kind.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `Void` is const for an input. Each `at` counts elements.
template <class Void>
struct stored_array {
  Void* data;
  element_kind kind;  ///< `none` for an option that was not given

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool is_given() const noexcept {
    return kind != element_kind::none;
  }

  template <class Element>
  [[nodiscard]] SAMEBITS_HOST_DEVICE Element element(std::size_t at) const noexcept {
    return static_cast<const Element*>(data)[at];
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::int64_t integer_at(std::size_t at) const noexcept {
    if (kind == element_kind::int32) return element<std::int32_t>(at);
    using any_long [[gnu::may_alias]] = std::int64_t;  // or `long long`
    return static_cast<const any_long*>(data)[at];
  }

  /// The elements are not wider than `T`.
  template <real T>
  [[nodiscard]] SAMEBITS_HOST_DEVICE T real_at(std::size_t at) const noexcept {
    if constexpr (std::same_as<T, double>) {
      return kind == element_kind::float64 ? element<double>(at)
                                           : convert<double>(real_at<float>(at));
    } else {
      if (kind == element_kind::float32) return element<float>(at);
      return kind == element_kind::half ? widened(element<half>(at))
                                        : widened(element<bfloat16>(at));
    }
  }

  /// Rounds to the element type, with the canonical NaN.
  template <real T>
  SAMEBITS_HOST_DEVICE void set(std::size_t at, T value) const noexcept {
    if constexpr (std::same_as<T, float>) {
      if (kind == element_kind::half) {
        static_cast<half*>(data)[at] = narrowed<half>(value);
        return;
      }
      if (kind == element_kind::bfloat16) {
        static_cast<bfloat16*>(data)[at] = narrowed<bfloat16>(value);
        return;
      }
    }
    static_cast<T*>(data)[at] = canonical(value);
  }
};

using stored_input = stored_array<const void>;
using stored_output = stored_array<void>;

/// Of a floating-point element.
template <class Void>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Void* address_of(const stored_array<Void>& x,
                                                      std::size_t at) noexcept {
  using byte = std::conditional_t<std::is_const_v<Void>, const unsigned char, unsigned char>;
  return static_cast<byte*>(x.data) + at * real_bytes(x.kind);
}

}  // namespace samebits::SAMEBITS_DETAIL
