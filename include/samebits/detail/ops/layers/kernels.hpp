// The networks' own kernels, for each instruction set. The one-lane case is also the GPU's.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/elementary/kernels.hpp>
#include <samebits/detail/ops/layers/jobs.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/detail/simd/storage.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/layers/kernels.inl>
#include <samebits/detail/simd/each_isa.inl>
