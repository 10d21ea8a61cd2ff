// Converting and combining values in device code. These functions are __device__ alone, so that a
// host-only callable is an error where nvcc would otherwise warn and emit an empty kernel.
#pragma once

#include <thrust/version.h>
#if THRUST_MAJOR_VERSION < 3
#include <thrust/functional.h>
#endif

#include <concepts>
#include <type_traits>

#include <cuda/functional>
#include <cuda/std/functional>

#include <samebits/core/operators.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

// CUB's Sum, Min and Max are aliases of these operators, as are Thrust's from CCCL 3 on.
template <class T>
struct stand_in<::cuda::std::plus<T>> : stands_in_for<plus, T> {};
template <class T>
struct stand_in<::cuda::std::multiplies<T>> : stands_in_for<multiplies, T> {};

/// What CCCL's minimum and maximum make of NaN and of the two zeros depends on its release.
template <class T>
concept may_compare_reals = std::is_void_v<T> || stored_real<plain_t<T>>;

template <may_compare_reals T>
struct stand_in<::cuda::minimum<T>> : stands_in_for<minimum, T> {};
template <may_compare_reals T>
struct stand_in<::cuda::maximum<T>> : stands_in_for<maximum, T> {};

#if THRUST_MAJOR_VERSION < 3
template <class T>
struct stand_in<thrust::plus<T>> : stands_in_for<plus, T> {};
template <class T>
struct stand_in<thrust::multiplies<T>> : stands_in_for<multiplies, T> {};
template <may_compare_reals T>
struct stand_in<thrust::minimum<T>> : stands_in_for<minimum, T> {};
template <may_compare_reals T>
struct stand_in<thrust::maximum<T>> : stands_in_for<maximum, T> {};
#endif

/// Stops the compilation, and says why, unless threads can hand a `T` to each other as bytes.
template <class T>
consteval bool allowed_on_device() noexcept {
  static_assert(std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> &&
                    std::is_default_constructible_v<T>,
                "samebits: on the GPU, the values of a reduction travel as bytes; give their type "
                "a default constructor, and a trivial copy constructor and destructor");
  return true;
}

/// `convert` between numbers, and `static_cast` between other types.
template <class To, class From>
__device__ SAMEBITS_INLINE To device_cast(const From& from) {
  if constexpr (convertible_number<To> && convertible_number<From>) {
    return convert<To>(from);
  } else {
    static_assert(allowed_cast<To, From>());
    return static_cast<To>(from);
  }
}

/// One node. With a pinned operator, a NaN is not yet the canonical one.
template <class T, class Op>
__device__ SAMEBITS_INLINE T device_combine([[maybe_unused]] const Op& op, T left, T right) {
  if constexpr (pinned_operator<Op>) {
    return Op::apply(left, right);
  } else {
    return device_cast<T>(op(left, right));
  }
}

/// The value of a whole tree, as it leaves the library.
template <class Op, class T>
__device__ SAMEBITS_INLINE T device_finished(T value) {
  if constexpr (pinned_operator<Op> && std::same_as<T, float>) {
    // `canonical`, in two instructions and without a branch: a scan pays this for each element.
    asm("{ .reg .pred p; setp.nan.f32 p, %1, %1; selp.f32 %0, 0f7FC00000, %1, p; }"
        : "=f"(value)
        : "f"(value));
    return value;
  } else if constexpr (pinned_operator<Op>) {
    return canonical(value);
  } else {
    return value;
  }
}

/// Room for values in shared memory, where constructors are not allowed.
template <class T, int Count>
struct raw_array {
  alignas(T) unsigned char bytes[sizeof(T) * Count];

  template <class As = T>
  __device__ SAMEBITS_INLINE As* data() noexcept {
    return reinterpret_cast<As*>(bytes);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
