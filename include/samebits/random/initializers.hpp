// Distributions for a layer's first weights. Glorot and Bengio (2010) give them the variance
// gain^2 * 2 / (fan_in + fan_out), and He, Zhang, Ren and Sun (2015) gain^2 * 2 / fan.
//
// Bits:  the scale is computed in double, and rounded to `T`.
// Edges: fans must be at least 1, and `gain` positive and finite.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/parameters.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/random/normal.hpp>
#include <samebits/random/truncated_normal.hpp>
#include <samebits/random/uniform.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer Fan>
SAMEBITS_HOST_DEVICE double checked_fan(const char* call, const char* name, Fan fan) {
  if (fan < 1) fail_anywhere(call, name, " must be at least 1, but is ", fan);
  return convert<double>(fan);
}

/// gain * sqrt(numerator / fans), where `fans()` checks and adds them.
template <real T, class Fans, number Gain>
SAMEBITS_HOST_DEVICE T initial_scale(const char* call, double numerator, const Fans& fans,
                                     Gain gain) {
  return set_up([&] {
    const double root = pinned::square_root(pinned::divide(numerator, fans()));
    return positive_parameter<T>(
        call, "the scale that gain gives",
        pinned::multiply(positive_parameter<double>(call, "gain", gain), root));
  });
}

template <real T, integer In, integer Out, number Gain>
SAMEBITS_HOST_DEVICE T glorot_scale(const char* call, double numerator, In fan_in, Out fan_out,
                                    Gain gain) {
  const auto fans = [&] {
    const double in = checked_fan(call, "fan_in", fan_in);
    return pinned::add(in, checked_fan(call, "fan_out", fan_out));
  };
  return initial_scale<T>(call, numerator, fans, gain);
}

template <real T, integer Fan, number Gain>
SAMEBITS_HOST_DEVICE T he_scale(const char* call, double numerator, Fan fan, Gain gain) {
  return initial_scale<T>(call, numerator, [&] { return checked_fan(call, "fan", fan); }, gain);
}

/// 2 divided by the variance of a standard normal that is cut off at 2.
inline constexpr double truncated_numerator = 2.5848432684464493;

template <real T>
SAMEBITS_HOST_DEVICE uniform<T> centred_uniform(T limit) {
  return {from_bits<T>(to_bits(limit) | float_format<T>::sign), limit};
}

template <real T>
SAMEBITS_HOST_DEVICE truncated_normal<T> cut_at_two(T stddev) {
  return set_up([&] {
    return truncated_normal<T>{0, stddev, pinned::multiply(stddev, T{-2}),
                               pinned::multiply(stddev, T{2})};
  });
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

template <real T = float, integer In, integer Out, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE uniform<T> glorot_uniform(In fan_in, Out fan_out,
                                                             Gain gain = 1) {
  return detail::centred_uniform(
      detail::glorot_scale<T>("glorot_uniform", 6, fan_in, fan_out, gain));
}

template <real T = float, integer In, integer Out, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE normal<T> glorot_normal(In fan_in, Out fan_out, Gain gain = 1) {
  return {0, detail::glorot_scale<T>("glorot_normal", 2, fan_in, fan_out, gain)};
}

/// A normal that is cut off at two deviations, and widened to keep the variance.
template <real T = float, integer In, integer Out, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE truncated_normal<T> glorot_truncated_normal(In fan_in,
                                                                               Out fan_out,
                                                                               Gain gain = 1) {
  return detail::cut_at_two(detail::glorot_scale<T>(
      "glorot_truncated_normal", detail::truncated_numerator, fan_in, fan_out, gain));
}

/// `fan` is the fan-in, or the fan-out to keep the gradients' variance. A gain of 1 suits ReLU.
template <real T = float, integer Fan, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE uniform<T> he_uniform(Fan fan, Gain gain = 1) {
  return detail::centred_uniform(detail::he_scale<T>("he_uniform", 6, fan, gain));
}

template <real T = float, integer Fan, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE normal<T> he_normal(Fan fan, Gain gain = 1) {
  return {0, detail::he_scale<T>("he_normal", 2, fan, gain)};
}

template <real T = float, integer Fan, number Gain = int>
[[nodiscard]] SAMEBITS_HOST_DEVICE truncated_normal<T> he_truncated_normal(Fan fan, Gain gain = 1) {
  return detail::cut_at_two(
      detail::he_scale<T>("he_truncated_normal", detail::truncated_numerator, fan, gain));
}

}  // namespace samebits::inline SAMEBITS_ABI
