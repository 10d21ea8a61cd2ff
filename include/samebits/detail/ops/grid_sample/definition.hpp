// Where grid_sample's points lie, for each instruction set. The one-lane case is also the device's.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/grid_sample/job.hpp>
#include <samebits/detail/ops/resample/definition.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/simd/simd.hpp>

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/grid_sample/definition.inl>
#include <samebits/detail/simd/each_isa.inl>
