// What dropout makes of one element, on the host and the device.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/generate/method.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/random/bernoulli.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/dropout/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

template <real T>
struct dropout_plan {
  method_sampler<bernoulli_method<bits_t<T>>> dropped;
  T scale;
};

/// One element, in the type in which it is stored.
template <stored_real Stored, real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE Stored drop_one(Stored x, bits_t<T> dropped,
                                                     T scale) noexcept {
  const T value = scalar::sampling::after_dropout<T>(widened(x), dropped, scale);
  if constexpr (real16<Stored>) {
    return narrowed<Stored>(value);
  } else {
    return value;
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
