// Single IEEE 754 operations as plain operators, which a compiler can vectorise. They hold under
// any flags but those that SAMEBITS_GUARDS finds, and need the default mode. A NaN is any NaN.
//
// No operand and no result is a bare product, so there is nothing to fuse with the next sum. For
// that they use a -0 and a 1 whose values the compiler does not know: fused or not, a * b + -0 is
// the rounded product, and b * 1 + a the rounded sum. Files without FMA need that too, since a
// function's `target` attribute may bring it in.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/on_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>

#if !SAMEBITS_GUARDS && !defined(__CUDA_ARCH__)

// These undo the flags and pragmas that no macro shows. GCC then refuses to inline the functions
// into one with laxer options, so none of them may be SAMEBITS_INLINE.
#if defined(__clang__)
#pragma float_control(precise, on, push)
#else
#pragma GCC push_options
#pragma GCC reset_options
#endif

namespace samebits::SAMEBITS_DETAIL::unfused {

/// The words have a type of their own, so that no store of the user's can be taken to change them.
template <real T>
struct hidden_words {
  enum class word : bits_t<T> {};
  word zero{};
  word negative_zero{float_format<T>::sign};
  word one{float_format<T>::one};
};

// Each file has its own, and never writes them. Unlike a call, reading them can leave any loop, but
// not the `fp_scope` that it is in.
#if defined(__clang__)
// Were they `used` themselves, Clang would take any pointer to reach them.
static constinit hidden_words<float> hidden_floats;
static constinit hidden_words<double> hidden_doubles;

[[gnu::used]] static void never_called(const hidden_words<float>& floats,
                                       const hidden_words<double>& doubles) noexcept {
  hidden_floats.zero = floats.zero;
  hidden_floats.negative_zero = floats.negative_zero;
  hidden_floats.one = floats.one;
  hidden_doubles.zero = doubles.zero;
  hidden_doubles.negative_zero = doubles.negative_zero;
  hidden_doubles.one = doubles.one;
}
#else
[[gnu::used]] static constinit hidden_words<float> hidden_floats;
[[gnu::used]] static constinit hidden_words<double> hidden_doubles;
#endif

#define SAMEBITS_HIDDEN_BITS(name)                             \
  (sizeof(T) == 4 ? static_cast<bits_t<T>>(hidden_floats.name) \
                  : static_cast<bits_t<T>>(hidden_doubles.name))
#define SAMEBITS_HIDDEN(name) __builtin_bit_cast(T, SAMEBITS_HIDDEN_BITS(name))

#if defined(__FP_FAST_FMA) && defined(__FP_FAST_FMAF) && !defined(__clang__)
// As quick as they can be under -ffp-contract=off too. Clang's pragma sees to that by itself.
inline float multiply_add(float a, float b, float c) noexcept { return __builtin_fmaf(a, b, c); }
inline double multiply_add(double a, double b, double c) noexcept { return __builtin_fma(a, b, c); }
#else
template <real T>
inline T multiply_add(T a, T b, T c) noexcept {
  return a * b + c;
}
#endif

template <real T>
inline bits_t<T> to_bits(T x) noexcept {
  return __builtin_bit_cast(bits_t<T>, x);
}

template <real T>
inline T from_bits(bits_t<T> bits) noexcept {
  return __builtin_bit_cast(T, bits);
}

/// A plain number, bit for bit, as an operand. It may be a product of the user's.
template <real T>
inline T operand(T x) noexcept {
  if (__builtin_constant_p(x)) return x;
  return from_bits<T>(to_bits(x) ^ SAMEBITS_HIDDEN_BITS(zero));
}

template <real T>
inline T add(T a, T b) noexcept {
#if defined(__clang__)
  return a + b;
#else
  return multiply_add(b, SAMEBITS_HIDDEN(one), a);  // GCC turns x + x into a product
#endif
}

template <real T>
inline T subtract(T a, T b) noexcept {
  return a - b;
}

// Told to vectorise a loop, Clang regroups a running total, unless that is also multiplied.

template <real T>
inline T add_to(T total, T x) noexcept {
#if defined(__clang__)
  return total * SAMEBITS_HIDDEN(one) + x;
#else
  return add(total, x);
#endif
}

template <real T>
inline T subtract_from(T total, T x) noexcept {
#if defined(__clang__)
  return total * SAMEBITS_HIDDEN(one) - x;
#else
  return total - x;
#endif
}

template <real T>
inline T multiply(T a, T b) noexcept {
  return multiply_add(a, b, SAMEBITS_HIDDEN(negative_zero));
}

/// Division by a power of two becomes a product.
template <real T>
inline T divide(T a, T b) noexcept {
  return a / b + SAMEBITS_HIDDEN(negative_zero);
}

/// GCC would negate the terms of a fused sum instead, which gives the other zero.
template <real T>
inline T negate(T x) noexcept {
  return from_bits<T>(to_bits(x) ^ SAMEBITS_HIDDEN_BITS(negative_zero));
}

/// Clang's pragma reaches no choice between reals. Nor does it keep -fno-honor-nans from ruling out
/// a NaN that is passed or returned by value.
template <real T>
inline bits_t<T> canonical_bits(const T& x) noexcept {
#if defined(__clang__)
  return x != x ? float_format<T>::nan : to_bits(x);
#else
  return to_bits(x != x ? from_bits<T>(float_format<T>::nan) : x);
#endif
}

// It reaches no built-in function before Clang 19, and not fabs even there. The result at a NaN may
// then be undefined, and a root approximate.
#define SAMEBITS_BUILTIN(name, x)                              \
  (sizeof(T) == 4 ? __builtin_##name##f(static_cast<float>(x)) \
                  : static_cast<T>(__builtin_##name(x)))

template <real T>
inline T magnitude(T x) noexcept {
#if defined(__clang__)
  return from_bits<T>(on_bits<T>::magnitude(to_bits(x)));
#else
  return SAMEBITS_BUILTIN(fabs, x);
#endif
}

template <toward Where, real T>
inline T whole(const T& x) noexcept {
  const T rounded = Where == toward::below   ? SAMEBITS_BUILTIN(floor, x)
                    : Where == toward::above ? SAMEBITS_BUILTIN(ceil, x)
                    : Where == toward::zero  ? SAMEBITS_BUILTIN(trunc, x)
                                             : SAMEBITS_BUILTIN(round, x);
#if defined(__clang__) && __clang_major__ < 19
  return from_bits<T>(x != x ? to_bits(x) : to_bits(rounded));
#else
  return rounded;
#endif
}

/// A root that may set errno is not vectorised for plain numbers either.
template <real T>
inline T square_root(T x) noexcept {
#if defined(__clang__) && __clang_major__ >= 19
  return __builtin_elementwise_sqrt(x);
#elif !defined(__clang__) && defined(__NO_MATH_ERRNO__)
  return SAMEBITS_BUILTIN(sqrt, x);
#else
  return pinned::square_root(x);
#endif
}

template <real To, number T>
inline To round_to(T x) noexcept {
  if constexpr (real<T>) {
    // GCC 12's vectoriser can drop a bare conversion to float and back.
    if (!__builtin_constant_p(x)) x += SAMEBITS_HIDDEN(negative_zero);
  }
  return static_cast<To>(x);
}

template <real T>
inline bool equal(T a, T b) noexcept {
  return a == b;
}

template <real T>
inline bool less(T a, T b) noexcept {
  return a < b;
}

template <real T>
inline bool less_equal(T a, T b) noexcept {
  return a <= b;
}

}  // namespace samebits::SAMEBITS_DETAIL::unfused

#undef SAMEBITS_BUILTIN
#undef SAMEBITS_HIDDEN
#undef SAMEBITS_HIDDEN_BITS

#if defined(__clang__)
#pragma float_control(pop)
#else
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 2618  // it forgets the push at the reset, but passes all three on
#endif
#pragma GCC pop_options
#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif
#endif

#endif
