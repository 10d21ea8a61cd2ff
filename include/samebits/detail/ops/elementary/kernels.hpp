// The elementary functions' kernels, for each instruction set.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/elementary/arctangent_coefficients.hpp>
#include <samebits/detail/ops/elementary/coefficients.hpp>
#include <samebits/detail/ops/elementary/tags.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/single.hpp>

namespace samebits::SAMEBITS_DETAIL {

using binary64 = float_format<double>;

/// Rounding to odd truncates, and sets the last bit if that changed the value.
enum class rounding : std::uint8_t { nearest, odd };

/// The bits of 1 / sqrt(2), where a logarithm's argument is split.
inline constexpr std::uint64_t root_half_bits = 0x3fe6a09e667f3bcd;

/// An estimate is within this fraction of the true value.
inline constexpr double estimate_error = 0x1p-36;

/// That fraction in units of a double's last place, at most.
inline constexpr auto estimate_ulps = static_cast<std::uint32_t>(estimate_error * 0x1p53);

/// A double below this in size gives no NaN, and the rest are rare. A test of the argument then
/// takes the place of one that waits for the result. The sigmoid's keeps e^-|x| above 2^-200.
template <class F>
inline constexpr double usual_limit = std::same_as<F, sigmoid_function> ? 138 : 0;

template <class F>
inline constexpr bool has_usual_limit = usual_limit<F> > 0;

namespace scalar::math {

struct angle;

template <std::same_as<double> Double>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE angle reduce_huge(Double a) noexcept;

}  // namespace scalar::math

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/elementary/kernels.inl>
#include <samebits/detail/simd/each_isa.inl>
#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/elementary/kernels.inl>
#include <samebits/detail/simd/single.inl>

namespace samebits::SAMEBITS_DETAIL::scalar::math {

/// Payne and Hanek's reduction: the fraction of a / (2 pi) in 128 bits, of which no double cancels
/// more than 64. Infinity and NaN give NaN.
template <std::same_as<double> Double>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE angle reduce_huge(Double a) noexcept {
  const std::uint64_t bits = bits_of(a);
  if (bits >= binary64::infinity) return {0, {subtract(a, a), 0}};
  const std::uint64_t digits = (bits & (binary64::hidden_bit - 1)) | binary64::hidden_bit;
  const std::uint64_t skipped = (bits >> 52) - 1075 + 64;
  const std::uint64_t* const words = inverse_turn() + skipped / 64;
  wide_product<std::uint64_t> parts[3];
  for (int i = 0; i < 3; ++i) {
    const std::uint64_t word = words[i] << skipped % 64 | words[i + 1] >> 1 >> (63 - skipped % 64);
    parts[i] = multiply_wide(digits, word);
  }
  const std::uint64_t low = parts[1].low + parts[2].high;
  const std::uint64_t high = parts[0].low + parts[1].high + (low < parts[1].low ? 1 : 0);
  // The 123 bits below the steps, as a signed number of half turns, in three exact pieces.
  const auto first = static_cast<double>(static_cast<std::int64_t>(high << 5) >> 23);
  const double second = to_real((high & 0x3ffff) << 23 | low >> 41);
  const double third = to_real(low & 0x1ffffffffff);
  const pair front = exact_sum(multiply(first, 0x1p-45), multiply(second, 0x1p-86));
  const pair t = ordered_sum(front.high, fused(third, 0x1p-127, front.low));
  return {((high >> 58) + 1) >> 1, times_pi(t.high, t.low)};
}

/// The result from the double algorithm, on any processor. For a float, rounding to odd first
/// leaves the second rounding with what it needs to break a near tie.
template <class F, real T>
SAMEBITS_ENTRY SAMEBITS_HOST_DEVICE T settle(T x) noexcept {
  if constexpr (std::same_as<T, double>) {
    return evaluate<rounding::nearest>(F{}, x);
  } else {
    return pinned::round_to<float>(evaluate<rounding::odd>(F{}, pinned::round_to<double>(x)));
  }
}

/// `settle` in the default mode, with the canonical NaN.
template <class F, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T apply_slowly(T x) noexcept {
#if defined(__CUDA_ARCH__)
  return canonical(settle<F>(x));
#else
  return without_flushing<settle<F, T>>(x);
#endif
}

/// Rounds the estimate `y` to float. Where it is too near a tie to say, `settle` does.
template <class F>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE float round_estimate(double y, float x) noexcept {
  const auto inner = pinned::round_to<float>(multiply(y, 1 - estimate_error));
  const auto outer = pinned::round_to<float>(multiply(y, 1 + estimate_error));
  if (to_bits(inner) != to_bits(outer)) [[unlikely]] {
    return settle<F>(x);
  }
  return canonical(inner);
}

/// Whether an estimate is normal as a float, and the 29 bits that rounding drops are far from a
/// tie.
SAMEBITS_INLINE bool rounds_safely(double y) noexcept {
  const std::uint64_t bits = to_bits(y);
  const auto dropped = static_cast<std::uint32_t>(bits) << 3;
  const auto exponent = static_cast<std::uint32_t>(bits >> 31);
  return dropped - (0x80000000 - 8 * estimate_ulps) > 16 * estimate_ulps &&
         exponent - (897U << 21) < 254U << 21;
}

/// `round_estimate` on a thread that may flush subnormals.
template <class F>
SAMEBITS_ENTRY float round_unflushed(double y, float x) noexcept {
  if (any_subnormal(x) || is_between_powers<-151, -125>(y)) {
    return apply_slowly<F>(x);
  }
  return round_estimate<F>(y, x);
}

/// `F`, whose `evaluate` and `estimate` are also in `single`. Flushing
/// changes no float and no square root. For other doubles, the caller sends arguments at which a
/// subnormal can count to `apply_slowly`.
template <class F, real T>
SAMEBITS_HOST_DEVICE inline T apply(T x) noexcept {
  if constexpr (std::same_as<F, sqrt_function>) {
    return unflushed<pinned::square_root<T>>(x);
  } else if (!can_run_single()) [[unlikely]] {
    return apply_slowly<F>(x);
  } else if constexpr (std::same_as<T, double>) {
    if (has_usual_limit<F> && !is_usual<F>(x)) [[unlikely]] {
      return apply_slowly<F>(x);
    }
    const double y = single::math::evaluate<rounding::nearest>(F{}, x);
    return has_usual_limit<F> ? y : canonical(y);
  } else if constexpr (std::same_as<F, rsqrt_function>) {
    using format = float_format<T>;
    if (to_bits(x) - format::hidden_bit >= format::infinity - format::hidden_bit) [[unlikely]] {
      return apply_slowly<F>(x);
    }
    return single::math::refined_rsqrt(x, single::math::rough_rsqrt(x));
  } else {
    const double y = single::math::estimate(F{}, pinned::round_to<double>(x));
#if defined(__CUDA_ARCH__)
    return round_estimate<F>(y, x);
#else
    // If the argument is flushed to 0, the estimate is still right, or else it is not normal.
    if (rounds_safely(y)) [[likely]] {
      return pinned::round_to<float>(y);
    }
    return round_unflushed<F>(y, x);
#endif
  }
}

template <class F, real T>
SAMEBITS_ENTRY void apply_all(const T* x, std::size_t count, T* out) noexcept {
  for (std::size_t i = 0; i < count; ++i) out[i] = apply<F>(x[i]);
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::math

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/elementary/apply.inl>
#include <samebits/detail/simd/each_vector_isa.inl>
