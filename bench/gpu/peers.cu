#include <cublas_v2.h>
#include <curand.h>
#include <curand_kernel.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "device.hpp"
#include "peers.hpp"

namespace gpu_bench {
namespace {

constexpr unsigned threads = 256;

/// Both libraries call success 0.
void check_library(const char* library, int status) {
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

__global__ void draw_normals(float4* out, unsigned count) {
  const unsigned first = blockIdx.x * threads + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(42, first, 0, &state);
  for (unsigned i = first; i < count; i += gridDim.x * threads) out[i] = curand_normal4(&state);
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

call curand_kernel_normals(float* out, int count) {
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  return [=] {
    draw_normals<<<8 * static_cast<unsigned>(processors), threads>>>(
        reinterpret_cast<float4*>(out), static_cast<unsigned>(count / 4));
    check(cudaGetLastError());
  };
}

call curand_library_normals(float* out, int count) {
  curandGenerator_t made = nullptr;
  check_library("cuRAND", curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
  return [=, generator = std::shared_ptr<curandGenerator_st>{made, curandDestroyGenerator}] {
    check_library("cuRAND", curandGenerateNormal(generator.get(), out,
                                                 static_cast<std::size_t>(count), 0, 1));
  };
}

call cublas_product(const float* a, const float* b, int side, float* c) {
  cublasHandle_t made = nullptr;
  check_library("cuBLAS", cublasCreate(&made));
  const std::shared_ptr<cublasContext> handle{made, cublasDestroy};
  // The default mode keeps all of FP32's bits, and unlike the pedantic one forbids no fast kernel.
  check_library("cuBLAS", cublasSetMathMode(made, CUBLAS_DEFAULT_MATH));
  return [=] {
    const float one = 1;
    const float zero = 0;
    check_library("cuBLAS", cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side,
                                        &one, b, side, a, side, &zero, c, side));
  };
}

}  // namespace gpu_bench
