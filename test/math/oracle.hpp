// The true values of the elementary functions, from MPFR 4.2 or later.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

namespace math_test {

/// f(x) to 160 bits. No float's result is nearer than 2^-80 of itself to a tie.
class true_value {
 public:
  true_value(std::string_view name, double x) {
    mpfr_init2(&value_, 160);
    mpfr_set_d(&value_, x, MPFR_RNDN);
    if (name == "sigmoid") {
      mpfr_neg(&value_, &value_, MPFR_RNDN);
      mpfr_exp(&value_, &value_, MPFR_RNDN);
      mpfr_add_ui(&value_, &value_, 1, MPFR_RNDN);
    } else {
      find(name == "rsqrt" ? "sqrt" : name)(&value_, &value_, MPFR_RNDN);
    }
    if (name == "sigmoid" || name == "rsqrt") mpfr_ui_div(&value_, 1, &value_, MPFR_RNDN);
  }
  ~true_value() { mpfr_clear(&value_); }
  true_value(const true_value&) = delete;
  true_value& operator=(const true_value&) = delete;

  /// Rounded to nearest. A NaN is the canonical one.
  template <class T>
  [[nodiscard]] T rounded() const {
    if (mpfr_nan_p(&value_) != 0) return std::numeric_limits<T>::quiet_NaN();
    if constexpr (sizeof(T) == 4) {
      return mpfr_get_flt(&value_, MPFR_RNDN);
    } else {
      return mpfr_get_d(&value_, MPFR_RNDN);
    }
  }

  /// How far `result` is from a true value that is finite and not 0, in units of `T`'s last place
  /// and less `less`.
  template <class T>
  [[nodiscard]] double ulps_from(T result, double less = 0) const {
    using limits = std::numeric_limits<T>;
    const mpfr_exp_t exponent = std::max<mpfr_exp_t>(mpfr_get_exp(&value_), limits::min_exponent);
    __mpfr_struct error;
    mpfr_init2(&error, 160);
    mpfr_sub_d(&error, &value_, static_cast<double>(result), MPFR_RNDN);
    mpfr_mul_2si(&error, &error, limits::digits - exponent, MPFR_RNDN);
    mpfr_abs(&error, &error, MPFR_RNDN);
    mpfr_sub_d(&error, &error, less, MPFR_RNDN);
    const double ulps = mpfr_get_d(&error, MPFR_RNDN);
    mpfr_clear(&error);
    return ulps;
  }

  /// Whether a double holds the value, or it is NaN or overflows: only one result will then do.
  [[nodiscard]] bool is_exact() const {
    const auto nearest = rounded<double>();
    return !std::isfinite(nearest) || mpfr_cmp_d(&value_, nearest) == 0;
  }

 private:
  using unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

  static unary find(std::string_view name) {
    if (name == "exp") return mpfr_exp;
    if (name == "exp2") return mpfr_exp2;
    if (name == "expm1") return mpfr_expm1;
    if (name == "log") return mpfr_log;
    if (name == "log2") return mpfr_log2;
    if (name == "log10") return mpfr_log10;
    if (name == "log1p") return mpfr_log1p;
    if (name == "sin") return mpfr_sin;
    if (name == "cos") return mpfr_cos;
    if (name == "tan") return mpfr_tan;
    if (name == "sinpi") return mpfr_sinpi;
    if (name == "cospi") return mpfr_cospi;
    if (name == "asin") return mpfr_asin;
    if (name == "acos") return mpfr_acos;
    if (name == "atan") return mpfr_atan;
    if (name == "sinh") return mpfr_sinh;
    if (name == "cosh") return mpfr_cosh;
    if (name == "tanh") return mpfr_tanh;
    if (name == "asinh") return mpfr_asinh;
    if (name == "acosh") return mpfr_acosh;
    if (name == "atanh") return mpfr_atanh;
    if (name == "erf") return mpfr_erf;
    if (name == "erfc") return mpfr_erfc;
    if (name == "sqrt") return mpfr_sqrt;
    if (name == "cbrt") return mpfr_cbrt;
    throw std::invalid_argument("no function is named " + std::string{name});
  }

  __mpfr_struct value_{};
};

/// Of the numbers m * 2^exponent with m below 2^53, the nearest to a multiple of pi/2. Its m is the
/// last such denominator in the continued fraction of 2^exponent / (pi/2).
inline double nearest_to_quarter_turn(int exponent) {
  __mpfr_struct rest;
  mpfr_init2(&rest, 1400);
  mpfr_const_pi(&rest, MPFR_RNDN);
  mpfr_d_div(&rest, std::ldexp(2.0, exponent), &rest, MPFR_RNDN);
  double previous = 0;
  double current = 1;
  for (double next = 1; next < 0x1p53;) {
    current = next;
    mpfr_frac(&rest, &rest, MPFR_RNDN);
    mpfr_ui_div(&rest, 1, &rest, MPFR_RNDN);
    next = std::floor(mpfr_get_d(&rest, MPFR_RNDZ)) * current + previous;
    previous = current;
  }
  mpfr_clear(&rest);
  return std::ldexp(current, exponent);
}

}  // namespace math_test
