// With LIGHT, a kernel of its own takes the place of the library's, which are slow to compile.
#include <cstddef>
#include <cstdlib>
#include <vector>

#include "consumer.hpp"

#if defined(LIGHT)

#include <samebits/core/strict.hpp>
#include <samebits/cuda/workspace.cuh>

namespace {

__global__ void fold(samebits::strict<float>* x, std::size_t count) {
  for (std::size_t apart = 1; apart < count; apart *= 2) {
    for (std::size_t i = 0; i + apart < count; i += 2 * apart) x[i] += x[i + apart];
  }
}

float sum_of(void* x, std::size_t count) {
  fold<<<1, 1>>>(static_cast<samebits::strict<float>*>(x), count);
  float total = 0;
  cudaMemcpy(&total, x, sizeof total, cudaMemcpyDeviceToHost);
  return total;
}

}  // namespace

#else

#include <samebits/cuda.cuh>

namespace {

float sum_of(void* x, std::size_t count) {
  const samebits::context<samebits::philox4x32, samebits::fixed_tree, samebits::cuda_grid> gpu;
  return samebits::sum(gpu, samebits::range_view{static_cast<float*>(x), count});
}

}  // namespace

#endif

float sum_on_device(const std::vector<float>& x) {
  if (!samebits::cuda_available()) std::quick_exit(77);
  const samebits::cuda_workspace memory{x.size() * sizeof(float)};
  cudaMemcpy(memory.data(), x.data(), memory.size(), cudaMemcpyHostToDevice);
  return sum_of(memory.data(), x.size());
}
