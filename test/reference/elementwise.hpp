// The element-wise formulas, as the specification words them.
#pragma once

#include <cmath>
#include <limits>
#include <string_view>

namespace reference::elementwise {

template <class T>
T least(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T modulo(T a, T b) {
  const T rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
struct formula {
  std::string_view name;
  T (*of)(T, T, T);
};

#define SAMEBITS_FORMULA(name, ...)                                                    \
  formula<T> {                                                                         \
    #name, []([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c) -> T { \
      return __VA_ARGS__;                                                              \
    }                                                                                  \
  }

/// Of a call's inputs in their order. A NaN is any NaN.
template <class T>
inline constexpr formula<T> formulas[] = {
    SAMEBITS_FORMULA(add, a + b),
    SAMEBITS_FORMULA(subtract, a - b),
    SAMEBITS_FORMULA(multiply, a* b),
    SAMEBITS_FORMULA(divide, a / b),
    SAMEBITS_FORMULA(multiply_add, std::fma(a, b, c)),
    SAMEBITS_FORMULA(lerp,
                     std::fabs(c) < T{0.5} ? std::fma(c, b - a, a) : std::fma(c - 1, b - a, b)),
    SAMEBITS_FORMULA(fmod, std::fmod(a, b)),
    SAMEBITS_FORMULA(modulo, modulo(a, b)),
    SAMEBITS_FORMULA(negative, -a),
    SAMEBITS_FORMULA(abs, std::fabs(a)),
    SAMEBITS_FORMULA(sign, a > 0   ? 1
                           : a < 0 ? -1
                                   : 0),
    SAMEBITS_FORMULA(floor, std::floor(a)),
    SAMEBITS_FORMULA(ceil, std::ceil(a)),
    SAMEBITS_FORMULA(trunc, std::trunc(a)),
    SAMEBITS_FORMULA(round, std::round(a)),
    SAMEBITS_FORMULA(round_even, std::nearbyint(a)),
    SAMEBITS_FORMULA(minimum_of, least(a, b)),
    SAMEBITS_FORMULA(maximum_of, -least(-a, -b)),
    SAMEBITS_FORMULA(clamp, least(-least(-a, -b), c)),
    SAMEBITS_FORMULA(where, a != 0 ? b : c),
    SAMEBITS_FORMULA(relu, a <= 0 ? 0 : a),
    SAMEBITS_FORMULA(leaky_relu, a > 0 ? a : a * b),
    SAMEBITS_FORMULA(leaky_relu_gradient, b > 0 ? a : a * c),
    SAMEBITS_FORMULA(relu_gradient, b == 0 ? 0 : a),
    SAMEBITS_FORMULA(tanh_gradient, a * (1 - b * b)),
    SAMEBITS_FORMULA(sigmoid_gradient, a*(b * (1 - b))),
    SAMEBITS_FORMULA(sqrt_gradient, a / (b + b)),
    SAMEBITS_FORMULA(is_less, a < b),
    SAMEBITS_FORMULA(is_less_equal, a <= b),
    SAMEBITS_FORMULA(is_greater, a > b),
    SAMEBITS_FORMULA(is_greater_equal, a >= b),
    SAMEBITS_FORMULA(is_equal, a == b),
    SAMEBITS_FORMULA(is_not_equal, a != b),
};

#undef SAMEBITS_FORMULA

template <class T>
T result(const formula<T>& f, T a, T b, T c) {
  const T y = f.of(a, b, c);
  return std::isnan(y) ? std::numeric_limits<T>::quiet_NaN() : y;
}

}  // namespace reference::elementwise
