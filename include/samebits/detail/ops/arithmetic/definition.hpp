// The element-wise formulas share one kernel: they wait for memory, not for the choice among them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Of a and b. In a gradient, a is that of the function's result, and b is the result.
enum class formula : std::uint8_t {
  sum,
  difference,
  product,
  quotient,
  relu,
  relu_gradient,
  tanh_gradient,
  sigmoid_gradient,
  sqrt_gradient,
};

template <real T>
struct arithmetic_job {
  using value_type = T;
  static constexpr std::size_t cost = 1;

  /// Without `data` it is `constant`.
  struct operand {
    const T* data;
    T constant;
    bool repeats;  ///< along the lines
  };

  walk<3> views;  ///< out, a and b
  formula what;
  bool accumulates;
  T* out;
  operand a;
  operand b;

  [[nodiscard]] bool suits_lanes() const noexcept {
    return views.step(0) == 1 && views.step(1) <= 1 && views.step(2) <= 1;
  }
};

SAMEBITS_PREBUILD_LANEWISE(arithmetic_job);

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/arithmetic/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>
