#pragma once

#include <cstdint>
#include <numbers>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/ops/generate/variates.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/unflushed.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/math/functions.hpp>
#include <samebits/random/engine.hpp>
#include <samebits/random/rng.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct truncation {
  T mean;
  T stddev;
  T low;
  T high;
};

/// Maps a word into the interval's image under erf(z / sqrt(2)), and takes the quantile.
template <real T>
struct truncated_inversion {
  using result_type = T;
  using input = words<bits_t<T>, 1>;
  static constexpr bool rejects = false;

  truncation<T> bounds;  // finite
  T centre;              // of the image
  T radius;
  T room_below;  // between -1 and the image
  T room_above;

  [[nodiscard]] bool has_subnormal() const noexcept {
    return any_subnormal(bounds.mean, bounds.stddev);
  }
};

/// Proposes start + v * step, for a uniform or an exponential v, and accepts it if v is at most
/// `limit` and another exponential exceeds (v * curve + slope) * v + base.
template <real T>
struct truncated_rejection {
  using result_type = T;
  using input = words<bits_t<T>, 2>;
  static constexpr bool rejects = true;

  truncation<T> bounds;  // finite
  bool flat;
  T start;
  T step;
  T limit;
  T curve;
  T slope;
  T base;

  [[nodiscard]] bool has_subnormal() const noexcept {
    return any_subnormal(start, step, curve, slope, base);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/generate/truncated_normal.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits {
namespace SAMEBITS_DETAIL {

template <real T, engine Engine>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T finish(const truncated_inversion<T>& method,
                                              words<bits_t<T>, 1> input, const rng<Engine>& stream,
                                              std::uint64_t i) {
  namespace lane = scalar::sampling;
  const auto point = lane::point_in(method, input[0], refined_fractions<T>(input[0], stream, i));
  return lane::placed(method.bounds, lane::normal_quantile<T>(point.first, point.second));
}

/// An infinity becomes the finite value next to it.
template <real T>
SAMEBITS_HOST_DEVICE T made_finite(T value) noexcept {
  return from_bits<T>(to_bits(value) - (is_finite(value) ? 0 : 1));
}

/// Robert's proposals ("Simulation of truncated normal variables", 1995), from the bound nearer to
/// the mean, which is `a` deviations past it. Either is accepted more than half of the time.
template <real T>
SAMEBITS_HOST_DEVICE truncated_rejection<T> rejection_for(truncation<T> bounds, bool from_high,
                                                          strict<double> a,
                                                          strict<double> length) noexcept {
  using exactly = strict<double>;
  const exactly stddev = convert<double>(bounds.stddev);
  const exactly width = length / stddev;
  const exactly sign = from_high ? -1.0 : 1.0;
  const T start = from_high ? bounds.high : bounds.low;
  if (width * (0.5 * width + a) <= 1.0) {
    return {bounds,
            true,
            start,
            convert<T>(sign * length),
            1,
            convert<T>(0.5 * width * width),
            convert<T>(a * width),
            convert<T>(a < 0.0 ? 0.5 * a * a : exactly{0.0})};
  }
  const exactly mean = a < 0x1p32 ? 2.0 / (a + samebits::sqrt(a * a + 4.0)) : 1.0 / a;
  const exactly step = stddev * mean;
  const T curve = convert<T>(0.5 * mean * mean);
  return {bounds,
          false,
          start,
          convert<T>(sign * step),
          convert<T>(length / step),
          curve,
          pinned::multiply(curve, T{-2}),
          curve};
}

template <real T>
using truncated_methods = either_method<truncated_inversion<T>, truncated_rejection<T>>;

template <real T>
SAMEBITS_HOST_DEVICE truncated_methods<T> truncated_methods_for(truncation<T> given) {
  using exactly = strict<double>;
  const truncation<T> bounds{given.mean, given.stddev, made_finite(given.low),
                             made_finite(given.high)};
  // Where a difference overflows, the difference of the halves does not.
  const auto deviations = [&](T bound) {
    const exactly to = convert<double>(bound);
    const exactly from = convert<double>(given.mean);
    const exactly stddev = convert<double>(given.stddev);
    return is_finite(convert<double>(to - from)) ? (to - from) / stddev
                                                 : (0.5 * to - 0.5 * from) / stddev * 2.0;
  };
  const exactly a = deviations(given.low);
  const exactly b = deviations(given.high);
  constexpr double root_half = std::numbers::sqrt2 / 2;
  const exactly first = samebits::erf(a * root_half);
  const exactly last = samebits::erf(b * root_half);
  const exactly radius = 0.5 * (last - first);
  if (radius >= 0x1p-4) {
    return {true,
            {bounds, convert<T>(0.5 * (last + first)), convert<T>(radius), convert<T>(1.0 + first),
             convert<T>(1.0 - last)},
            {}};
  }
  const bool from_high = rank(given.high) <= rank(given.mean) || -a > b;
  const exactly length = exactly{convert<double>(given.high)} - convert<double>(given.low);
  return {false, {}, rejection_for(bounds, from_high, from_high ? -b : a, length)};
}

}  // namespace SAMEBITS_DETAIL

/// Values of `normal{mean, stddev}` that lie in the closed range [low, high]. The bounds are values
/// and not counts of deviations. The cost is bounded however narrow or far out the range is.
///
/// Bits:  the quantile at word i if the range holds at least 1/16 of the normal's probability, and
///        otherwise rejection on words 2i and 2i + 1.
/// Edges: `mean` must be finite, `stddev` positive and finite, and `low` below `high`. Either bound
///        may be infinite; the values are always finite.
template <real T = float>
class truncated_normal
    : public detail::drawn_by<truncated_normal<T>, detail::truncated_methods<T>> {
 public:
  template <number Mean, number Stddev, number Low, number High>
  SAMEBITS_API SAMEBITS_HOST_DEVICE truncated_normal(Mean mean, Stddev stddev, Low low, High high) {
    detail::set_up([&] {
      const char* const call = "truncated_normal";
      given_ = {detail::finite_parameter<T>(call, "mean", mean),
                detail::positive_parameter<T>(call, "stddev", stddev), detail::convert<T>(low),
                detail::convert<T>(high)};
      if (detail::is_nan(given_.low)) detail::fail_anywhere(call, "low is NaN");
      if (detail::is_nan(given_.high)) detail::fail_anywhere(call, "high is NaN");
      if (detail::rank(given_.low) >= detail::rank(given_.high)) {
        detail::fail_anywhere(call, "the range is empty, since low is not below high",
                              ": low = ", given_.low, ", high = ", given_.high);
      }
      this->method_ = detail::truncated_methods_for(given_);
    });
  }

  /// These two are of the normal before it is truncated.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T mean() const noexcept {
    return given_.mean;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T stddev() const noexcept {
    return given_.stddev;
  }

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T low() const noexcept {
    return given_.low;
  }
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T high() const noexcept {
    return given_.high;
  }

 private:
  detail::truncation<T> given_{};
};

template <number Mean, number Stddev, number Low, number High>
truncated_normal(Mean, Stddev, Low, High)
    -> truncated_normal<detail::deduced_real<Mean, Stddev, Low, High>>;

}  // namespace samebits
