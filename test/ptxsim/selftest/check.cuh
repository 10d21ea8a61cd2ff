// What the self-test programs share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

inline int checks = 0, failures = 0;

inline void check(bool ok, const char* what, const char* file, int line) {
  ++checks;
  if (!ok) std::printf("%s:%d: failed: %s\n", file, line, what), ++failures;
}

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CUDA(...) CHECK((__VA_ARGS__) == cudaSuccess)

inline int finish() {
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaGetLastError());
  std::printf("%d checks, %d failed\n", checks, failures);
  return failures != 0;
}

template <class To, class From>
__host__ __device__ To as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// An array in device memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t size) : size_(size) { cudaMalloc(&data_, size * sizeof(T)); }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  operator T*() const { return data_; }
  T* get() const { return data_; }

  std::vector<T> host() const {
    std::vector<T> values(size_);
    cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  T* data_;
  size_t size_;
};

inline std::mt19937_64 generator(1);

// Whole numbers in [-limit, limit], whose sums are exact in any order.
template <class T>
std::vector<T> wholeNumbers(size_t count, long limit) {
  std::vector<T> values(count);
  for (T& value : values) value = T(long(generator() % (2 * limit + 1)) - limit);
  return values;
}

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

template <class T>
std::vector<T> prefixSums(std::vector<T> values) {
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

template <class F>
__global__ void forEachKernel(int count, F f) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) f(i);
}

// Returns f(0) ... f(count - 1), computed on the device.
template <class T, class F>
std::vector<T> onDevice(int count, F f) {
  Buffer<T> results(count);
  forEachKernel<<<(count + 127) / 128, 128>>>(
      count, [f, out = results.get()] __device__(int i) { out[i] = f(i); });
  return results.host();
}
