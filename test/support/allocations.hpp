// Every test program has the operator new of allocations.cpp, which counts and can be made to fail.
#pragma once

#include <cstddef>

namespace test {

/// What all threads have taken from operator new since the program started.
struct heap_use {
  std::size_t calls = 0;
  std::size_t bytes = 0;
  std::size_t aligned_calls = 0;  ///< Of the form with an alignment, which scratch memory uses.
};

[[nodiscard]] heap_use heap_used();

/// How often any thread allocates during `body()`.
template <class Body>
std::size_t allocations_in(const Body& body) {
  const std::size_t before = heap_used().calls;
  body();
  return heap_used().calls - before;
}

/// While it lives, this thread's allocation number `nth`, counted from 1, throws std::bad_alloc.
class failing_allocation {
 public:
  explicit failing_allocation(int nth);
  failing_allocation(const failing_allocation&) = delete;
  failing_allocation& operator=(const failing_allocation&) = delete;
  ~failing_allocation();
};

}  // namespace test
