// What the api_*.cpp files share: locking, error reporting, streams and registered symbols.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <mutex>

#include "common.hpp"

// The entry point used under --default-stream per-thread behaves as the ordinary one.
#define PTXSIM_ALIAS(name, suffix) \
  extern "C" decltype(name) name##suffix __attribute__((alias(#name)))

namespace ptxsim {

struct Allocation;

// API functions fail by throwing a cudaError_t.
inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw error;
}

// Runs the body of an API function under the global lock and records its error.
cudaError_t query(const std::function<void()>& body);

// The same, but fails once a kernel has faulted.
cudaError_t api(const std::function<void()>& body);

// Prints a fault. Ends the process, unless hardware would only report an error or --keep-going is
// set.
cudaError_t report(const Fault& fault);

extern cudaError_t stickyError;

using Work = std::function<void()>;

// Queues work, or records it if the stream is capturing. It runs when something waits for it.
void enqueue(cudaStream_t stream, Work work);
void synchronize(cudaStream_t stream);
void finishAllWork();
bool isCapturing(cudaStream_t stream);

// What a wait does to the memory pools.
void trimPools();

// Fails, and invalidates the capture, if a capture forbids calls such as cudaMalloc.
void requireNoCapture();

// The storage of a __device__ or __constant__ variable, given the address of its host shadow.
const Allocation& symbolStorage(const void* symbol);

}  // namespace ptxsim
