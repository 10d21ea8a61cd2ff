// The arithmetic of the losses, for each instruction set. `scalar::loss` is also the device's.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/losses/definition.inl>
#include <samebits/detail/simd/each_isa.inl>
