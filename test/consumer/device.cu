#include <cstdlib>
#include <vector>

#include <samebits/cuda.cuh>

#include "consumer.hpp"

float sum_on_device(const std::vector<float>& x) {
  if (!samebits::cuda_available()) std::quick_exit(77);
  const samebits::cuda_workspace memory{x.size() * sizeof(float)};
  cudaMemcpy(memory.data(), x.data(), memory.size(), cudaMemcpyHostToDevice);
  const samebits::context<samebits::philox4x32, samebits::fixed_tree, samebits::cuda_grid> gpu;
  return samebits::sum(gpu, samebits::range_view{static_cast<float*>(memory.data()), x.size()});
}
