// An elementary function of one number.
#pragma once

#include <concepts>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/unflushed.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Whether a subnormal can count in `F` of `x`, whose low parts are far below itself. Only the
/// functions that decay have tiny results elsewhere, and they soon reach 0 in any mode.
template <class F>
SAMEBITS_INLINE bool nears_subnormals([[maybe_unused]] double x) noexcept {
  if constexpr (std::same_as<F, sigmoid_function>) {
    return false;  // they lie beyond its `usual_limit`
  } else if constexpr (requires { F::first_tiny; }) {
    return to_bits(x) - F::first_tiny < F::last_tiny - F::first_tiny;
  } else {
    return is_tiny<-200>(x);
  }
}

/// The function `F` as a callable.
template <class F>
struct elementary {
  template <real_or_strict T>
  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    const auto value = __builtin_bit_cast(plain_t<T>, x);  // the kernels take any NaN
#if !defined(__CUDA_ARCH__)
    if constexpr (std::same_as<plain_t<T>, double> && !std::same_as<F, sqrt_function>) {
      if (nears_subnormals<F>(value)) [[unlikely]] {
        return __builtin_bit_cast(T, scalar::math::apply_slowly<F>(value));
      }
    }
#endif
    return __builtin_bit_cast(T, scalar::math::apply<F>(value));
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
