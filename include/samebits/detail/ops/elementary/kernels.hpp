// The elementary functions' kernels, for each instruction set.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/elementary/coefficients.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/pinned.hpp>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct exp_function {};
struct expm1_function {};
struct log_function {};
struct log1p_function {};
struct sin_function {};
struct cos_function {};
struct sinpi_function {};
struct cospi_function {};
struct tanh_function {};
struct sigmoid_function {};
struct erf_function {};
struct sqrt_function {};
struct rsqrt_function {};

using binary64 = float_format<double>;

/// Rounding to odd truncates, and sets the last bit if that changed the value.
enum class rounding : std::uint8_t { nearest, odd };

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/elementary/kernels.inl>
#include <samebits/detail/simd/each_isa.inl>
