// The audit calls, also for contexts with cuda_grid. It needs nvcc.
#pragma once

#include <samebits/audit.hpp>
#include <samebits/audit/manifest.cuh>
#include <samebits/cuda/digest.cuh>
