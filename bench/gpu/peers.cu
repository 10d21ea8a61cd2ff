#if !defined(WITHOUT_CUBLAS)
#include <cublas_v2.h>
#endif
#if !defined(WITHOUT_CURAND)
#include <curand.h>
#endif
#if __has_include(<curand_kernel.h>)
#include <curand_kernel.h>
#endif

#include <cmath>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "device.hpp"
#include "peers.hpp"

namespace gpu_bench {
namespace {

constexpr unsigned threads = 256;

/// Both libraries call success 0.
[[maybe_unused]] void check_library(const char* library, int status) {
  if (status != 0) throw std::runtime_error{library + (" gave status " + std::to_string(status))};
}

/// CUB's two phases: the first asks how much scratch memory the second needs.
template <class Phase>
call with_scratch(Phase phase) {
  std::size_t bytes = 0;
  check(phase(nullptr, bytes));
  return [phase, bytes, scratch = device_array<char>{bytes}]() mutable {
    check(phase(scratch.data(), bytes));
  };
}

__global__ void add_rows(const int* index, const float* values, unsigned count, unsigned shift,
                         float* out) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  if (i >= count) return;
  const auto row = static_cast<unsigned>(index[i >> shift]);
  atomicAdd(out + (row << shift) + (i & ((1U << shift) - 1)), values[i]);
}

}  // namespace

template <class T>
call cub_sum(const T* x, int count, T* out) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, x, out, count);
  });
}

template <class T>
call cub_gpu_to_gpu_sum([[maybe_unused]] const T* x, [[maybe_unused]] int count,
                        [[maybe_unused]] T* out) {
#if CUB_VERSION >= 300100
  return [=] {
    namespace execution = cuda::execution;
    check(cub::DeviceReduce::Sum(x, out, count,
                                 execution::require(execution::determinism::gpu_to_gpu)));
  };
#else
  return {};
#endif
}

template <class T>
call cub_scan(const T* x, int count, T* out) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, count);
  });
}

template call cub_sum(const float*, int, float*);
template call cub_sum(const double*, int, double*);
template call cub_gpu_to_gpu_sum(const float*, int, float*);
template call cub_gpu_to_gpu_sum(const double*, int, double*);
template call cub_scan(const float*, int, float*);
template call cub_scan(const double*, int, double*);

call atomic_scatter_add(const int* index, const float* values, int count, int columns, float* out) {
  const auto all = static_cast<unsigned>(count * columns);
  const auto shift = static_cast<unsigned>(__builtin_ctz(static_cast<unsigned>(columns)));
  return [=] {
    add_rows<<<(all + threads - 1) / threads, threads>>>(index, values, all, shift, out);
    check(cudaGetLastError());
  };
}

#if __has_include(<curand_kernel.h>)

namespace {

__global__ void draw_normals(float4* out, unsigned count) {
  const unsigned first = blockIdx.x * threads + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(42, first, 0, &state);
  for (unsigned i = first; i < count; i += gridDim.x * threads) out[i] = curand_normal4(&state);
}

}  // namespace

call curand_kernel_normals(float* out, int count) {
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  return [=] {
    draw_normals<<<8 * static_cast<unsigned>(processors), threads>>>(
        reinterpret_cast<float4*>(out), static_cast<unsigned>(count / 4));
    check(cudaGetLastError());
  };
}

#else

call curand_kernel_normals(float*, int) { return {}; }

#endif

#if defined(WITHOUT_CURAND)

call curand_library_normals(float*, int) { return {}; }

#else

call curand_library_normals(float* out, int count) {
  curandGenerator_t made = nullptr;
  check_library("cuRAND", curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  return [=, generator = std::shared_ptr<curandGenerator_st>{made, curandDestroyGenerator}] {
    check_library("cuRAND", curandGenerateNormal(generator.get(), out,
                                                 static_cast<std::size_t>(count), 0, 1));
  };
}

#endif

#if defined(WITHOUT_CUBLAS)

call cublas_product(const float*, const float*, int, float*) { return {}; }
call cublas_linear(const void*, const void*, int, int, float*) { return {}; }
call cublas_attention(const attention_shape&, const float*, const float*, const float*, float*) {
  return {};
}

#else

namespace {

struct higher {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// A block for each row.
__global__ void softmax_rows(float* scores, unsigned queries, unsigned keys, bool causal) {
  using reducer = cub::BlockReduce<float, threads>;
  __shared__ reducer::TempStorage storage;
  __shared__ float peak;
  __shared__ float inverse;
  float* const row = scores + std::size_t{blockIdx.x} * keys;
  const unsigned seen = causal ? blockIdx.x % queries + keys - queries + 1 : keys;
  float own = -INFINITY;
  for (unsigned j = threadIdx.x; j < seen; j += threads) own = fmaxf(own, row[j]);
  own = reducer{storage}.Reduce(own, higher{});
  if (threadIdx.x == 0) peak = own;
  __syncthreads();
  own = 0;
  for (unsigned j = threadIdx.x; j < seen; j += threads) own += __expf(row[j] - peak);
  own = reducer{storage}.Sum(own);
  if (threadIdx.x == 0) inverse = 1 / own;
  __syncthreads();
  for (unsigned j = threadIdx.x; j < keys; j += threads) {
    row[j] = j < seen ? __expf(row[j] - peak) * inverse : 0;
  }
}

constexpr float one = 1;
constexpr float zero = 0;

std::shared_ptr<cublasContext> cublas_handle() {
  cublasHandle_t made = nullptr;
  check_library("cuBLAS", cublasCreate(&made));
  std::shared_ptr<cublasContext> handle{made, cublasDestroy};
  // The default mode keeps all of FP32's bits, and unlike the pedantic one forbids no fast kernel.
  check_library("cuBLAS", cublasSetMathMode(made, CUBLAS_DEFAULT_MATH));
  return handle;
}

}  // namespace

call cublas_product(const float* a, const float* b, int side, float* c) {
  return [=, handle = cublas_handle()] {
    check_library("cuBLAS", cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side,
                                        &one, b, side, a, side, &zero, c, side));
  };
}

call cublas_linear(const void* x, const void* weight, int rows, int side, float* y) {
  return [=, handle = cublas_handle()] {
    check_library("cuBLAS",
                  cublasGemmEx(handle.get(), CUBLAS_OP_T, CUBLAS_OP_N, side, rows, side, &one,
                               weight, CUDA_R_16BF, side, x, CUDA_R_16BF, side, &zero, y,
                               CUDA_R_32F, side, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
}

call cublas_attention(const attention_shape& shape, const float* q, const float* k, const float* v,
                      float* out) {
  // The heads of a group are the rows of one product, so they share the read of their keys.
  const int products = shape.batches * shape.key_heads;
  const int rows = shape.heads / shape.key_heads * shape.queries;
  const int keys = shape.keys;
  const int width = shape.width;
  const long long of_q = 1LL * rows * width;
  const long long of_k = 1LL * keys * width;
  const long long of_scores = 1LL * rows * keys;
  const float scale = 1 / std::sqrt(static_cast<float>(width));
  const device_array<float> scores{static_cast<std::size_t>(products * of_scores)};
  return [=, handle = cublas_handle()] {
    check_library("cuBLAS",
                  cublasSgemmStridedBatched(handle.get(), CUBLAS_OP_T, CUBLAS_OP_N, keys, rows,
                                            width, &scale, k, width, of_k, q, width, of_q, &zero,
                                            scores.data(), keys, of_scores, products));
    softmax_rows<<<static_cast<unsigned>(products * rows), threads>>>(
        scores.data(), static_cast<unsigned>(shape.queries), static_cast<unsigned>(keys),
        shape.causal);
    check(cudaGetLastError());
    check_library("cuBLAS",
                  cublasSgemmStridedBatched(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, width, rows,
                                            keys, &one, v, width, of_k, scores.data(), keys,
                                            of_scores, &zero, out, width, of_q, products));
  };
}

#endif

}  // namespace gpu_bench
