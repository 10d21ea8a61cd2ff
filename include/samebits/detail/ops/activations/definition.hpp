// GELU, SiLU and their slopes, each times an optional factor.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/half.hpp>
#include <samebits/detail/ops/activations/decay.hpp>
#include <samebits/detail/prim/element_kind.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The identity serves the host alone, which multiplies 16-bit values in a pass of its own.
enum class curve : std::uint8_t { identity, silu, gelu, gelu_tanh };

struct activation {
  curve shape;
  bool is_slope = false;
};

struct activation_job {
  activation what;
  bool has_factor;
  element_kind rounding;  ///< if it has 16 bits, a value is rounded to it before the factor
};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/activations/definition.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL::scalar::decay {

/// The device's kernel. The host has loops of its own, which make these choices once.
template <real T>
SAMEBITS_HOST_DEVICE SAMEBITS_INLINE T activate_one(const activation_job& job, T x,
                                                    T factor) noexcept {
  const auto [shape, is_slope] = job.what;
  T values[] = {x};
  if (shape == curve::silu) activate_lanes<curve::silu, T>(values, is_slope);
  if (shape == curve::gelu) activate_lanes<curve::gelu, T>(values, is_slope);
  if (shape == curve::gelu_tanh) activate_lanes<curve::gelu_tanh, T>(values, is_slope);
  T y = values[0];
  if constexpr (sizeof(T) == 4) {
    if (job.rounding == element_kind::half) y = widened(half{y});
    if (job.rounding == element_kind::bfloat16) y = widened(bfloat16{y});
  }
  return job.has_factor ? multiply(y, factor) : y;
}

}  // namespace samebits::SAMEBITS_DETAIL::scalar::decay
