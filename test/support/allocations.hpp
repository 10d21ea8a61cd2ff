// Every test program has the operator new of allocations.cpp, which counts and can be made to fail.
#pragma once

#include <cstddef>
#include <new>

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

/// While it lives, this thread's allocation number `nth`, counted from 1, throws std::bad_alloc. It
/// first frees the scratch memory that the thread has kept, so that calls have to allocate.
class failing_allocation {
 public:
  explicit failing_allocation(int nth);
  failing_allocation(const failing_allocation&) = delete;
  failing_allocation& operator=(const failing_allocation&) = delete;
  ~failing_allocation();
};

/// Lets each of this thread's allocations in `call(data)` fail in turn, on a copy of `before`.
/// Returns how many of the calls that threw had changed it.
template <class Data, class Call>
int damaged_by_lack_of_memory(const Data& before, const Call& call) {
  for (int nth = 1, damaged = 0;; ++nth) {
    Data data = before;
    try {
      const failing_allocation failure{nth};
      call(data);
      return damaged;
    } catch (const std::bad_alloc&) {
      damaged += data == before ? 0 : 1;
    }
  }
}

}  // namespace test
