// The exponential of the activations and of entropy. It works in the result's type alone, as double
// is slow on most GPUs.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/activations/coefficients.hpp>
#include <samebits/detail/ops/generate/coefficients.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/activations/decay.inl>
#include <samebits/detail/simd/each_isa.inl>
