#pragma once

#include <iosfwd>
#include <limits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// One operation of `strict<T>`. Only a file that asks for fast-math pays to be safe from flushing.
template <auto Operation, real... T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE auto strictly(T... x) noexcept {
#if SAMEBITS_FAST_MATH
  return unflushed<Operation>(x...);
#else
  return canonical(Operation(x...));
#endif
}

template <number To, number From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To convert_strictly(From from) noexcept {
  if constexpr (real<To> && real<From> && !std::same_as<To, From>) {
    return strictly<pinned::round_to<To, From>>(from);
  } else {
    return convert<To>(from);
  }
}

}  // namespace SAMEBITS_DETAIL

/// A `float` or `double` whose operators round exactly as written.
///
/// Bits:        each operator is one IEEE 754 operation, rounded to nearest even.
/// Same across: compilers, flags such as -Ofast and --use_fast_math, CPU and GPU.
/// Edges:       subnormals are kept, and every computed NaN is the canonical one. On the host it
///              needs `fp_scope` after `fesetround`, or if a file that was not built with fast-math
///              runs on a thread that flushes.
///
/// `T` and integers convert implicitly. Other precisions and the way back are explicit, so that a
/// formula cannot leave the guarantee unnoticed.
template <real T>
class strict {
 public:
  using value_type = T;

  SAMEBITS_API strict() = default;

  template <std::same_as<T> Same>
  SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr strict(Same value) noexcept : value_(value) {}

  template <detail::number_or_strict Other>
    requires(!std::same_as<detail::plain_t<Other>, T>)
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit(!integer<Other>) strict(Other value) noexcept
      : value_(detail::convert_strictly<T>(static_cast<detail::plain_t<Other>>(value))) {}

  [[nodiscard]] SAMEBITS_API SAMEBITS_HOST_DEVICE constexpr T value() const noexcept {
    return value_;
  }

  template <number To>
  SAMEBITS_API SAMEBITS_HOST_DEVICE explicit operator To() const noexcept {
    return detail::convert_strictly<To>(value_);
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator+(strict a, strict b) noexcept {
    return detail::strictly<detail::pinned::add<T>>(a.value_, b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator-(strict a, strict b) noexcept {
    return detail::strictly<detail::pinned::subtract<T>>(a.value_, b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator*(strict a, strict b) noexcept {
    return detail::strictly<detail::pinned::multiply<T>>(a.value_, b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator/(strict a, strict b) noexcept {
    return detail::strictly<detail::pinned::divide<T>>(a.value_, b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict sqrt(strict a) noexcept {
    return detail::strictly<detail::pinned::square_root<T>>(a.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict abs(strict a) noexcept {
    return detail::canonical(detail::from_bits<T>(detail::magnitude_bits(a.value_)));
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator+(strict a) noexcept { return a; }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend strict operator-(strict a) noexcept {
    return detail::canonical(
        detail::from_bits<T>(detail::to_bits(a.value_) ^ detail::float_format<T>::sign));
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE strict& operator+=(strict other) noexcept {
    return *this = *this + other;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE strict& operator-=(strict other) noexcept {
    return *this = *this - other;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE strict& operator*=(strict other) noexcept {
    return *this = *this * other;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE strict& operator/=(strict other) noexcept {
    return *this = *this / other;
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool isnan(strict a) noexcept {
    return detail::is_nan(a.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool isfinite(strict a) noexcept {
    return detail::is_finite(a.value_);
  }

  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool operator==(strict a, strict b) noexcept {
    return !isnan(a) && detail::rank(a.value_) == detail::rank(b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool operator<(strict a, strict b) noexcept {
    return !isnan(a) && !isnan(b) && detail::rank(a.value_) < detail::rank(b.value_);
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool operator>(strict a, strict b) noexcept {
    return b < a;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool operator<=(strict a, strict b) noexcept {
    return a < b || a == b;
  }
  SAMEBITS_API SAMEBITS_HOST_DEVICE friend bool operator>=(strict a, strict b) noexcept {
    return b <= a;
  }

  template <class Char, class Traits>
  SAMEBITS_API friend std::basic_ostream<Char, Traits>& operator<<(
      std::basic_ostream<Char, Traits>& out, strict a) {
    return out << a.value_;
  }

 private:
  T value_;
};

template <real T>
strict(T) -> strict<T>;

}  // namespace samebits

/// Those of `T`. Without this they would all be 0, and nothing would say so.
template <samebits::real T>
// NOLINTNEXTLINE(cert-dcl58-cpp): the standard allows it for a program's own types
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
