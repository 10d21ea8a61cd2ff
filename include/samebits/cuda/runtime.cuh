// The CUDA runtime's failures, as exceptions.
#pragma once

#if !defined(__CUDACC__)
#error "samebits: the CUDA headers need nvcc; host code includes <samebits/samebits.hpp>"
#endif

#include <cuda_runtime.h>

#if CUDART_VERSION < 12090
#error "samebits: the CUDA headers need CUDA 12.9 or later; use a newer nvcc"
#endif

#include <cstddef>
#include <string>

#include <samebits/core/error.hpp>

namespace samebits {

/// A CUDA call that failed, or the lack of a device.
class cuda_error : public error {
 public:
  SAMEBITS_API cuda_error(const std::string& message, cudaError_t code)
      : error(message), code_(code) {}

  [[nodiscard]] SAMEBITS_API cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

namespace SAMEBITS_DETAIL {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_cuda(const char* call, const char* action,
                                                             cudaError_t status) {
  static_cast<void>(cudaGetLastError());  // reported here, so not left for the user's next check
  const bool no_device = status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver ||
                         status == cudaErrorStubLibrary;
  const std::string what =
      no_device ? "there is no usable CUDA device" : action + std::string{" failed"};
  detail::raise(cuda_error{
      describe(call, what, " (", cudaGetErrorName(status), ": ", cudaGetErrorString(status), ")"),
      status});
}

inline void check_cuda(const char* call, const char* action, cudaError_t status) {
  if (status != cudaSuccess) fail_cuda(call, action, status);
}

/// The address under which the current device's kernels reach `address`, or null if they cannot.
inline void* device_address(const char* call, const char* action, const void* address) {
  cudaPointerAttributes attributes{};
  check_cuda(call, action, cudaPointerGetAttributes(&attributes, address));
  if (attributes.type == cudaMemoryTypeUnregistered) return nullptr;
  if (attributes.devicePointer == nullptr) {
    // The answer depends on the thread's CUDA context, and a new thread may have none yet.
    int device = 0;
    check_cuda(call, action, cudaGetDevice(&device));
    check_cuda(call, action, cudaSetDevice(device));
    check_cuda(call, action, cudaPointerGetAttributes(&attributes, address));
  }
  return attributes.devicePointer;
}

/// While it lives, this thread may set things up that a graph's capture would otherwise forbid.
class capture_exemption {
 public:
  capture_exemption() noexcept { exchange(); }
  ~capture_exemption() { exchange(); }

  capture_exemption(const capture_exemption&) = delete;
  capture_exemption& operator=(const capture_exemption&) = delete;

 private:
  void exchange() noexcept { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Locks whole pages of host memory, and maps them for every device.
[[nodiscard]] inline cudaError_t lock_pages(void* memory, std::size_t bytes) noexcept {
  const capture_exemption enqueues_nothing;
  return cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Whether the program has a CUDA device to run on.
[[nodiscard]] inline bool cuda_available() noexcept {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess) return devices > 0;
  static_cast<void>(cudaGetLastError());
  return false;
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
