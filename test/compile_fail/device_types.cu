// Types for the GPU that must not compile. After these errors nvcc looks into no function template,
// so the calls are in a file of their own.
#include <string>

#include <samebits/context.hpp>
#include <samebits/cuda/block_reduce.cuh>
#include <samebits/cuda/cuda_grid.cuh>

namespace sb = samebits;

struct own_reduction {
  static constexpr bool reproducible = true;

  template <class T>
  using accumulator = sb::exact_accumulator<T>;
};

void policies() {
  // error: a reduction of your own runs on the host only
  sb::context<sb::philox4x32, own_reduction, sb::cuda_grid> own;
}

__global__ void blocks() {
  // error: a block has from 1 to 1024 threads
  sb::block_reduce<float, 2048> too_large;
  // error: on the GPU, the values of a reduction travel as bytes
  sb::block_reduce<std::string, 32> not_bytes;
}
