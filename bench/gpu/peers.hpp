// What samebits is compared with. Each function prepares a call, which then only enqueues work on
// the null stream. All pointers are to device memory. The call is empty if its library is missing.
#pragma once

#include <functional>

#include "host.hpp"

namespace gpu_bench {

using call = std::function<void()>;

template <class T>
call cub_sum(const T* x, int count, T* out);

/// Empty before CCCL 3.1, which brought that mode.
template <class T>
call cub_gpu_to_gpu_sum(const T* x, int count, T* out);

template <class T>
call cub_scan(const T* x, int count, T* out);

/// Adds row i of `values` to row index[i] of `out`. `columns` is a power of two.
call atomic_scatter_add(const int* index, const float* values, int count, int columns, float* out);

/// cuRAND's Philox from a kernel, four values to a store. `count` is a multiple of 4.
call curand_kernel_normals(float* out, int count);

// These call binary libraries, which an emulator of the CUDA runtime cannot run.

call curand_library_normals(float* out, int count);

/// Square and row-major, without tensor cores.
call cublas_product(const float* a, const float* b, int side, float* c);

/// `rows` of `x` times the transpose of a square `weight`. Both hold bfloat16, and tensor cores may
/// multiply them.
call cublas_linear(const void* x, const void* weight, int rows, int side, float* y);

/// Two batched products without tensor cores, and between them a softmax of all the scores in
/// place.
call cublas_attention(const attention_shape& shape, const float* q, const float* k, const float* v,
                      float* out);

}  // namespace gpu_bench
