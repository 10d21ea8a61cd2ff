// Scratch memory, for the host and the device alike.
//
// On the host it comes from the calling thread's workspace: the blocks that the thread has used
// before. A request gets the smallest idle block that fits, or else replaces the largest. So a loop
// stops allocating once it has made each of its calls. executor.cuh lends the device's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/pages.hpp>
#include <samebits/detail/platform/unloading.hpp>

namespace samebits::program_state {

/// Its memory follows it.
struct alignas(64) scratch_block {
  scratch_block* next;
  std::size_t size;
};

/// It has no destructor, so that calls from other destructors still find it.
struct workspace {
  scratch_block* idle;    // the smallest first
  std::size_t allowance;  // bytes that may stay idle, beyond the usual
  bool has_owner;         // without one, nothing stays
};

SAMEBITS_PROGRAM_WIDE thread_local workspace thread_workspace{};

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

class executor;

/// How many bytes a thread keeps between calls, unless `keep_scratch` asks for more.
inline constexpr std::size_t usual_scratch = std::size_t{64} << 20;

inline constexpr std::align_val_t block_alignment{alignof(program_state::scratch_block)};

/// Frees this thread's largest idle blocks, until at most `most` bytes are left.
inline void trim_workspace(std::size_t most) noexcept {
  program_state::scratch_block** link = &program_state::thread_workspace.idle;
  for (; *link != nullptr && (*link)->size <= most; link = &(*link)->next) most -= (*link)->size;
  while (program_state::scratch_block* const block = *link) {
    *link = block->next;
    ::operator delete(block, block_alignment);
  }
}

/// Frees the thread's workspace in the end. A worker of the pool has one on its stack: registering
/// a thread_local one would take the dynamic loader's lock, which the worker's caller may hold, and
/// would keep a plugin loaded.
struct workspace_owner {
  workspace_owner() noexcept { program_state::thread_workspace.has_owner = true; }
  ~workspace_owner() {
    trim_workspace(0);
    program_state::thread_workspace.has_owner = false;
  }

  workspace_owner(const workspace_owner&) = delete;
  workspace_owner& operator=(const workspace_owner&) = delete;
};

/// Lets this thread keep `bytes` more than the usual, until it ends. A plugin that is the first to
/// call this stays loaded until then.
inline void keep_scratch(std::size_t bytes) noexcept {
  program_state::workspace& mine = program_state::thread_workspace;
  mine.allowance = larger(mine.allowance, bytes);
  if (!mine.has_owner && !is_being_unloaded()) {
    thread_local const workspace_owner until_the_thread_ends;
  }
}

/// Memory that an executor has lent, and what it needs to take that back.
struct loan {
  void* memory = nullptr;
  void (*take_back)(const loan&) noexcept = nullptr;
  void* lender = nullptr;
  std::size_t mark = 0;
};

inline void take_block_back(const loan& lent) noexcept {
  program_state::workspace& mine = program_state::thread_workspace;
  auto* const block = static_cast<program_state::scratch_block*>(lent.lender);
  limit_access(reinterpret_cast<std::byte*>(block + 1), block->size, block->size);
  program_state::scratch_block** link = &mine.idle;
  while (*link != nullptr && (*link)->size < block->size) link = &(*link)->next;
  block->next = *link;
  *link = block;
  trim_workspace(mine.has_owner ? usual_scratch + mine.allowance : 0);
}

/// The memory starts on a cache line at least.
[[gnu::noinline]] inline loan borrow(const executor& /*on*/, std::size_t bytes,
                                     std::size_t alignment) {
  using program_state::scratch_block;
  if (program_state::is_program) keep_scratch(0);  // a plugin must stay free to go
  if (alignment > alignof(scratch_block)) bytes += alignment;
  scratch_block** link = &program_state::thread_workspace.idle;
  while (*link != nullptr && (*link)->size < bytes && (*link)->next != nullptr) {
    link = &(*link)->next;
  }
  scratch_block* block = *link;
  if (block != nullptr) *link = block->next;
  if (block == nullptr || block->size < bytes) {
    if (block != nullptr) ::operator delete(block, block_alignment);
    block = ::new (::operator new(sizeof *block + bytes, block_alignment)) scratch_block{{}, bytes};
    prefer_huge_pages(block + 1, bytes);
  }
  auto* const memory = reinterpret_cast<std::byte*>(block + 1);
  limit_access(memory, block->size, bytes);
  return {memory + ((0 - reinterpret_cast<std::uintptr_t>(memory)) & (alignment - 1)),
          take_block_back, block};
}

/// Uninitialised memory for `count` elements, where `on` runs. On the device it serves the work
/// that is enqueued during the object's lifetime, and lifetimes nest. For no elements it is null.
template <class T>
class scratch {
 public:
  template <class Executor>
  scratch(const Executor& on, std::size_t count) : size_(count) {
    constexpr std::size_t too_many = highest<std::size_t> / 4 / sizeof(T);
    if (count != 0) loan_ = borrow(on, smaller(count, too_many) * sizeof(T), alignof(T));
  }

  ~scratch() {
    if (loan_.take_back != nullptr) loan_.take_back(loan_);
  }

  scratch(scratch&& other) noexcept
      : loan_(std::exchange(other.loan_, {})), size_(std::exchange(other.size_, 0)) {}
  scratch& operator=(scratch&&) = delete;

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(loan_.memory); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] T& operator[](std::size_t i) const noexcept { return data()[i]; }

 private:
  loan loan_;
  std::size_t size_;
};

/// Scratch memory on the host whose elements are `make(i)`, or else value-initialised. They are
/// destroyed in the end.
template <class T>
class scratch_objects : public scratch<T> {
 public:
  template <class Make>
  scratch_objects(const executor& on, std::size_t count, const Make& make)
      : scratch_objects(scratch<T>{on, count}) {  // so the destructor runs if `make` throws
    T* const objects = this->data();
    for (std::size_t i = 0; i < count; ++i) {
      ::new (static_cast<void*>(objects + i)) T(make(i));
      if constexpr (!std::is_trivially_destructible_v<T>) ++alive_;
    }
  }

  scratch_objects(const executor& on, std::size_t count)
      : scratch_objects(on, count, [](std::size_t /*i*/) { return T(); }) {}

  ~scratch_objects() {
    for (std::size_t i = 0; i < alive_; ++i) (*this)[i].~T();
  }

  scratch_objects(scratch_objects&& other) noexcept
      : scratch<T>(static_cast<scratch<T>&&>(other)), alive_(std::exchange(other.alive_, 0)) {}
  scratch_objects& operator=(scratch_objects&&) = delete;

 private:
  explicit scratch_objects(scratch<T> memory) noexcept : scratch<T>(std::move(memory)) {}

  std::size_t alive_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
