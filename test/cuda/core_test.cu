// The core algorithms on cuda_grid. One translation unit, since its parts share their kernels.
#include "cuda/core/elementwise.cuh"
#include "cuda/core/errors.cuh"
#include "cuda/core/operators.cuh"
#include "cuda/core/reductions.cuh"
#include "cuda/core/scratch.cuh"
#include "cuda/core/streams.cuh"
