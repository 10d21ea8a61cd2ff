#include <thrust/device_vector.h>

#include <string>

#include <samebits/cuda.cuh>

#include "../reproduce.cpp"

namespace reproduce {

gpu find_gpu() {
  if (!sb::cuda_available()) return {"none (no CUDA device)"};
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(&properties, 0);
  if (status != cudaSuccess) {
    throw sb::cuda_error{std::string{"cannot query the GPU: "} + cudaGetErrorString(status),
                         status};
  }
  const std::string name = properties.name;
  if (name == "ptxsim") return {"ptxsim, a simulator, so its rows have no GB/s", true, true};
  return {name, true};
}

template <class Reduction>
outcome measure_on_gpu(const job& work) {
  sb::cuda_workspace scratch;
  return measure<Reduction, thrust::device_vector<double>>(work,
                                                           same_for_all{sb::cuda_grid{scratch}});
}

template outcome measure_on_gpu<sb::fast_atomic>(const job&);
template outcome measure_on_gpu<sb::fixed_tree>(const job&);
template outcome measure_on_gpu<sb::exact>(const job&);

}  // namespace reproduce
