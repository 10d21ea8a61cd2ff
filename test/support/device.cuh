// What the CUDA tests share.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <samebits/cuda.cuh>

namespace test {

template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32>
using gpu_context = samebits::context<Engine, Reduction, samebits::cuda_grid>;

/// A context of seed 42 on the null stream.
template <class Reduction = samebits::fixed_tree, class Engine = samebits::philox4x32>
inline const gpu_context<Reduction, Engine> gpu{42};

template <class T>
std::span<T> span_of(thrust::device_vector<T>& values) {
  return {values.data().get(), values.size()};
}

/// A copy on the host, after all work on the device.
template <class T>
std::vector<T> read(const thrust::device_vector<T>& values) {
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  std::vector<T> copied(values.size());
  REQUIRE(cudaMemcpy(copied.data(), values.data().get(), copied.size() * sizeof(T),
                     cudaMemcpyDefault) == cudaSuccess);
  return copied;
}

/// Zeros on the device. Thrust's own constructor would build a kernel for each type.
template <class T>
thrust::device_vector<T> zeros(std::size_t count) {
  return thrust::device_vector<T>(std::vector<T>(count));
}

/// Whether the device is an interpreter, for which the largest cases are too slow.
inline bool is_simulated() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess &&
         std::string_view{properties.name} == "ptxsim";
}

inline std::size_t multiprocessors() {
  int count = 0;
  REQUIRE(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0) == cudaSuccess);
  return static_cast<std::size_t>(count);
}

/// A stream that does not wait for the null stream.
class own_stream {
 public:
  own_stream() {
    REQUIRE(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking) == cudaSuccess);
  }
  ~own_stream() { cudaStreamDestroy(stream_); }

  own_stream(const own_stream&) = delete;
  own_stream& operator=(const own_stream&) = delete;

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

/// The graph of what `enqueue()` puts on the stream. Capture fails if that waits or calls
/// cudaMalloc.
class captured_graph {
 public:
  template <class Enqueue>
  captured_graph(cudaStream_t stream, const Enqueue& enqueue) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    enqueue();
    REQUIRE(cudaStreamEndCapture(stream, &graph_) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&runnable_, graph_) == cudaSuccess);
  }
  ~captured_graph() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }

  captured_graph(const captured_graph&) = delete;
  captured_graph& operator=(const captured_graph&) = delete;

  void launch() const { REQUIRE(cudaGraphLaunch(runnable_, stream_) == cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

}  // namespace test
