// Calls for the GPU that must not compile, each with the start of its message.
#include <thrust/device_vector.h>
#include <thrust/iterator/reverse_iterator.h>

#include <array>
#include <ranges>
#include <span>
#include <vector>

#include <cuda/std/mdspan>

#include <samebits/cuda.cuh>

namespace sb = samebits;

void memory(const std::vector<float>& vector, std::array<double, 3>& array,
            thrust::device_vector<float>& device) {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid> gpu;
  // error: this range is in host memory
  static_cast<void>(sb::sum(gpu, vector));
  // error: this range is in host memory
  sb::generate(gpu, gpu.rng(), sb::uniform<double>{}, array);
  // error: init's type decides the arithmetic, and an integer would drop the fraction
  static_cast<void>(sb::reduce(gpu, device, 0, sb::plus{}));
  // error: this range is in device memory
  static_cast<void>(sb::sum(device));
  // error: this range is in device memory
  static_cast<void>(sb::sum(sb::range_view{device.rbegin(), device.rend()}));
}

void foreign(std::span<float> x, cuda::std::mdspan<float, cuda::std::dextents<int, 3>> cube) {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid> gpu;
  // error: the GPU cannot call the iterators of a standard view
  static_cast<void>(sb::sum(gpu, std::views::reverse(x)));
  // error: the GPU cannot call the iterators of a standard view
  static_cast<void>(sb::sum(gpu, std::views::iota(0, 9)));
  // error: an mdspan needs rank 1 or 2
  static_cast<void>(sb::sum(gpu, cube));
}

__global__ void block() {
  // error: exact only adds numbers
  static_cast<void>(sb::block_reduce<float, 32, sb::exact>{}.reduce(1.0F, sb::maximum{}));
}
