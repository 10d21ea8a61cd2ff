// The element-wise formulas. The device has one kernel for all, which waits for memory and not for
// the choice among them. The host has a loop for each.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/on_bits.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// In the order of their numbers of inputs. In a gradient, the first is that of the result.
enum class formula : std::uint8_t {
  relu,
  magnitude,
  sign,
  floor,
  ceil,
  trunc,
  round,
  round_even,

  sum,
  difference,
  product,
  quotient,
  relu_gradient,
  tanh_gradient,
  sigmoid_gradient,
  sqrt_gradient,
  minimum,
  maximum,
  less,
  less_equal,
  equal,
  not_equal,
  fmod,
  modulo,

  where,
  clamp,
  leaky,
  multiply_add,
  lerp,
};

inline constexpr std::size_t formula_count = static_cast<std::size_t>(formula::lerp) + 1;

template <formula What>
inline constexpr std::size_t inputs_of = What < formula::sum     ? 1
                                         : What < formula::where ? 2
                                                                 : 3;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/arithmetic/definition.inl>
#include <samebits/detail/simd/each_isa.inl>
