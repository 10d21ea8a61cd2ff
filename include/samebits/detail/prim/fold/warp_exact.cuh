// Exact sums across a warp, at about a dozen instructions for each value.
//
// Adding a large anchor to a value rounds it to a multiple of the anchor's unit, and the sum's bits
// then count those units. So a slice comes off each value as an integer, and leaves an exact rest.
// A pass takes two slices below the warp's greatest value; most data needs only one pass.
#pragma once

#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/fold/exact_term.hpp>
#include <samebits/detail/prim/fold/wide_sum.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// All lanes make each call. Exponents here are biased, as in the exponent field.
template <real T>
class warp_exact {
  using format = float_format<T>;
  using bits = bits_t<T>;

  /// A value's anchor is two binades above it, and their sum may round up into a third.
  static constexpr int most_sliced = 2 * format::max_exponent - 5;

 public:
  /// `sum` is the warp's own, and only lane 0 touches it.
  __device__ SAMEBITS_INLINE explicit warp_exact(wide_sum<T>& sum) noexcept : sum_(sum) {}

  /// Overwrites `x`. The loops count, since nvcc puts the array of a range-for in local memory.
  template <int Count>
  __device__ SAMEBITS_INLINE void add(T (&x)[Count]) noexcept {
    static_assert(Count * sizeof(T) <= 128, "a warp's slices must add up within 64 bits");
    int top = greatest_exponent(x);
    if (top == 0) {
#pragma unroll
      for (int i = 0; i < Count; ++i) flags_ |= to_bits(x[i]) == format::sign ? 0 : seen::ordinary;
    } else {
      flags_ |= seen::ordinary;
    }
    if (top > most_sliced) {
      take_extremes(x);
      top = most_sliced;
    }
    while (take_two_slices(x, top + 2)) top = greatest_exponent(x);
  }

  /// After the last `add`.
  __device__ SAMEBITS_INLINE void finish() noexcept {
    const unsigned flags = across_warp(flags_, [](unsigned a, unsigned b) { return a | b; });
    if (leads()) sum_.flags = flags;
  }

 private:
  __device__ SAMEBITS_INLINE static bool leads() noexcept { return threadIdx.x % warp_size == 0; }

  template <class Value, class Op>
  __device__ SAMEBITS_INLINE static Value across_warp(Value value, const Op& op) noexcept {
#pragma unroll
    for (int step = 1; step < warp_size; step *= 2) {
      value = op(value, __shfl_xor_sync(~0U, value, step));
    }
    return value;
  }

  template <int Count>
  __device__ SAMEBITS_INLINE static int greatest_exponent(const T (&x)[Count]) noexcept {
    constexpr int low_bits = bit_count<T> - 32;
    unsigned top = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      top = larger(top, static_cast<unsigned>(to_bits(x[i]) >> low_bits) * 2);
    top = across_warp(top, [](unsigned a, unsigned b) { return larger(a, b); });
    return static_cast<int>(top >> (format::fraction_bits - low_bits + 1));
  }

  /// Adds the lanes' counts of the unit of `exponent`.
  __device__ SAMEBITS_INLINE void deposit(std::int64_t units, int exponent) noexcept {
    units = across_warp(units, [](std::int64_t a, std::int64_t b) { return a + b; });
    if (!leads()) return;
    sum_.deposit(units, format::min_unit + exponent - 1);
    sum_.count_deposits(1);
  }

  /// Takes the nearest multiple of the unit of `exponent` from each value, and counts the units. No
  /// value may exceed half the least number of that exponent.
  template <int Count>
  __device__ SAMEBITS_INLINE static std::int64_t take_slice(T (&x)[Count], int exponent) noexcept {
    const bits anchor_bits =
        static_cast<bits>(exponent) << format::fraction_bits | format::hidden_bit / 2;
    const T anchor = from_bits<T>(anchor_bits);
    bits units = 0 - anchor_bits * bits{Count};
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const T rounded = pinned::add(x[i], anchor);
      units += to_bits(rounded);
      x[i] = pinned::subtract(x[i], pinned::subtract(rounded, anchor));
    }
    return static_cast<std::make_signed_t<bits>>(units);
  }

  /// Returns whether any lane has something left.
  template <int Count>
  __device__ SAMEBITS_INLINE bool take_two_slices(T (&x)[Count], int upper) noexcept {
    const int lower = larger(upper - format::fraction_bits, 1);
    const std::int64_t high = take_slice(x, upper);
    const std::int64_t low = take_slice(x, lower);
    if constexpr (sizeof(T) == 4) {
      deposit(high * (1 << (upper - lower)) + low, lower);
    } else {
      deposit(high, upper);
      deposit(low, lower);
    }
    bits left = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) left |= to_bits(x[i]);
    return __any_sync(~0U, (left & ~format::sign) != 0) != 0;
  }

  /// Takes infinities, NaN and the values too large for an anchor, and leaves zeros there.
  template <int Count>
  __device__ SAMEBITS_INLINE void take_extremes(T (&x)[Count]) noexcept {
    std::int64_t units = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const int above =
          static_cast<int>(magnitude_bits(x[i]) >> format::fraction_bits) - most_sliced;
      if (above <= 0) continue;
      const exact_term term = term_of(x[i]);
      flags_ |= term.flags;
      units += term.low * (1 << (above - 1));
      x[i] = 0;
    }
    deposit(units & 0xffffffff, most_sliced + 1);
    deposit(units >> 32, most_sliced + 33);
  }

  wide_sum<T>& sum_;
  unsigned flags_ = seen::term;
};

}  // namespace samebits::SAMEBITS_DETAIL
