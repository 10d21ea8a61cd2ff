// The elementary functions of two numbers, on the host and the device.
//
// Both are floats or both are doubles, plain or strict, and the result is strict if either is. One
// may be an integer instead, which is first converted to the other's type. An odd exponent that
// is too large for that type still gives x's sign.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/specification.md, and exact if it can be.
// Same across: compilers, flags, instruction sets, flush-to-zero modes, CPU and GPU.
// Edges:       as in C. Subnormals are kept, every NaN result is the canonical one, and errno is
//              never set. After `fesetround`, they need an `fp_scope`.
//
// `hypot` does not depend on the order of its arguments. A scalar pow(x, 2) or pow(x, 0.5) costs
// one operation and a test.
//
// A float result comes from the first of three stages that is sure of it: an estimate good to
// 2^-36, the double function, and a comparison with the tie between the two nearest floats. That is
// exact for `hypot`, and good to 2^-180 for `atan2` and for `pow`, which first tests for an exact
// tie.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/bivariate/scalar.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

template <class X, class Y>
concept beside_strict = one_precision<X, Y> && !(number<X> && number<Y>);

/// A `T` or an integer. It is reached only by a conversion, so <cmath> goes first where a call
/// finds both.
template <real T>
struct plain_argument {
  using type = plain_argument;

  template <number X>
    requires suits_precision<X, T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE plain_argument(X x) noexcept
      : value(as_argument<T>(x)), is_odd(is_odd_integer(x)) {}

  T value;
  bool is_odd;
};

template <class F, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T of_plain(plain_argument<T> a, plain_argument<T> b) noexcept {
  return apply_to_numbers<F>(a.value, b.value, b.is_odd);
}

struct some_number {
  template <class T>
    requires std::is_arithmetic_v<plain_t<T>>
  SAMEBITS_HOST_DEVICE some_number(T /*value*/) noexcept {}
};

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

#define SAMEBITS_OF_PLAIN(name, precision)                   \
  template <std::same_as<precision> T = precision>           \
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T name( \
      typename detail::plain_argument<T>::type a,            \
      typename detail::plain_argument<T>::type b) noexcept { \
    return detail::of_plain<detail::name##_function>(a, b);  \
  }

// The last overload only explains. An int converts to any result, so that one error is all.
#define SAMEBITS_OF_TWO(name)                                                                     \
  template <class A, detail::beside_strict<A> B>                                                  \
  [[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE detail::result_of_two<A, B> name(            \
      A a, B b) noexcept {                                                                        \
    return detail::bivariate<detail::name##_function>{}(a, b);                                    \
  }                                                                                               \
  SAMEBITS_OF_PLAIN(name, float)                                                                  \
  SAMEBITS_OF_PLAIN(name, double)                                                                 \
  template <bool Fits = false>                                                                    \
  SAMEBITS_HOST_DEVICE int name(detail::some_number /*a*/, ...) noexcept {                        \
    static_assert(Fits, "samebits: " #name                                                        \
                        " takes two floats or two doubles, plain or strict, or one of those and " \
                        "an integer; write 1.5f beside a float, or convert one argument");        \
    return 0;                                                                                     \
  }

// NOLINTBEGIN(modernize-avoid-variadic-functions): an ellipsis ranks below a conversion

/// pow(x, y) is x^y. A negative x needs a whole y. x^2 is `x * x`, and x^0.5 is `sqrt(x)` for a
/// positive x.
SAMEBITS_OF_TWO(pow)

/// hypot(x, y) is sqrt(x^2 + y^2), which overflows or underflows only if the result does.
SAMEBITS_OF_TWO(hypot)

/// atan2(y, x) is the angle of the point (x, y), from -pi to pi.
SAMEBITS_OF_TWO(atan2)

// NOLINTEND(modernize-avoid-variadic-functions)

#undef SAMEBITS_OF_TWO
#undef SAMEBITS_OF_PLAIN

}  // namespace SAMEBITS_ABI
}  // namespace samebits
