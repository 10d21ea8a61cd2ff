// Tensors in device memory.
#pragma once

#include <cstddef>

#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/nn/memory.hpp>

namespace samebits::SAMEBITS_DETAIL::net {

template <>
struct memory_of<cuda_grid> {
  static memory_space space(const cuda_grid& grid) noexcept {
    static constexpr device_memory runtime{allocate,
                                           release,
                                           copy,
                                           clear,
                                           wait,
                                           make_event,
                                           release_event,
                                           record,
                                           wait_for_event,
                                           is_capturing,
                                           exchange_capture_mode};
    return {&runtime, grid.stream()};
  }

 private:
  static void* allocate(std::size_t bytes) {
    void* memory = nullptr;
    check_cuda("nn", "allocating device memory", cudaMalloc(&memory, bytes));
    return memory;
  }

  static void release(void* memory) noexcept { static_cast<void>(cudaFree(memory)); }

  static void copy(void* stream, void* to, const void* from, std::size_t bytes) {
    check_cuda(
        "nn", "copying memory",
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
  }

  static void clear(void* stream, void* to, std::size_t bytes) {
    check_cuda("nn", "clearing memory",
               cudaMemsetAsync(to, 0, bytes, static_cast<cudaStream_t>(stream)));
  }

  static void wait(void* stream) {
    check_cuda("nn", "the work on the stream",
               cudaStreamSynchronize(static_cast<cudaStream_t>(stream)));
  }

  static void* make_event() {
    cudaEvent_t event = nullptr;
    check_cuda("nn", "making an event", cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
  }

  static void release_event(void* event) noexcept {
    static_cast<void>(cudaEventDestroy(static_cast<cudaEvent_t>(event)));
  }

  static bool is_capturing(void* stream) {
    cudaStreamCaptureStatus capture{};
    check_cuda("nn", "asking about a capture",
               cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &capture));
    return capture != cudaStreamCaptureStatusNone;
  }

  static int exchange_capture_mode(int wanted) noexcept {
    static_assert(relaxed_capture::mode == cudaStreamCaptureModeRelaxed);
    auto mode = static_cast<cudaStreamCaptureMode>(wanted);
    static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
    return mode;
  }

  static bool record(void* stream, void* event) {
    if (is_capturing(stream)) return false;
    check_cuda("nn", "recording an event",
               cudaEventRecord(static_cast<cudaEvent_t>(event), static_cast<cudaStream_t>(stream)));
    return true;
  }

  /// The event precedes any capture that is under way, so waiting for it is safe, but only the
  /// relaxed mode allows it. A failure of the device is left for the next call to report.
  static void wait_for_event(void* event) noexcept {
    const int before = exchange_capture_mode(relaxed_capture::mode);
    static_cast<void>(cudaEventSynchronize(static_cast<cudaEvent_t>(event)));
    exchange_capture_mode(before);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::net
