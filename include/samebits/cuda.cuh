// Everything for the host, and the GPU schedule and block primitives. It needs nvcc.
#pragma once

#include <samebits/cuda/block_reduce.cuh>
#include <samebits/cuda/block_scan.cuh>
#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/cuda/workspace.cuh>
#include <samebits/detail/ops/digest/device.cuh>
#include <samebits/detail/ops/dropout/device.cuh>
#include <samebits/detail/ops/extremes/device.cuh>
#include <samebits/detail/ops/generate/device.cuh>
#include <samebits/detail/ops/histogram/device.cuh>
#include <samebits/detail/ops/matmul/device.cuh>
#include <samebits/detail/ops/scan/device.cuh>
#include <samebits/detail/ops/scatter/device.cuh>
#include <samebits/detail/ops/scatter_add/device.cuh>
#include <samebits/detail/ops/shuffle/device.cuh>
#include <samebits/detail/ops/statistics/device.cuh>
#include <samebits/detail/ops/totals/device.cuh>
#include <samebits/detail/ops/transform/device.cuh>
#include <samebits/detail/ops/while_loop/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/detail/prim/lines/device.cuh>
#include <samebits/samebits.hpp>
