// The elementary functions from the C library, in a wider type. They are far faster
// than MPFR, and good enough to pick out the few arguments that need it.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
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
  constexpr Wide nan = std::numeric_limits<Wide>::quiet_NaN();
  // Arguments outside the domain are kept from the C library only because it is slow to refuse.
  if (name == "exp") return {[](Wide x) { return std::exp(x); }, none};
  if (name == "expm1") return {[](Wide x) { return std::expm1(x); }, none};
  if (name == "log") return {[](Wide x) { return x < 0 ? nan : std::log(x); }, none};
  if (name == "log1p") return {[](Wide x) { return x < -1 ? nan : std::log1p(x); }, none};
  if (name == "sin") return {[](Wide x) { return std::sin(x); }, odd};
  if (name == "cos") return {[](Wide x) { return std::cos(x); }, even};
  if (name == "sinpi") {
    return {[](Wide x) { return std::copysign(Wide{1}, x) * sine_of_half_turns(x, 0); }, odd};
  }
  if (name == "cospi") return {[](Wide x) { return sine_of_half_turns(x, 1); }, even};
  if (name == "tanh") return {[](Wide x) { return std::tanh(x); }, odd};
  if (name == "sigmoid") return {[](Wide x) { return 1 / (1 + std::exp(-x)); }, none};
  if (name == "erf") return {[](Wide x) { return std::erf(x); }, odd};
  if (name == "sqrt") return {[](Wide x) { return x < 0 ? nan : std::sqrt(x); }, none};
  return {[](Wide x) { return x < 0 ? nan : 1 / std::sqrt(x); }, none};
}

}  // namespace math_test
