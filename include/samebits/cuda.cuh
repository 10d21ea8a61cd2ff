// Everything for the host, and the GPU schedule and block primitives. It needs nvcc.
#pragma once

#include <samebits/cuda/block_reduce.cuh>
#include <samebits/cuda/block_scan.cuh>
#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/digest.cuh>
#include <samebits/cuda/dropout.cuh>
#include <samebits/cuda/elementwise.cuh>
#include <samebits/cuda/extremes.cuh>
#include <samebits/cuda/fold.cuh>
#include <samebits/cuda/fold_lines.cuh>
#include <samebits/cuda/generate.cuh>
#include <samebits/cuda/matmul.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/cuda/scan.cuh>
#include <samebits/cuda/scatter.cuh>
#include <samebits/cuda/shuffle.cuh>
#include <samebits/cuda/statistics.cuh>
#include <samebits/cuda/totals.cuh>
#include <samebits/cuda/while_loop.cuh>
#include <samebits/cuda/workspace.cuh>
#include <samebits/samebits.hpp>
