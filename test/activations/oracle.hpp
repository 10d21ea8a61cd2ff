// The true values of the activations and of entropy, from MPFR.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "reference/activations.hpp"

namespace activations_test {

/// A real number, to 128 bits.
class precise {
 public:
  precise(double x = 0) {
    mpfr_init2(&value_, 128);
    mpfr_set_d(&value_, x, MPFR_RNDN);
  }
  precise(const precise& other) : precise() { *this = other; }
  precise& operator=(const precise& other) {
    if (this != &other) mpfr_set(&value_, &other.value_, MPFR_RNDN);
    return *this;
  }
  ~precise() { mpfr_clear(&value_); }

  friend precise operator+(const precise& a, const precise& b) { return a.with(mpfr_add, b); }
  friend precise operator-(const precise& a, const precise& b) { return a.with(mpfr_sub, b); }
  friend precise operator*(const precise& a, const precise& b) { return a.with(mpfr_mul, b); }
  friend precise operator/(const precise& a, const precise& b) { return a.with(mpfr_div, b); }

  [[nodiscard]] precise then(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) const {
    precise result;
    f(&result.value_, &value_, MPFR_RNDN);
    return result;
  }

  [[nodiscard]] double rounded() const { return mpfr_get_d(&value_, MPFR_RNDN); }

  /// How far `result` is, in units of the last place of this number, or of `least` if that is more.
  template <class T>
  [[nodiscard]] double ulps_from(T result, double least = 0) const {
    using limits = std::numeric_limits<T>;
    const double size = std::max({std::abs(rounded()), least, double{limits::min()}});
    const double unit = std::ldexp(1.0, std::ilogb(size) + 1 - limits::digits);
    return std::abs(((*this - result) / unit).rounded());
  }

 private:
  [[nodiscard]] precise with(int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t),
                             const precise& other) const {
    precise result;
    f(&result.value_, &value_, &other.value_, MPFR_RNDN);
    return result;
  }

  __mpfr_struct value_{};
};

/// F(x) and its derivative, where the activation is x F(x).
inline std::pair<precise, precise> true_share(reference::activations::curve shape,
                                              const precise& x) {
  using reference::activations::curve;
  static const precise pi = precise{-1}.then(mpfr_acos);
  if (shape == curve::gelu) {
    return {((0 - x) / precise{2}.then(mpfr_sqrt)).then(mpfr_erfc) / 2,
            (x * x / -2).then(mpfr_exp) / (2 * pi).then(mpfr_sqrt)};
  }
  const precise scale = shape == curve::silu ? 1 : (8 / pi).then(mpfr_sqrt);
  const precise cubic = shape == curve::silu ? 0 : x * x * 44'715 / 1'000'000;
  const precise e = (0 - scale * x * (1 + cubic)).then(mpfr_exp);
  return {1 / (1 + e), scale * (1 + 3 * cubic) * e / ((1 + e) * (1 + e))};
}

}  // namespace activations_test
