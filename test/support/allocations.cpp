#include "support/allocations.hpp"

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include <samebits/detail/exec/workspace.hpp>

namespace {

// Relaxed, so that allocating orders nothing between threads and hides no race.
constinit std::atomic<std::size_t> calls = 0;
constinit std::atomic<std::size_t> bytes = 0;
constinit std::atomic<std::size_t> aligned_calls = 0;
constinit thread_local int until_failure = 0;

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  calls.fetch_add(1, std::memory_order_relaxed);
  bytes.fetch_add(size, std::memory_order_relaxed);
  if (until_failure > 0) {
    if (--until_failure == 0) return nullptr;
  }
  void* memory = nullptr;
  const std::size_t least = alignof(std::max_align_t);
  return posix_memalign(&memory, alignment < least ? least : alignment, size) == 0 ? memory
                                                                                   : nullptr;
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc{};
  return memory;
}

}  // namespace

test::heap_use test::heap_used() { return {calls.load(), bytes.load(), aligned_calls.load()}; }

test::failing_allocation::failing_allocation(int nth) {
  samebits::detail::trim_workspace(0);
  until_failure = nth;
}

test::failing_allocation::~failing_allocation() { until_failure = 0; }

// The standard library's other forms call these.
void* operator new(std::size_t size) { return or_throw(allocate(size, 1)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  aligned_calls.fetch_add(1, std::memory_order_relaxed);
  return or_throw(allocate(size, static_cast<std::size_t>(alignment)));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

// A sanitizer's runtime has array forms of its own, which would not.
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, std::align_val_t alignment) {
  return operator new(size, alignment);
}
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete[](void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t /*size*/,
                       std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
