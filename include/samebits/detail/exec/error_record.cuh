// Where a kernel leaves word of a bad argument, for the next call that waits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <new>

#include <samebits/core/config.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/platform/processor.hpp>
#include <samebits/detail/platform/threads.hpp>
#include <samebits/detail/platform/unloading.hpp>

namespace samebits::program_state {

/// The slot of a stream's calls without a workspace. It is never freed, since graphs may point to
/// it.
struct stream_entry {
  int device;
  cudaStream_t stream;
  detail::thread_id thread;  // matters only for cudaStreamPerThread
  stream_entry* next;
  void* slot;  // an `error_slot`
};

inline constexpr std::size_t stream_list_count = 251;

/// A hash table of lists.
SAMEBITS_PROGRAM_WIDE stream_entry* stream_lists[stream_list_count] = {};
SAMEBITS_PROGRAM_WIDE std::mutex stream_lock;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// The first fault since the last wait. It is in host memory, which the device touches only on a
/// fault, so that looking for one costs no copy.
struct error_record {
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
    if (record_ != nullptr && cudaHostUnregister(record_) != cudaSuccess) {
      static_cast<void>(cudaGetLastError());
    }
    ::operator delete(record_, std::align_val_t{page});
  }

  /// The record's address in kernels. It is looked up each time, as cudaDeviceReset unmaps it.
  [[nodiscard]] error_record* on_device(const char* call) {
    if (record_ == nullptr)
      record_ = new (::operator new(page, std::align_val_t{page})) error_record;
    if (error_record* const mapped = mapping(call)) return mapped;
    check_cuda(call, action, lock_pages(record_, page));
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

  // CUDA locks whole pages, so a record shares its page with nothing.
  static constexpr std::size_t page = page_bytes;

  [[nodiscard]] error_record* mapping(const char* call) const {
    return static_cast<error_record*>(device_address(call, action, record_));
  }

  error_record* record_ = nullptr;
};

/// Calls `use` on the slot of `stream` on the current device. Without `create`, only if it has one.
template <class Use>
void with_stream_slot(const char* call, cudaStream_t stream, bool create, const Use& use) {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
  if (stream == nullptr) stream = cudaStreamPerThread;
#else
  if (stream == nullptr) stream = cudaStreamLegacy;
#endif
  int device = 0;
  check_cuda(call, "finding the device", cudaGetDevice(&device));
  const auto is_wanted = [&](const program_state::stream_entry& some) {
    return some.device == device && some.stream == stream &&
           (stream != cudaStreamPerThread || is_this_thread(some.thread));
  };

  if (create) stay_loaded();  // a fault names the code that raises it, and any library may wait
  const std::lock_guard guard{program_state::stream_lock};
  program_state::stream_entry*& list =
      program_state::stream_lists[reinterpret_cast<std::uintptr_t>(stream) %
                                  program_state::stream_list_count];
  program_state::stream_entry* found = list;
  while (found != nullptr && !is_wanted(*found)) found = found->next;
  if (found == nullptr) {
    if (!create) return;
    found = list =
        new program_state::stream_entry{device, stream, this_thread(), list, new error_slot};
  }
  use(*static_cast<error_slot*>(found->slot));
}

}  // namespace samebits::SAMEBITS_DETAIL
