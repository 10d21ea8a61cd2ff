#pragma once

namespace test {

/// While it lives, the CUDA runtime answers as for a GPU without memory pools, and counts the calls
/// of cudaMalloc and cudaFree. cuda_main.cpp intercepts them.
class no_memory_pools {
 public:
  no_memory_pools() { current = this; }
  ~no_memory_pools() { current = nullptr; }

  no_memory_pools(const no_memory_pools&) = delete;
  no_memory_pools& operator=(const no_memory_pools&) = delete;

  static inline no_memory_pools* current = nullptr;

  int allocations = 0;
  int frees = 0;
};

}  // namespace test
