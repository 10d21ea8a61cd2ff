// A quick way to the exact sum of few terms, where a wide_sum would cost more than the terms do.
//
// The sum is held in doubles: one for floats, and two for doubles. Knuth's two-sum gives the
// rounding error of each addition, and the magnitudes of those that no part holds add up to
// `doubt`. Mostly that is 0, or too small to change the rounded result. Otherwise the caller must
// add the terms again in a wide_sum, so the bits never depend on this method.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
inline constexpr std::size_t estimate_parts = sizeof(T) / 4;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/prim/fold/estimate.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

using scalar::empty_estimate;
using scalar::estimate;
using scalar::joined;

/// Adds the unrounded product of `a` and `b`.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void absorb_product(estimate<T>& sum, T a, T b) noexcept {
  if constexpr (estimate_parts<T> == 1) {
    scalar::absorb(sum, pinned::multiply(pinned::round_to<double>(a), pinned::round_to<double>(b)));
  } else {
    using format = float_format<double>;
    const double product = pinned::multiply(a, b);
    scalar::absorb(sum, product);
    scalar::absorb<1>(
        sum, pinned::fused_multiply_add(a, b, from_bits<double>(to_bits(product) ^ format::sign)));
    // The error of a tiny product is no double.
    constexpr double least = power_of_two<double>(format::min_unit + 2 * format::precision);
    if (magnitude_bits(product) < to_bits(least) && rank(a) != 0 && rank(b) != 0) {
      sum.doubt = from_bits<double>(format::infinity);
    }
  }
}

/// Sets `result` to the real sum, rounded once, and returns true, if the estimate decides that.
template <real T, class Out>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool settle(const estimate<T>& sum,
                                                               Out& result) noexcept {
  const bool is_certain = to_bits(sum.doubt) == 0;
  double base = sum.parts[0];
  double last = base;  // the doubt is added to this one, and the result then to the rest
  if constexpr (estimate_parts<T> == 1) {
    // Floats cannot overflow a double, so its infinity or NaN is the sum's.
    if (is_certain || !is_finite(base)) {
      result = convert<Out>(base);
      return true;
    }
  } else {
    last = sum.parts[1];
    if (magnitude_bits(last) != 0) last = scalar::add_and_get_error(base, last);
    if (is_certain) {
      result = base;
      return is_finite(base);
    }
  }
  // Twice the doubt allows for its own rounding, and the second term for that of the bounds.
  const double reach = pinned::add(
      pinned::add(sum.doubt, sum.doubt),
      pinned::multiply(from_bits<double>(magnitude_bits(last)), power_of_two<double>(-51)));
  double low = pinned::subtract(last, reach);
  double high = pinned::add(last, reach);
  if constexpr (estimate_parts<T> == 2) {
    low = pinned::add(base, low);
    high = pinned::add(base, high);
  }
  result = convert<Out>(low);
  using bits = bits_t<Out>;
  return is_finite(low) &&
         __builtin_bit_cast(bits, result) == __builtin_bit_cast(bits, convert<Out>(high));
}

/// Longer arrays are quicker in a wide_sum.
template <real T>
inline constexpr std::size_t most_to_estimate = 128 * sizeof(T);

template <real T>
estimate<T> estimate_of(const T* x, std::size_t count) {
  SAMEBITS_UNLESS_PREBUILT(estimate_of, (T), x, count) {
    SAMEBITS_DISPATCH(estimate_array(x, count));
  }
}
SAMEBITS_PREBUILD(estimate_of, every<reals>);

/// `settle` for the sum of `init` and an array. As a call, it keeps its place among changes of the
/// mode.
template <real T>
[[nodiscard, gnu::noinline]] bool settle_sum(T init, std::size_t count, const T* x, T* result) {
  estimate<T> sum = estimate_of(x, count);
  if (to_bits(init) != float_format<T>::sign) scalar::absorb(sum, pinned::round_to<double>(init));
  return settle(sum, *result);
}

/// The estimates of `width` lines, at most `Width`.
template <real T, std::size_t Width>
class line_estimates {
  static_assert(Width % line_group == 0);

 public:
  explicit line_estimates(std::size_t width) noexcept : width_(width) {}

  /// The lines are these rows, which empty ones make up to a multiple of `line_group`.
  void assign(const ragged_rows<T>& rows) {
    SAMEBITS_DISPATCH(estimate_rows(rows, width_, planes_, Width));
  }

  /// The lines are neighbouring columns, and take `rows` > 0 more rows.
  void add(const T* x, std::size_t stride, std::size_t rows) {
    const bool is_first = is_empty_;
    is_empty_ = false;
    SAMEBITS_DISPATCH(estimate_columns(x, stride, rows, width_, is_first, planes_, Width));
  }

  [[nodiscard]] estimate<T> operator[](std::size_t column) const noexcept {
    estimate<T> sum{};
    for (std::size_t p = 0; p < estimate_parts<T>; ++p) sum.parts[p] = planes_[p * Width + column];
    sum.doubt = planes_[estimate_parts<T> * Width + column];
    return sum;
  }

 private:
  alignas(cache_line) double planes_[(estimate_parts<T> + 1) * Width];
  std::size_t width_;
  bool is_empty_ = true;
};

}  // namespace samebits::SAMEBITS_DETAIL
