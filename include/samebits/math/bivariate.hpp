// The elementary functions of two numbers, on the host and the device.
//
// Both are floats or both are doubles, plain or strict, and the result is strict if either is. One
// may be an integer instead, which is first converted to the other's type.
//
// Bits:        a float result is correctly rounded, to nearest even. A double result is within
//              1 ulp, by the frozen algorithms of docs/specification.md, and exact if it can be.
// Same across: compilers, flags, instruction sets, flush-to-zero modes, CPU and GPU.
// Edges:       as in C. Subnormals are kept, every NaN result is the canonical one, and errno is
//              never set. After `fesetround`, they need an `fp_scope`.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/bivariate/scalar.hpp>

namespace samebits {

// The empty pack lets <cmath>'s own templates go first, where a call on plain numbers finds both.

/// x^y. A negative x needs a whole y. x^2 is `x * x`, and x^0.5 is `sqrt(x)` for a positive x.
template <class X, detail::one_precision<X> Y, std::same_as<void>... None>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE detail::result_of_two<X, Y> pow(
    X x, Y y, None... /*none*/) noexcept {
  return detail::bivariate<detail::pow_function>{}(x, y);
}

/// sqrt(x^2 + y^2), which overflows or underflows only if the result does.
template <class X, detail::one_precision<X> Y, std::same_as<void>... None>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE detail::result_of_two<X, Y> hypot(
    X x, Y y, None... /*none*/) noexcept {
  return detail::bivariate<detail::hypot_function>{}(x, y);
}

/// The angle of the point (x, y), from -pi to pi.
template <class Y, detail::one_precision<Y> X, std::same_as<void>... None>
[[nodiscard]] SAMEBITS_HOST_DEVICE SAMEBITS_INLINE detail::result_of_two<Y, X> atan2(
    Y y, X x, None... /*none*/) noexcept {
  return detail::bivariate<detail::atan2_function>{}(y, x);
}

namespace SAMEBITS_DETAIL {

/// Reached only by a conversion, which ranks below every other overload.
struct some_number {
  template <class T>
    requires std::is_arithmetic_v<plain_t<T>>
  SAMEBITS_HOST_DEVICE some_number(T /*value*/) noexcept {}
};

}  // namespace SAMEBITS_DETAIL

// Overloads that only explain. An int converts to any result, so that one error is all.
#define SAMEBITS_EXPLAIN_PRECISION(name)                                                          \
  template <bool Fits = false>                                                                    \
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE int name(detail::some_number /*a*/,                        \
                                                detail::some_number /*b*/) noexcept {             \
    static_assert(Fits, "samebits: " #name                                                        \
                        " takes two floats or two doubles, plain or strict, or one of those and " \
                        "an integer; write 1.5f beside a float, or convert one argument");        \
    return 0;                                                                                     \
  }

SAMEBITS_EXPLAIN_PRECISION(pow)
SAMEBITS_EXPLAIN_PRECISION(hypot)
SAMEBITS_EXPLAIN_PRECISION(atan2)

#undef SAMEBITS_EXPLAIN_PRECISION

}  // namespace samebits
