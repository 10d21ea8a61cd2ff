// The audit calls on cuda_grid.
#include "cuda/audit/trace.cuh"
