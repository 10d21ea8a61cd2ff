// The networks' own kernels, for each instruction set. The one-lane case is also the GPU's.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/algorithm/row_formula.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/float_bits.hpp>
#include <samebits/core/number.hpp>
#include <samebits/math/kernels.hpp>
#include <samebits/nn/kernels/jobs.hpp>
#include <samebits/simd/simd.hpp>
#include <samebits/simd/storage.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/nn/kernels/kernels.inl>
#include <samebits/simd/each_isa.inl>
