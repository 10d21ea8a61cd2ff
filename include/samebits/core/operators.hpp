// The four pinned operators. They work on the host and the device, on numbers and on strict<T>.
// Integers wrap, subnormals are kept on any thread, and a NaN result is the canonical one.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits {
namespace SAMEBITS_DETAIL {

/// Gives an operator its call. `Operator::apply` may return any NaN, which lets a kernel fix the
/// NaN once at the end, and needs the default floating-point mode if the operator `Rounds`.
template <class Operator, bool Rounds = false>
struct pinned_call {
  template <number_or_strict T>
  SAMEBITS_HOST_DEVICE T operator()(T a, T b) const noexcept {
    using value = plain_t<T>;
    if constexpr (Rounds && real<value>) {
      return unflushed<Operator::template apply<value>>(static_cast<value>(a),
                                                        static_cast<value>(b));
    } else {
      return canonical(Operator::apply(static_cast<value>(a), static_cast<value>(b)));
    }
  }
};

template <bool Greater, number T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T extreme(T a, T b) noexcept {
  if constexpr (real<T>) {
    if (is_nan(a) || is_nan(b)) return from_bits<T>(float_format<T>::nan);
    const bool a_is_less = rank(a) < rank(b) || (rank(a) == rank(b) && has_sign_bit(a));
    return from_bits<T>(a_is_less == Greater ? to_bits(b) : to_bits(a));
  } else {
    return (a < b) == Greater ? b : a;
  }
}

}  // namespace SAMEBITS_DETAIL

struct plus : detail::pinned_call<plus, true> {
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static T apply(T a, T b) noexcept {
    if constexpr (real<T>) {
      return detail::pinned::add(a, b);
    } else {
      return static_cast<T>(detail::to_uint64(a) + detail::to_uint64(b));
    }
  }
};

struct multiplies : detail::pinned_call<multiplies, true> {
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static T apply(T a, T b) noexcept {
    if constexpr (real<T>) {
      return detail::pinned::multiply(a, b);
    } else {
      return static_cast<T>(detail::to_uint64(a) * detail::to_uint64(b));
    }
  }
};

/// Orders -0 below +0, and propagates NaN.
struct minimum : detail::pinned_call<minimum> {
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static T apply(T a, T b) noexcept {
    return detail::extreme<false>(a, b);
  }
};

/// Orders -0 below +0, and propagates NaN.
struct maximum : detail::pinned_call<maximum> {
  template <number T>
  SAMEBITS_HOST_DEVICE SAMEBITS_INLINE static T apply(T a, T b) noexcept {
    return detail::extreme<true>(a, b);
  }
};

namespace SAMEBITS_DETAIL {

template <class Op>
concept pinned_operator = std::same_as<Op, plus> || std::same_as<Op, multiplies> ||
                          std::same_as<Op, minimum> || std::same_as<Op, maximum>;

/// The bits of the value that leaves every operand of `Op` as it is. For a sum it is -0, not +0.
template <pinned_operator Op, number T>
SAMEBITS_HOST_DEVICE constexpr bits_t<T> identity_bits() noexcept {
  if constexpr (real<T>) {
    using format = float_format<T>;
    return std::same_as<Op, plus>         ? format::sign
           : std::same_as<Op, multiplies> ? format::one
           : std::same_as<Op, minimum>    ? format::infinity
                                          : format::infinity | format::sign;
  } else {
    return static_cast<bits_t<T>>(std::same_as<Op, plus>         ? T{0}
                                  : std::same_as<Op, multiplies> ? T{1}
                                  : std::same_as<Op, minimum>    ? highest<T>
                                                                 : lowest<T>);
  }
}

template <pinned_operator Op, number T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T identity() noexcept {
  return __builtin_bit_cast(T, opaque_bits(identity_bits<Op, T>()));
}

/// Names the pinned operator that stands in for a standard one, and that one's operand type.
template <class Op>
struct stand_in {
  using type = Op;
  using operand = void;
};
template <class Pinned, class Operand>
struct stands_in_for {
  using type = Pinned;
  using operand = Operand;
};
template <class T>
struct stand_in<std::plus<T>> : stands_in_for<plus, T> {};
template <class T>
struct stand_in<std::multiplies<T>> : stands_in_for<multiplies, T> {};

/// The operator that combines values of type `T` when the user names `Op`.
template <class Op, class T>
using pinned_t = std::conditional_t<number_or_strict<T>, typename stand_in<Op>::type, Op>;

template <class T, class Op>
SAMEBITS_HOST_DEVICE constexpr decltype(auto) pin([[maybe_unused]] const Op& op) noexcept {
  if constexpr (pinned_operator<pinned_t<Op, T>>) {
    using operand = typename stand_in<Op>::operand;
    static_assert(number_or_strict<T>,
                  "samebits: the pinned operators take float, double, strict<T> or an integer of "
                  "up to 64 bits; for another type, pass an operator of your own");
    static_assert(
        std::is_void_v<operand> || std::same_as<arithmetic_t<plain_t<operand>>, plain_t<T>>,
        "samebits: the operator's type differs from init's, which decides the "
        "arithmetic; give init that type, or use samebits::plus or samebits::multiplies");
    return pinned_t<Op, T>{};
  } else {
    return op;
  }
}

}  // namespace SAMEBITS_DETAIL
}  // namespace samebits
