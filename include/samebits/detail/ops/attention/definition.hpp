// The arithmetic of attention, for each instruction set. `scalar::attend` is also the device's.
#pragma once

#include <concepts>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/attention/definition.inl>
#include <samebits/detail/simd/each_isa.inl>
