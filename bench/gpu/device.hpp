// Device memory and CUDA's failures, for both sides of a comparison.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <vector>

namespace gpu_bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

/// Copies share the memory.
template <class T>
class device_array {
 public:
  /// Zeros.
  explicit device_array(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, size * sizeof(T)));
    memory_.reset(memory, cudaFree);
    check(cudaMemset(memory, 0, size * sizeof(T)));
  }

  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyDefault));
  }

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDefault));
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

}  // namespace gpu_bench
