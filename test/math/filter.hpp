// The elementary functions from the C library, in a wider type. They are far faster
// than MPFR, and good enough to pick out the few arguments that need it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <string_view>

namespace math_test {

enum class symmetry : std::uint8_t { none, odd, even };

template <class Wide>
struct filter {
  Wide (*value)(Wide);
  symmetry mirror;
};

/// sin(pi (|x| + quarters / 2)), reduced exactly. Its zeros are +0.
template <class Wide>
Wide sine_of_half_turns(Wide x, int quarters) {
  if (!std::isfinite(x)) return std::numeric_limits<Wide>::quiet_NaN();
  const Wide a = std::fabs(x) < Wide{0x1p53} ? std::fabs(x) : 0;
  const auto halves = static_cast<std::int64_t>(2 * a + Wide{0.5});
  const Wide angle = (a - static_cast<Wide>(halves) / 2) * std::numbers::pi_v<Wide>;
  const std::int64_t quadrant = halves + quarters;
  const Wide value = quadrant % 2 == 0 ? std::sin(angle) : std::cos(angle);
  return quadrant % 4 < 2 ? value : 0 - value;
}

template <class Wide>
filter<Wide> filter_for(std::string_view name) {
  using enum symmetry;
  if (name == "exp") return {[](Wide x) { return std::exp(x); }, none};
  if (name == "exp2") return {[](Wide x) { return std::exp2(x); }, none};
  if (name == "expm1") return {[](Wide x) { return std::expm1(x); }, none};
  if (name == "log") return {[](Wide x) { return std::log(x); }, none};
  if (name == "log2") return {[](Wide x) { return std::log2(x); }, none};
  if (name == "log10") return {[](Wide x) { return std::log10(x); }, none};
  if (name == "log1p") return {[](Wide x) { return std::log1p(x); }, none};
  if (name == "sin") return {[](Wide x) { return std::sin(x); }, odd};
  if (name == "cos") return {[](Wide x) { return std::cos(x); }, even};
  if (name == "tan") return {[](Wide x) { return std::tan(x); }, odd};
  if (name == "sinpi") {
    return {[](Wide x) { return std::copysign(Wide{1}, x) * sine_of_half_turns(x, 0); }, odd};
  }
  if (name == "cospi") return {[](Wide x) { return sine_of_half_turns(x, 1); }, even};
  if (name == "asin") return {[](Wide x) { return std::asin(x); }, odd};
  if (name == "acos") return {[](Wide x) { return std::acos(x); }, none};
  if (name == "atan") return {[](Wide x) { return std::atan(x); }, odd};
  if (name == "sinh") return {[](Wide x) { return std::sinh(x); }, odd};
  if (name == "cosh") return {[](Wide x) { return std::cosh(x); }, even};
  if (name == "tanh") return {[](Wide x) { return std::tanh(x); }, odd};
  if (name == "asinh") return {[](Wide x) { return std::asinh(x); }, odd};
  if (name == "acosh") return {[](Wide x) { return std::acosh(x); }, none};
  if (name == "atanh") return {[](Wide x) { return std::atanh(x); }, odd};
  if (name == "sigmoid") return {[](Wide x) { return 1 / (1 + std::exp(-x)); }, none};
  if (name == "erf") return {[](Wide x) { return std::erf(x); }, odd};
  if (name == "erfc") return {[](Wide x) { return std::erfc(x); }, none};
  if (name == "sqrt") return {[](Wide x) { return std::sqrt(x); }, none};
  if (name == "cbrt") return {[](Wide x) { return std::cbrt(x); }, odd};
  return {[](Wide x) { return 1 / std::sqrt(x); }, none};
}

inline constexpr std::size_t run_length = 256;

/// The function at a run of floats whose bits count up from a multiple of `run_length`. Where a
/// cubic through four of the values is within 2^-40 of two more, it stands in for the rest.
inline void tabulate(double (*f)(double), std::span<const float, run_length> x,
                     std::span<double, run_length> out) {
  constexpr std::array<int, 6> nodes{0, 255, 64, 191, 128, 29};
  std::array<double, 6> y{};
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = f(x[static_cast<std::size_t>(nodes[i])]);
  const auto like_first = [&](double value) {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(y[0]) ||
           (std::isnan(value) && std::isnan(y[0]));
  };
  if (std::all_of(y.begin(), y.end(), like_first)) {
    std::fill(out.begin(), out.end(), y[0]);
    return;
  }
  for (std::size_t order = 1; order < 4; ++order) {  // Newton's divided differences
    for (std::size_t i = 3; i >= order; --i)
      y[i] = (y[i] - y[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (int i = 0; i < int{run_length}; ++i) {
    const double t = i;
    out[static_cast<std::size_t>(i)] =
        y[0] + t * (y[1] + (t - nodes[1]) * (y[2] + (t - nodes[2]) * y[3]));
  }
  const auto fits = [&](std::size_t i) {
    return std::fabs(out[static_cast<std::size_t>(nodes[i])] / y[i] - 1) < 0x1p-40;
  };
  if (fits(4) && fits(5) && std::fabs(out.back() / out.front() - 1) < 0.5) return;
  std::transform(x.begin(), x.end(), out.begin(), f);
}

}  // namespace math_test
