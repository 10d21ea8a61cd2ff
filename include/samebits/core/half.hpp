// The 16-bit floating-point types. They only store: arithmetic on them is done in float.
// `convert` (convert.hpp) goes between them and every other number type.
//
// `half` has 11 significant bits, and reaches from 2^-24 to 65,504. `bfloat16` has 8, and reaches
// from 2^-133 to 2^128 - 2^120. For CUDA's types, include <cuda_fp16.h> or <cuda_bf16.h> yourself.
// Sums widen the elements as they read them, and make no copy.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

// CUDA's types are only named here, so host code needs no CUDA header.
struct __half;
struct __nv_bfloat16;

namespace samebits {
namespace SAMEBITS_DETAIL {

/// The constants of `float_format` for 16 bits, and conversions on integers alone, which neither
/// a compiler flag nor the floating-point mode can change.
template <int Precision>
struct format16 {
  using bits = std::uint16_t;
  static constexpr int precision = Precision;
  static constexpr int fraction_bits = precision - 1;
  static constexpr int max_exponent = 1 << (15 - precision);
  static constexpr int min_unit = 3 - max_exponent - precision;
  static constexpr bits sign = 0x8000;
  static constexpr bits hidden_bit = 1U << fraction_bits;
  static constexpr bits infinity = sign - hidden_bit;
  static constexpr bits nan = infinity | (hidden_bit >> 1);

  /// The bits of the equal float. A NaN keeps its sign and payload.
  SAMEBITS_HOST_DEVICE static constexpr std::uint32_t widen(std::uint32_t value) noexcept {
    using wide = float_format<float>;
    if constexpr (max_exponent == wide::max_exponent) {
      return value << 16;
    } else {
      const std::uint32_t wide_sign = (value & sign) << 16;
      const std::uint32_t magnitude = value & (sign - 1U);
      const std::uint32_t shifted = magnitude << (wide::precision - precision);
      if (magnitude >= infinity) return wide_sign | wide::infinity | shifted;
      if (magnitude == 0) return wide_sign;
      const int missing = magnitude < hidden_bit ? fraction_bits - floor_log2(magnitude) : 0;
      const auto rebias = static_cast<std::uint32_t>(wide::max_exponent - max_exponent - missing);
      return wide_sign | ((shifted << missing) + (rebias << wide::fraction_bits));
    }
  }

  /// Rounds the bits of a `T` to nearest even.
  template <real T>
  SAMEBITS_HOST_DEVICE static constexpr bits narrow(bits_t<T> value) noexcept {
    using wide = float_format<T>;
    using word = bits_t<T>;
    const word magnitude = value & ~wide::sign;
    if (magnitude > wide::infinity) return nan;
    const word binades = larger<word>(magnitude >> wide::fraction_bits, 1) - 1;
    const word digits = magnitude - (binades << wide::fraction_bits);
    const int kept = static_cast<int>(binades) - wide::max_exponent + max_exponent;
    const int shift = wide::precision - precision + smaller(larger(-kept, 0), precision + 1);
    const word rounded = (digits + (word{1} << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
    const word result = (static_cast<word>(larger(kept, 0)) << fraction_bits) + rounded;
    return static_cast<bits>((value >> (bit_count<T> - 16) & sign) |
                             smaller(result, word{infinity}));
  }
};

/// A double that rounds to 16 bits as `value` does. Bits that do not fit set the last one that
/// does.
template <integer T>
SAMEBITS_HOST_DEVICE constexpr double sticky_double(T value) noexcept {
  constexpr std::uint64_t spare = 0x7ff;
  std::uint64_t magnitude = is_negative(value) ? 0 - to_uint64(value) : to_uint64(value);
  if (magnitude == 0) return 0;
  if (magnitude >> 53 != 0) magnitude = (magnitude | ((magnitude & spare) + spare)) & ~spare;
  return is_negative(value) ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

}  // namespace SAMEBITS_DETAIL

/// A 16-bit floating-point number with `Precision` significant bits: `half` or `bfloat16`.
///
/// Bits:        making one rounds once, to nearest even; reading one is exact.
/// Same across: compilers, flags, floating-point modes, CPU and GPU.
/// Edges:       subnormals are kept, too large a value gives infinity, and converting any NaN
///              gives the canonical one. Copies and `from_bits` keep payloads.
///
/// It may alias other types, so that one kernel serves every type of the same format.
template <int Precision>
class __attribute__((may_alias)) float16 {
  static_assert(Precision == 11 || Precision == 8,
                "samebits: use samebits::half or samebits::bfloat16");

 public:
  using format = detail::format16<Precision>;

  SAMEBITS_API float16() = default;

  template <number T>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit float16(T value) noexcept
      : bits_(round(value)) {}

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr float16 from_bits(
      std::uint16_t bits) noexcept {
    float16 value{};
    value.bits_ = bits;
    return value;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr std::uint16_t bits() const noexcept {
    return bits_;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit operator float() const noexcept {
    const std::uint32_t wide =
        isnan(*this) ? std::uint32_t{detail::float_format<float>::nan} : format::widen(bits_);
    return __builtin_is_constant_evaluated() ? __builtin_bit_cast(float, wide)
                                             : detail::from_bits<float>(wide);
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool isnan(float16 a) noexcept {
    return a.magnitude() > format::infinity;
  }

  /// As IEEE 754 compares: the zeros are equal, and NaN equals nothing.
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(float16 a,
                                                                     float16 b) noexcept {
    return a.bits_ == b.bits_ ? !isnan(a) : (a.magnitude() | b.magnitude()) == 0;
  }

 private:
  template <number T>
  SAMEBITS_API SAMEBITS_HOST_DEVICE static constexpr std::uint16_t round(T value) noexcept {
    if constexpr (real<T>) {
      return format::template narrow<T>(__builtin_is_constant_evaluated()
                                            ? __builtin_bit_cast(detail::bits_t<T>, value)
                                            : detail::to_bits(value));
    } else {
      return value == 0 ? std::uint16_t{0} : round(detail::sticky_double(value));
    }
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr unsigned magnitude() const noexcept {
    return bits_ & (format::sign - 1U);
  }

  std::uint16_t bits_;
};

/// IEEE 754 binary16.
using half = float16<11>;

/// The upper 16 bits of a float.
using bfloat16 = float16<8>;

/// Names, as `type`, the one of `half` and `bfloat16` whose bits a `T` holds. Specialise it for
/// another library's 16-bit type, which must be trivially copyable.
template <class T>
struct float16_format {};

template <int Precision>
struct float16_format<float16<Precision>> {
  using type = float16<Precision>;
};
template <>
struct float16_format<::__half> {
  using type = half;
};
template <>
struct float16_format<::__nv_bfloat16> {
  using type = bfloat16;
};

/// `half`, `bfloat16`, CUDA's `__half` or `__nv_bfloat16`, or another type with their bits.
template <class T>
concept real16 = requires { typename float16_format<T>::type; };

/// A type in which floating-point arrays can be stored.
template <class T>
concept stored_real = real<T> || real16<T>;

/// The type in which values stored as `T` are combined: `float` for 16 bits, and otherwise `T`.
template <class T>
using arithmetic_t = std::conditional_t<real16<T>, float, T>;

namespace SAMEBITS_DETAIL {

template <class T>
struct own_type {
  using type = T;
};
template <real16 T>
struct own_type<T> : float16_format<T> {};
template <class T>
struct own_type<const T> {
  using type = const typename own_type<T>::type;
};

/// `half` or `bfloat16` for any type with their bits; another type is itself. It keeps `const`.
template <class T>
using own_t = typename own_type<T>::type;

/// The library's own type for a 16-bit `T`, and otherwise void.
template <class T>
using narrow_or_void = std::conditional_t<real16<T>, own_t<T>, void>;

/// The same elements as the library's own type, for which kernels are built.
template <class T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE own_t<T>* as_own(T* elements) noexcept {
  return reinterpret_cast<own_t<T>*>(elements);
}

/// The value as `arithmetic_t`, for kernels: a NaN stays some NaN, not always the canonical one.
template <class T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE arithmetic_t<T> widened(T value) noexcept {
  if constexpr (real16<T>) {
    auto bits = __builtin_bit_cast(std::uint16_t, value);  // nvcc 13.0 crashes if it is const
#if defined(__CUDA_ARCH__)
    if constexpr (std::same_as<own_t<T>, half>) {
      float wide;
      asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
      return wide;
    }
#endif
    return from_bits<float>(own_t<T>::format::widen(bits));
  } else {
    return value;
  }
}

/// A computed value as it is stored: rounded to `T`, and with the canonical NaN.
template <class T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T narrowed(arithmetic_t<T> value) noexcept {
  if constexpr (real16<T>) {
    return __builtin_bit_cast(T, own_t<T>{value}.bits());
  } else {
    return canonical(value);
  }
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
