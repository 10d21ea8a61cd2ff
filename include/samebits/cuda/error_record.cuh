// Where a kernel leaves word of a bad argument, for the next call that waits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <tuple>

#include <samebits/core/config.hpp>
#include <samebits/cuda/runtime.cuh>

namespace samebits::detail {

/// The first fault since the last wait. It is a page of host memory, which the device touches only
/// on a fault, so that looking for one costs no copy.
struct alignas(4096) error_record {
  using raiser = void (*)(const char* call, const void* fault);
  static constexpr std::size_t largest_fault = 64;

  raiser raise = nullptr;  // null while there is no fault; written last
  const char* call = nullptr;
  unsigned char fault[largest_fault] = {};
};

/// Owns an `error_record`, from the first call that needs one.
class error_slot {
 public:
  error_slot() = default;
  error_slot(const error_slot&) = delete;
  error_slot& operator=(const error_slot&) = delete;

  ~error_slot() {
    if (record_ != nullptr && cudaHostUnregister(record_.get()) != cudaSuccess) {
      static_cast<void>(cudaGetLastError());
    }
  }

  /// The record's address in kernels. It is looked up each time, as cudaDeviceReset unmaps it.
  [[nodiscard]] error_record* on_device(const char* call) {
    if (record_ == nullptr) record_ = std::make_unique<error_record>();
    if (error_record* const mapped = mapping(call)) return mapped;
    // Mapping enqueues nothing, so it is safe while a stream is being captured.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    check_cuda(call, action, cudaThreadExchangeStreamCaptureMode(&mode));
    const cudaError_t status = cudaHostRegister(record_.get(), sizeof(error_record),
                                                cudaHostRegisterPortable | cudaHostRegisterMapped);
    check_cuda(call, action, cudaThreadExchangeStreamCaptureMode(&mode));
    check_cuda(call, action, status);
    return mapping(call);
  }

  /// Throws the recorded fault, if any, and forgets it.
  void raise_and_clear() {
    if (record_ == nullptr) return;
    const error_record::raiser raise = __atomic_load_n(&record_->raise, __ATOMIC_ACQUIRE);
    if (raise == nullptr) return;
    const char* const call = record_->call;
    unsigned char fault[error_record::largest_fault];
    std::memcpy(fault, record_->fault, sizeof fault);
    __atomic_store_n(&record_->raise, nullptr, __ATOMIC_RELEASE);
    raise(call, fault);
  }

 private:
  static constexpr const char* action = "mapping the error record";

  [[nodiscard]] error_record* mapping(const char* call) const {
    cudaPointerAttributes attributes{};
    check_cuda(call, action, cudaPointerGetAttributes(&attributes, record_.get()));
    return attributes.type == cudaMemoryTypeUnregistered
               ? nullptr
               : static_cast<error_record*>(attributes.devicePointer);
  }

  std::unique_ptr<error_record> record_;
};

/// The slots of calls without a workspace. They are never freed, since graphs may point to them.
struct stream_slots {
  using key = std::tuple<int, std::uintptr_t, std::thread::id>;

  std::mutex lock;
  std::map<key, error_slot>* slots = nullptr;
};

SAMEBITS_PROGRAM_WIDE stream_slots stream_errors;

/// Calls `use` on the slot of `stream` on the current device. Without `create`, only if it has one.
template <class Use>
void with_stream_slot(const char* call, cudaStream_t stream, bool create, const Use& use) {
  const std::lock_guard guard{stream_errors.lock};
  auto*& slots = stream_errors.slots;
  if (slots == nullptr) {
    if (!create) return;
    slots = new std::map<stream_slots::key, error_slot>;
  }
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
  if (stream == nullptr) stream = cudaStreamPerThread;
#else
  if (stream == nullptr) stream = cudaStreamLegacy;
#endif
  int device = 0;
  check_cuda(call, "finding the device", cudaGetDevice(&device));
  const stream_slots::key key{
      device, reinterpret_cast<std::uintptr_t>(stream),
      stream == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id{}};
  if (create || slots->contains(key)) use((*slots)[key]);
}

}  // namespace samebits::detail
