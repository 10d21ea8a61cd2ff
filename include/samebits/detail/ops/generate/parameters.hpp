// Checks of a distribution's parameters, on the host or the device.
#pragma once

#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The result type of a distribution that does not name one: `double` if any parameter is.
template <number... Parameters>
using deduced_real = std::common_type_t<float, Parameters...>;

/// Runs a constructor's arithmetic, whatever the caller's floating-point mode.
template <class Body>
SAMEBITS_HOST_DEVICE auto set_up(const Body& body) -> decltype(body()) {
#if defined(__CUDA_ARCH__)
  return body();
#else
  return in_default_mode(body);
#endif
}

// Each of these converts a parameter to `T`, and fails by name if it then breaks the rule.

template <real T, number From>
SAMEBITS_HOST_DEVICE T finite_parameter(const char* call, const char* name, From from) {
  const T value = convert<T>(from);
  if (!is_finite(value)) fail_anywhere(call, name, " must be finite, but is ", value);
  return value;
}

template <real T, number From>
SAMEBITS_HOST_DEVICE T non_negative_parameter(const char* call, const char* name, From from) {
  const T value = finite_parameter<T>(call, name, from);
  if (rank(value) < 0) fail_anywhere(call, name, " must not be negative, but is ", value);
  return value;
}

template <real T, number From>
SAMEBITS_HOST_DEVICE T positive_parameter(const char* call, const char* name, From from) {
  const T value = finite_parameter<T>(call, name, from);
  if (rank(value) <= 0) fail_anywhere(call, name, " must be positive, but is ", value);
  return value;
}

template <number From>
SAMEBITS_HOST_DEVICE double probability_parameter(const char* call, const char* name, From from) {
  const auto value = convert<double>(from);
  if (rank(value) < 0 || rank(value) > rank(1.0)) {
    fail_anywhere(call, name, " must be from 0 to 1, but is ", from);
  }
  return value;
}

template <integer T, integer From>
SAMEBITS_HOST_DEVICE constexpr T integer_parameter(const char* call, const char* name, From from) {
  const auto value = static_cast<T>(to_uint64(from));
  if (to_uint64(value) != to_uint64(from) || is_negative(value) != is_negative(from)) {
    fail_anywhere(call, name, " must be from ", lowest<T>, " to ", highest<T>,
                  " to fit the result type, but is ", from);
  }
  return value;
}

}  // namespace samebits::SAMEBITS_DETAIL
