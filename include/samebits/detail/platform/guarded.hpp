// The operations of unfused.hpp for the device, and for files in which plain operators cannot be
// trusted. They also hold on a thread that flushes subnormals, and are not vectorised.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/on_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits::SAMEBITS_DETAIL::guarded {

using SAMEBITS_DETAIL::from_bits;
using SAMEBITS_DETAIL::to_bits;

/// The device never flushes, and need not pay for a canonical NaN.
template <auto Operation, real... T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE auto apply(T... x) noexcept {
#if defined(__CUDA_ARCH__)
  return Operation(x...);
#else
  return unflushed<Operation>(x...);
#endif
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T operand(T x) noexcept {
  return x;
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T add(T a, T b) noexcept {
  return apply<pinned::add<T>>(a, b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T subtract(T a, T b) noexcept {
  return apply<pinned::subtract<T>>(a, b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T add_to(T total, T x) noexcept {
  return add(total, x);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T subtract_from(T total, T x) noexcept {
  return subtract(total, x);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T multiply(T a, T b) noexcept {
  return apply<pinned::multiply<T>>(a, b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T divide(T a, T b) noexcept {
  return apply<pinned::divide<T>>(a, b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T square_root(T x) noexcept {
  return apply<pinned::square_root<T>>(x);
}

template <real To, number From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE To round_to(From x) noexcept {
  if constexpr (real<From>) {
    return apply<pinned::round_to<To, From>>(x);
  } else {
    return pinned::round_to<To>(x);
  }
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T negate(T x) noexcept {
  return from_bits<T>(to_bits(x) ^ float_format<T>::sign);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bits_t<T> canonical_bits(T x) noexcept {
  return is_nan(x) ? bits_t<T>{float_format<T>::nan} : to_bits(x);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T magnitude(T x) noexcept {
  return from_bits<T>(magnitude_bits(x));
}

template <toward Where, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T whole(T x) noexcept {
  return from_bits<T>(on_bits<T>::template whole<Where>(to_bits(x)));
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool equal(T a, T b) noexcept {
  return !is_nan(a) && rank(a) == rank(b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool less(T a, T b) noexcept {
  return !is_nan(a) && !is_nan(b) && rank(a) < rank(b);
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE bool less_equal(T a, T b) noexcept {
  return !is_nan(a) && !is_nan(b) && rank(a) <= rank(b);
}

}  // namespace samebits::SAMEBITS_DETAIL::guarded
