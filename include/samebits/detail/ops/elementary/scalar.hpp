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


/// `float`, `double`, or `strict` of either.
template <class T>
concept real_or_strict = real<detail::plain_t<T>>;

/// Whether a subnormal can count in `F` of `x`. A double has low parts far below itself. Only the
/// two functions that decay have tiny results elsewhere, and they soon reach 0 in any mode.
template <class F, real T>
SAMEBITS_INLINE bool nears_subnormals(T x) noexcept {
  constexpr bool is_float = std::same_as<T, float>;
  if constexpr (std::same_as<F, exp_function> || std::same_as<F, sigmoid_function>) {
    constexpr auto first = __builtin_bit_cast(bits_t<T>, T{is_float ? -87 : -700});
    constexpr auto last = __builtin_bit_cast(bits_t<T>, T{is_float ? -110 : -750});
    return to_bits(x) - first < last - first;
  } else {
    return is_tiny<is_float ? -100 : -200>(x);
  }
}

/// The function `F` as a callable.
template <class F>
struct elementary {
  template <real_or_strict T>
  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    const auto value = static_cast<plain_t<T>>(x);
#if !defined(__CUDA_ARCH__)
    if (nears_subnormals<F>(value)) [[unlikely]] {
      return without_flushing<scalar::math::apply<F, plain_t<T>>>(value);
    }
#endif
    return scalar::math::apply<F>(value);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
