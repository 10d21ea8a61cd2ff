// The functions of two arguments at ordinary values, for each instruction set.
#pragma once

#include <concepts>
#include <cstdint>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/bivariate/coefficients.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/single.hpp>

namespace samebits::SAMEBITS_DETAIL {

struct pow_function {};
struct hypot_function {};
struct atan2_function {};

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/bivariate/attempts.inl>
#include <samebits/detail/simd/each_isa.inl>
#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/bivariate/attempts.inl>
#include <samebits/detail/simd/single.inl>
