// A real type whose arithmetic no flag changes. docs/strict.md says how to port a program to it.
//
// Without FMA, a product takes two instructions, and so does a sum under GCC. Under OpenMP's
// `reduction(min : x)` or `max`, a zero comes out as +0 because a loop that compares keeps
// whichever zero it meets first. An x that starts as NaN stays so, even with `fmin`.
#pragma once

#include <iosfwd>
#include <limits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict_functions.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/old_complex.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/strictly.hpp>

namespace samebits {

/// A `float` or `double` whose operators round exactly as written, in loops that still vectorise.
///
/// Bits:        each operator is one IEEE 754 operation, rounded to nearest even.
/// Same across: compilers, flags such as -Ofast and --use_fast_math, CPU and GPU.
/// Edges:       subnormals are kept. Every NaN is read as the canonical one, though the object's
///              bytes may hold another. On the host it needs `fp_scope` after `fesetround`. So it
///              does on a thread that flushes, unless the file is built with fast-math or with
///              SAMEBITS_GUARDED_STRICT.
///
/// `T` and integers convert implicitly. Other precisions and the way back are explicit, so that a
/// formula cannot leave the guarantee unnoticed.
template <real T>
class strict {
  using operand = detail::passed<strict>;
  using result = detail::computed<T>;

 public:
  using value_type = T;

  SAMEBITS_API strict() = default;

  template <std::same_as<T> Same>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict(Same value) noexcept
      : value_(detail::compiling() ? value : detail::strictly::operand(value)) {}

  template <detail::number_or_strict Other>
    requires(!std::same_as<detail::plain_t<Other>, T>)
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr explicit(!integer<Other>) strict(Other value) noexcept
      : value_(detail::rounded_to<T>(detail::held(value))) {}

  template <std::same_as<result> Result>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict(Result made) noexcept : value_(made.value) {}

  /// Unlike a cast, it finishes the arithmetic there and then, and so within any `fp_scope`. That
  /// keeps a loop from vectorising.
  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T value() const noexcept {
    const T plain = detail::observed(*this);
    return detail::compiling() ? plain : detail::pinned::opaque(plain);
  }

  template <number To>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr explicit operator To() const noexcept {
    if constexpr (real<To>) {
      return detail::observed(strict<To>{*this});
    } else {
      return detail::compiling() ? static_cast<To>(value_) : detail::truncate_to<To>(value_);
    }
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator+(operand a,
                                                                      operand b) noexcept {
    return result{detail::compiling() ? a.value_ + b.value_
                                      : detail::strictly::add(detail::held(a), detail::held(b))};
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator-(operand a,
                                                                      operand b) noexcept {
    return result{detail::compiling()
                      ? a.value_ - b.value_
                      : detail::strictly::subtract(detail::held(a), detail::held(b))};
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator*(operand a,
                                                                      operand b) noexcept {
    return result{detail::compiling()
                      ? a.value_ * b.value_
                      : detail::strictly::multiply(detail::held(a), detail::held(b))};
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator/(operand a,
                                                                      operand b) noexcept {
    return result{detail::compiling() ? a.value_ / b.value_
                                      : detail::strictly::divide(detail::held(a), detail::held(b))};
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator+(operand a) noexcept {
    return a;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict operator-(operand a) noexcept {
    return result{detail::compiling() ? -a.value_ : detail::strictly::negate(detail::held(a))};
  }

  // These read the member as they write it, or GCC 11 would not vectorise them.
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict& operator+=(operand other) noexcept {
    value_ = detail::compiling() ? value_ + other.value_
                                 : detail::strictly::add(value_, detail::held(other));
    return *this;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict& operator-=(operand other) noexcept {
    value_ = detail::compiling() ? value_ - other.value_
                                 : detail::strictly::subtract(value_, detail::held(other));
    return *this;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict& operator*=(operand other) noexcept {
    value_ = detail::compiling() ? value_ * other.value_
                                 : detail::strictly::multiply(value_, detail::held(other));
    return *this;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict& operator/=(operand other) noexcept {
    value_ = detail::compiling() ? value_ / other.value_
                                 : detail::strictly::divide(value_, detail::held(other));
    return *this;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator==(operand a,
                                                                     operand b) noexcept {
    return detail::compiling() ? a.value_ == b.value_
                               : detail::strictly::equal(detail::held(a), detail::held(b));
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator<(operand a, operand b) noexcept {
    return detail::compiling() ? a.value_ < b.value_
                               : detail::strictly::less(detail::held(a), detail::held(b));
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator<=(operand a,
                                                                     operand b) noexcept {
    return detail::compiling() ? a.value_ <= b.value_
                               : detail::strictly::less_equal(detail::held(a), detail::held(b));
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator>(operand a, operand b) noexcept {
    return b < a;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool operator>=(operand a,
                                                                     operand b) noexcept {
    return b <= a;
  }

  // As friends, these four also take what converts to a `strict`, such as Thrust's references.
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict sqrt(operand a) noexcept {
    return result{detail::strictly::square_root(detail::held(a))};
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr strict abs(operand a) noexcept {
    return fabs(a);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool isnan(operand a) noexcept {
    return samebits::isnan<T>(a);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend constexpr bool isfinite(operand a) noexcept {
    return samebits::isfinite<T>(a);
  }

  /// A stream would widen a float itself, and so flush a subnormal one even on the guarded path.
  template <class Char, class Traits>
  SAMEBITS_API friend std::basic_ostream<Char, Traits>& operator<<(
      std::basic_ostream<Char, Traits>& out, operand a) {
    return out << static_cast<double>(a);
  }

  template <class Char, class Traits>
  SAMEBITS_API friend std::basic_istream<Char, Traits>& operator>>(
      std::basic_istream<Char, Traits>& in, strict& a) {
    return in >> a.value_;
  }

 private:
  T value_;
};

template <real T>
strict(T) -> strict<T>;

// OpenMP's `min` and `max` clauses. A zero comes out as +0, and a NaN in any part as NaN.
// clang-format off
#if defined(_OPENMP) || SAMEBITS_OPENMP_REDUCES_CLASSES
#pragma omp declare reduction(min : strict<float>, strict<double> : \
    omp_out = detail::best_of(false, omp_out, omp_in)) \
    initializer(omp_priv = detail::worst_for(false, omp_orig))
#pragma omp declare reduction(max : strict<float>, strict<double> : \
    omp_out = detail::best_of(true, omp_out, omp_in)) \
    initializer(omp_priv = detail::worst_for(true, omp_orig))
#endif
#if SAMEBITS_OPENMP_REDUCES_CLASSES
#pragma omp declare reduction(+ : strict<float>, strict<double> : detail::order_would_show())
#pragma omp declare reduction(- : strict<float>, strict<double> : detail::order_would_show())
#pragma omp declare reduction(* : strict<float>, strict<double> : detail::order_would_show())
#endif
// clang-format on

}  // namespace samebits

/// Those of `T`. Without this they would all be 0, and nothing would say so.
template <samebits::real T>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): allowed for a program's own types
class std::numeric_limits<samebits::strict<T>> : public std::numeric_limits<T> {
  using number = samebits::strict<T>;
  using plain = std::numeric_limits<T>;

 public:
  static constexpr number min() noexcept { return plain::min(); }
  static constexpr number max() noexcept { return plain::max(); }
  static constexpr number lowest() noexcept { return plain::lowest(); }
  static constexpr number epsilon() noexcept { return plain::epsilon(); }
  static constexpr number round_error() noexcept { return plain::round_error(); }
  static constexpr number infinity() noexcept { return plain::infinity(); }
  static constexpr number quiet_NaN() noexcept { return plain::quiet_NaN(); }
  static constexpr number signaling_NaN() noexcept { return plain::signaling_NaN(); }
  static constexpr number denorm_min() noexcept { return plain::denorm_min(); }
};
