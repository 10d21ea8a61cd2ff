// Copies pieces from the device while the host reads the piece before.
#pragma once

#include <cstddef>
#include <mutex>
#include <new>
#include <span>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/platform/processor.hpp>

namespace samebits::program_state {

/// Locking its pages takes longer than a copy, so it is kept for the next call.
struct alignas(detail::page_bytes) fetch_buffer {
  std::byte halves[2][std::size_t{2} << 20];
  fetch_buffer* next;
};

SAMEBITS_PROGRAM_WIDE fetch_buffer* idle_fetch_buffers = nullptr;
SAMEBITS_PROGRAM_WIDE std::mutex fetch_buffer_lock;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

class fetch_queue {
 public:
  static constexpr std::size_t largest_piece = sizeof(program_state::fetch_buffer::halves[0]);

  explicit fetch_queue(const cuda_executor& on) : on_(on) {
    const std::lock_guard guard{program_state::fetch_buffer_lock};
    program_state::fetch_buffer*& idle = program_state::idle_fetch_buffers;
    buffer_ = idle == nullptr ? new program_state::fetch_buffer : std::exchange(idle, idle->next);
  }

  ~fetch_queue() {
    if (!under_way_.empty()) static_cast<void>(cudaStreamSynchronize(on_.stream()));
    const std::lock_guard guard{program_state::fetch_buffer_lock};
    buffer_->next = std::exchange(program_state::idle_fetch_buffers, buffer_);
  }

  fetch_queue(const fetch_queue&) = delete;
  fetch_queue& operator=(const fetch_queue&) = delete;

  /// Enqueues the copy of a piece, once the one before is finished.
  void start(const void* from, std::size_t bytes) {
    if (started_ == 0) lock_buffer();
    under_way_ = {buffer_->halves[started_++ % 2], bytes};
    check_cuda(on_.call(), "the work on the stream",
               cudaMemcpyAsync(under_way_.data(), from, bytes, cudaMemcpyDefault, on_.stream()));
  }

  /// Waits for that piece. It lasts while the next one is copied.
  std::span<const std::byte> finish() {
    on_.synchronize();
    return std::exchange(under_way_, {});
  }

 private:
  /// cudaDeviceReset unlocks the pages. Where they cannot be locked, the copies are only slower.
  void lock_buffer() const {
    if (device_address(on_.call(), "looking up a pointer", buffer_) == nullptr &&
        lock_pages(buffer_->halves, sizeof buffer_->halves) != cudaSuccess) {
      static_cast<void>(cudaGetLastError());
    }
  }

  const cuda_executor& on_;
  program_state::fetch_buffer* buffer_;
  std::span<std::byte> under_way_;
  std::size_t started_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
