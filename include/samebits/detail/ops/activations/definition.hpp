// GELU, SiLU and their slopes, each times an optional factor.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/activations/decay.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The identity serves the host alone, which multiplies 16-bit values in a pass of its own.
enum class curve : std::uint8_t { identity, silu, gelu, gelu_tanh };

struct activation {
  curve shape;
  bool is_slope = false;
};

template <stored_real S>
struct activation_job {
  static constexpr std::size_t cost = 4;

  walk<3> views;  ///< out, x and the factor
  activation what;
  S* out;
  const S* x;
  const S* factor;  ///< or null. It multiplies a value as `S` would store it, and a slope as it is
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/activations/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL::scalar::lanewise {

/// The device's kernel. The host has loops of its own, which make these choices once.
template <stored_real S>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE void apply(const activation_job<S>& job,
                                                const place<3>& at) noexcept {
  using T = arithmetic_t<S>;
  const auto [shape, is_slope] = job.what;
  T values[] = {widened(job.x[at[1]])};
  if (shape == curve::silu) decay::activate_lanes<curve::silu, T>(values, is_slope);
  if (shape == curve::gelu) decay::activate_lanes<curve::gelu, T>(values, is_slope);
  if (shape == curve::gelu_tanh) decay::activate_lanes<curve::gelu_tanh, T>(values, is_slope);
  T y = values[0];
  if (job.factor != nullptr) {
    if (real16<S> && !is_slope) y = widened(detail::narrowed<S>(y));
    y = multiply(y, widened(job.factor[at[2]]));
  }
  job.out[at[0]] = detail::narrowed<S>(y);
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::lanewise
