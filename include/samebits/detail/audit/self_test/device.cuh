// The self test's memory on the GPU.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <samebits/cuda.cuh>
#include <samebits/detail/audit/self_test/bench.hpp>

namespace samebits::SAMEBITS_DETAIL::self_test {

template <>
class memory<cuda_grid> {
 public:
  explicit memory(const cuda_grid& how) : stream_(how.stream()) {}
  ~memory() {
    for (void* block : blocks_) static_cast<void>(cudaFree(block));
  }

  memory(const memory&) = delete;
  memory& operator=(const memory&) = delete;

  void* copy_in(std::span<const std::byte> bytes) {
    void*& block = blocks_.emplace_back();
    check_cuda("self_test", "allocating memory", cudaMalloc(&block, bytes.size()));
    copy(bytes, block, cudaMemcpyHostToDevice);
    return block;
  }

  void copy_out(std::span<const std::byte> from, void* to) const {
    copy(from, to, cudaMemcpyDeviceToHost);
  }

 private:
  void copy(std::span<const std::byte> from, void* to, cudaMemcpyKind kind) const {
    check_cuda("self_test", "a copy", cudaMemcpyAsync(to, from.data(), from.size(), kind, stream_));
    check_cuda("self_test", "waiting for the stream", cudaStreamSynchronize(stream_));
  }

  cudaStream_t stream_;
  std::vector<void*> blocks_;
};

}  // namespace samebits::SAMEBITS_DETAIL::self_test
