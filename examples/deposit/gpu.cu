#include <thrust/device_vector.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/cuda.cuh>

#include "../deposit.cpp"

namespace deposit {
namespace {

template <class Grid>
__global__ void spread_kernel(const particle* cloud, std::size_t count, Grid grid) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) spread(cloud[i], grid);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw sb::cuda_error{std::string{"the GPU failed: "} + cudaGetErrorString(status), status};
  }
}

}  // namespace

gpu_kind find_gpu() {
  if (!sb::cuda_available()) return gpu_kind::none;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return std::string_view{properties.name} == "ptxsim" ? gpu_kind::simulated : gpu_kind::real;
}

digests on_gpu(const std::vector<particle>& cloud, unsigned block_size) {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid> ctx;
  const thrust::device_vector<particle> particles(cloud);
  const auto blocks = static_cast<unsigned>((cloud.size() + block_size - 1) / block_size);
  return deposit_three_ways<thrust::device_vector>(ctx, [&](const auto& grid) {
    spread_kernel<<<blocks, block_size>>>(particles.data().get(), particles.size(), grid);
    check(cudaGetLastError());
  });
}

}  // namespace deposit
