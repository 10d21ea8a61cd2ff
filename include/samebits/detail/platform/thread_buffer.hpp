// The memory that a thread keeps between calls.
#pragma once

#include <cstddef>
#include <new>

#include <samebits/core/config.hpp>

namespace samebits::program_state {

/// It has no destructor, so that calls from other destructors still find it.
struct buffer {
  void* memory;
  std::size_t size;
};

SAMEBITS_PROGRAM_WIDE thread_local buffer thread_buffer{};
SAMEBITS_PROGRAM_WIDE thread_local bool thread_buffer_has_owner = false;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::align_val_t buffer_alignment{64};

inline void release_buffer(program_state::buffer& spare) noexcept {
  if (spare.memory != nullptr) ::operator delete(spare.memory, buffer_alignment);
  spare = {};
}

/// Frees the thread's buffer in the end. A worker of the pool has one on its stack: registering a
/// thread_local one would take the dynamic loader's lock, which the worker's caller may hold, and
/// would keep a plugin loaded.
struct thread_buffer_owner {
  thread_buffer_owner() noexcept { program_state::thread_buffer_has_owner = true; }
  ~thread_buffer_owner() {
    release_buffer(program_state::thread_buffer);
    program_state::thread_buffer_has_owner = false;
  }

  thread_buffer_owner(const thread_buffer_owner&) = delete;
  thread_buffer_owner& operator=(const thread_buffer_owner&) = delete;
};

}  // namespace samebits::SAMEBITS_DETAIL
