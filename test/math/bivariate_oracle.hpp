// The true values of pow, hypot and atan2, from MPFR.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

namespace bivariate_test {

/// An MPFR number that frees itself.
class precise {
 public:
  explicit precise(double value, mpfr_prec_t bits = 128) {
    mpfr_init2(&value_, bits);
    mpfr_set_d(&value_, value, MPFR_RNDN);
  }
  ~precise() { mpfr_clear(&value_); }
  precise(const precise&) = delete;
  precise& operator=(const precise&) = delete;

  operator mpfr_ptr() { return &value_; }
  operator mpfr_srcptr() const { return &value_; }

 private:
  __mpfr_struct value_{};
};

/// f(a, b) rounded to odd, so that rounding it again is as good as rounding once.
class true_value {
 public:
  true_value(std::string_view name, double a, double b) {
    const auto f = name == "pow" ? mpfr_pow : name == "hypot" ? mpfr_hypot : mpfr_atan2;
    const int excess = f(value_, precise{a}, precise{b}, MPFR_RNDZ);
    mpfr_prec_round(value_, 129, MPFR_RNDN);
    if (excess < 0) mpfr_nextabove(value_);
    if (excess > 0) mpfr_nextbelow(value_);
  }

  /// To nearest. A NaN is the canonical one.
  template <class T>
  [[nodiscard]] T rounded() const {
    if ((mpfr_nan_p)(value_) != 0) return std::numeric_limits<T>::quiet_NaN();
    if constexpr (sizeof(T) == 4) {
      return mpfr_get_flt(value_, MPFR_RNDN);
    } else {
      return mpfr_get_d(value_, MPFR_RNDN);
    }
  }

  /// Whether a double holds the value, or it is NaN or overflows: only one result will then do.
  [[nodiscard]] bool is_exact() const {
    const auto nearest = rounded<double>();
    return !std::isfinite(nearest) || mpfr_cmp_d(value_, nearest) == 0;
  }

  /// The finite value less `other`, in units of 2^exponent.
  [[nodiscard]] double less(double other, int exponent) const {
    precise gap{0};
    mpfr_sub_d(gap, value_, other, MPFR_RNDN);
    (mpfr_mul_2si)(gap, gap, -exponent, MPFR_RNDN);
    return mpfr_get_d(gap, MPFR_RNDN);
  }

  [[nodiscard]] double ulps_from(double result) const {
    const int exponent = std::ilogb(mpfr_get_d(value_, MPFR_RNDZ));
    return std::fabs(less(result, std::max(exponent, -1022) - 52));
  }

  /// The value that is halfway between the floats around a value below 2^128.
  [[nodiscard]] double tie() const {
    const double below = mpfr_get_flt(value_, MPFR_RNDZ);
    return below + std::copysign(std::ldexp(1.0, std::max(std::ilogb(below), -126) - 24), below);
  }

  /// How far that is, as a fraction of itself.
  [[nodiscard]] double distance_from_tie() const { return std::fabs(less(tie(), 0) / tie()); }

 private:
  precise value_{0};
};

}  // namespace bivariate_test
