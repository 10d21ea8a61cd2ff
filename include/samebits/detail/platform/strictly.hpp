// Between `strict<T>` and the operations that this file's flags allow.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/guarded.hpp>
#include <samebits/detail/platform/on_bits.hpp>
#include <samebits/detail/platform/unfused.hpp>

namespace samebits::SAMEBITS_DETAIL {

#if SAMEBITS_GUARDS || defined(__CUDA_ARCH__)
namespace strictly = guarded;
#else
namespace strictly = unfused;
#endif

template <class T>
concept holds_real = real<plain_t<T>>;

/// In a constant expression, plain operators round as written under any flags.
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr bool compiling() noexcept {
  return __builtin_is_constant_evaluated();
}

/// The result of one of those operations, which a `strict` takes as it is.
template <real T>
struct computed {
  T value;
};

/// How an argument is passed. Device code can use the value of a global constant, but not its
/// address.
#if defined(__CUDA_ARCH__)
template <class T>
using passed = T;
#else
template <class T>
using passed = const T&;
#endif

/// The number in `x`, whichever NaN that is. Were it read as a member, or from a copy, GCC would
/// misjudge how arrays can overlap, and jam nested loops together instead of vectorising them.
template <number_or_strict T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr plain_t<T> held(const T& x) noexcept {
  return compiling() ? __builtin_bit_cast(plain_t<T>, x) : *reinterpret_cast<const plain_t<T>*>(&x);
}

template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr bits_t<T> held_bits(const T& x) noexcept {
  return compiling() ? __builtin_bit_cast(bits_t<T>, x) : strictly::to_bits(held(x));
}

template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr bool holds_nan(const T& x) noexcept {
  return on_bits<plain_t<T>>::is_nan(held_bits(x));
}

template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr T with_bits(bits_t<T> bits) noexcept {
  return compiling() ? __builtin_bit_cast(T, bits) : strictly::from_bits<T>(bits);
}

template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr bits_t<T> observed_bits(const T& x) noexcept {
  if (!compiling()) return strictly::canonical_bits(held(x));
  return holds_nan(x) ? bits_t<T>{float_format<plain_t<T>>::nan} : held_bits(x);
}

/// The number in `x`, with the canonical NaN.
template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr plain_t<T> observed(const T& x) noexcept {
  return with_bits<plain_t<T>>(observed_bits(x));
}

/// A function's result for arguments of type `T`.
template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr T result_as(plain_t<T> x) noexcept {
  if constexpr (real<T>) {
    return observed(x);
  } else {
    return computed<plain_t<T>>{x};
  }
}

template <holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr T result_from(bits_t<T> bits) noexcept {
  return result_as<T>(with_bits<plain_t<T>>(bits));
}

template <real To, number From>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr To rounded_to(From x) noexcept {
  return compiling() ? static_cast<To>(x) : strictly::round_to<To>(x);
}

template <toward Where, holds_real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE constexpr T whole_number(const T& x) noexcept {
  return compiling() ? result_from<T>(on_bits<plain_t<T>>::template whole<Where>(held_bits(x)))
                     : result_as<T>(strictly::whole<Where>(held(x)));
}

/// The type of a function of an `A` and a `B`: the strict one, if there is one.
template <class A, class B>
using joint_t = std::conditional_t<number<A>, B, A>;

/// Two of one type, or a `strict` and what its operators take beside it.
template <class A, class B>
concept real_pair =
    holds_real<joint_t<A, B>> &&
    (std::same_as<A, B> || (!real<joint_t<A, B>> && std::is_convertible_v<A, joint_t<A, B>> &&
                            std::is_convertible_v<B, joint_t<A, B>>));

/// Where a thread's part of OpenMP's `max` or `min` starts.
template <real T>
strict<T> worst_for(bool greatest, const strict<T>& /*variable*/) noexcept {
  using format = float_format<T>;
  return result_from<strict<T>>(format::infinity | (greatest ? format::sign : 0));
}

/// Joins two such parts. A loop with `<` keeps whichever zero it meets first, so the sign of a zero
/// would show how the work was cut. So would skipping a part that has become NaN.
template <real T>
strict<T> best_of(bool greatest, const strict<T>& a, const strict<T>& b) noexcept {
  using rules = on_bits<T>;
  if (holds_nan(a) || holds_nan(b)) return result_from<strict<T>>(float_format<T>::nan);
  const bits_t<T> best = greatest ? rules::template extreme<true>(held_bits(a), held_bits(b))
                                  : rules::template extreme<false>(held_bits(a), held_bits(b));
  return result_from<strict<T>>(rules::magnitude(best) == 0 ? 0 : best);
}

#if SAMEBITS_OPENMP_REDUCES_CLASSES
[[gnu::error(
    "samebits: OpenMP's sum or product of strict values depends on the thread count; reduce a "
    "samebits::exact_accumulator, or call samebits::sum or samebits::reduce")]] void
order_would_show();
#endif

}  // namespace samebits::SAMEBITS_DETAIL
