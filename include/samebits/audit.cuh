// The audit calls, also for contexts with cuda_grid. It needs nvcc.
#pragma once

#include <samebits/audit.hpp>
#include <samebits/detail/audit/manifest.cuh>
#include <samebits/detail/ops/digest/device.cuh>
