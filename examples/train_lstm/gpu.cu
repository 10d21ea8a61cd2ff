// All that train_lstm needs for the GPU: another schedule.
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>

#include <samebits/audit.cuh>
#include <samebits/cuda.cuh>

#include "workbench.hpp"

namespace train_lstm {

std::unique_ptr<workbench> gpu_workbench(std::string_view reduction, std::uint64_t seed) {
  if (!sb::cuda_available())
    throw std::runtime_error{"there is no CUDA device; leave out --device"};
  return workbench_on(reduction, seed, sb::cuda_grid{});
}

}  // namespace train_lstm
