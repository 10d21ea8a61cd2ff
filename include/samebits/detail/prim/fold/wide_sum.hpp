#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/fold/exact_term.hpp>

// Wholly unrolled, a loop over a double's limbs takes more registers than a GPU's thread has.
#if defined(__CUDA_ARCH__)
#define SAMEBITS_OVER_LIMBS _Pragma("unroll 4")
#else
#define SAMEBITS_OVER_LIMBS
#endif

namespace samebits::SAMEBITS_DETAIL {

template <class T>
struct stored_format : own_t<T>::format {};
template <real T>
struct stored_format<T> : float_format<T> {};

/// A fixed-point number wide enough for 2^64 products of any two finite `T`, on the host or the
/// device. All bits zero, as from `wide_sum{}`, is the empty sum.
///
/// Limb k is a signed count of 2^(lowest + 32 k). A deposit changes it by less than 2^32, so
/// carries can wait, and a GPU can add to the limbs atomically in any order.
template <real T>
struct wide_sum {
  using format = float_format<T>;
  using limb = unsigned long long;  // what atomicAdd takes

  static constexpr int lowest = 2 * format::min_unit;
  static constexpr int limb_count = (2 * format::max_exponent - lowest + 64) / 32 + 2;
  static constexpr limb digit_mask = 0xffffffff;

  limb limbs[std::size_t{limb_count}];
  unsigned flags;
  unsigned deposits;  // since the last carry

  /// What value * 2^exponent adds to three limbs in a row.
  struct digits {
    int first;
    limb amounts[3];
  };

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static digits digits_of(std::int64_t value,
                                                               int exponent) noexcept {
    const auto position = static_cast<unsigned>(exponent - lowest);
    const unsigned shift = position % 32;
    const std::int64_t upper = value >> (32 - shift);
    return {static_cast<int>(position / 32),
            {(static_cast<limb>(value) << shift) & digit_mask,
             static_cast<limb>(upper) & digit_mask, static_cast<limb>(upper >> 32)}};
  }

  /// What a limb holds above its digit, with its sign.
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static limb excess(limb value) noexcept {
    return static_cast<limb>(static_cast<std::int64_t>(value) >> 32);
  }

  /// Adds value * 2^exponent. The caller reports its deposits with `count_deposits`.
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void deposit(std::int64_t value, int exponent) noexcept {
    const digits d = digits_of(value, exponent);
    // Hidden from the vectoriser: a wide load cannot forward from the last deposit's stores.
    limbs[d.first] = opaque_bits(limbs[d.first] + d.amounts[0]);
    limbs[d.first + 1] = opaque_bits(limbs[d.first + 1] + d.amounts[1]);
    limbs[d.first + 2] = opaque_bits(limbs[d.first + 2] + d.amounts[2]);
  }

  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void count_deposits(unsigned count) noexcept {
    deposits += count;
    if (deposits >= 1U << 28) [[unlikely]] {
      carry();
    }
  }

  /// Adds a value, or the product of two.
  template <class... Factor>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void add(T x, Factor... y) noexcept {
    const exact_term term = term_of(x, y...);
    flags |= term.flags;
    deposit(term.low, term.exponent);
    if constexpr (sizeof(T) == 8 && sizeof...(y) != 0) {
      deposit(term.high, term.exponent + exact_term::part_bits);
    }
    count_deposits(2);
  }

  SAMEBITS_HOST_DEVICE void merge(const wide_sum& other) noexcept {
    SAMEBITS_OVER_LIMBS
    for (int k = 0; k < limb_count; ++k) limbs[k] += other.limbs[k];
    flags |= other.flags;
    carry();
  }

  /// Makes every limb a digit from 0 to 2^32 - 1, except the last, which keeps the sign.
  SAMEBITS_HOST_DEVICE void carry() noexcept {
    limb carried = 0;
    SAMEBITS_OVER_LIMBS
    for (int k = 0; k + 1 < limb_count; ++k) {
      const limb total = limbs[k] + carried;
      limbs[k] = total & digit_mask;
      carried = excess(total);
    }
    limbs[limb_count - 1] += carried;
    deposits = 0;
  }

  /// Rounds once, to the nearest even `Out`, which may have 16 bits. It works in place, and leaves
  /// only the magnitude behind.
  template <stored_real Out = T>
    requires(sizeof(Out) <= sizeof(T))
  [[nodiscard]] SAMEBITS_HOST_DEVICE Out round_and_discard() noexcept {
    constexpr unsigned infinities = seen::plus_infinity | seen::minus_infinity;
    if ((flags & seen::nan) != 0 || (flags & infinities) == infinities) {
      return with_sign<Out>(false, stored_format<Out>::nan);
    }
    if ((flags & infinities) != 0)
      return with_sign<Out>((flags & seen::minus_infinity) != 0, stored_format<Out>::infinity);
    carry();
    const bool negative = static_cast<std::int64_t>(limbs[limb_count - 1]) < 0;
    if (negative) {
      SAMEBITS_OVER_LIMBS
      for (limb& value : limbs) value = 0 - value;
      carry();
    }
    return with_sign<Out>(negative || flags == seen::term, rounded_magnitude<Out>());
  }

 private:
  template <class Out>
  SAMEBITS_HOST_DEVICE static Out with_sign(bool negative, bits_t<Out> magnitude) noexcept {
    if (negative) magnitude |= stored_format<Out>::sign;
    return __builtin_bit_cast(Out, opaque_bits(magnitude));
  }

  template <class Out>
  [[nodiscard]] SAMEBITS_HOST_DEVICE bits_t<Out> rounded_magnitude() const noexcept {
    int top = limb_count - 1;
    while (top >= 0 && limbs[top] == 0) --top;
    if (top < 0) return 0;
    const int leading = lowest + 32 * top + floor_log2(limbs[top]);
    if (leading >= stored_format<Out>::max_exponent) return stored_format<Out>::infinity;

    const int unit =
        larger(leading - stored_format<Out>::fraction_bits, stored_format<Out>::min_unit);
    const int half = unit - 1 - lowest;  // the position of the bit that decides the rounding
    const int first = half / 32;
    const int shift = half % 32;
    const limb kept = limbs[first] >> shift | (limbs[first + 1] | limbs[first + 2] << 32)
                                                  << (32 - shift);
    limb below = limbs[first] & ((limb{1} << shift) - 1);
    for (int k = 0; k < first; ++k) below |= limbs[k];
    const bool up = (kept & 1) != 0 && (below != 0 || (kept & 2) != 0);
    // The hidden bit, and a carry out of the significand, add themselves to the exponent field.
    const auto steps = static_cast<limb>(unit - stored_format<Out>::min_unit);
    return static_cast<bits_t<Out>>((steps << stored_format<Out>::fraction_bits) + (kept >> 1) +
                                    (up ? 1 : 0));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#undef SAMEBITS_OVER_LIMBS
