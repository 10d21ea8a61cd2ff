#include <memory>
#include <stdexcept>

#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/audit/manifest.cuh>

#include "options.hpp"
#include "workbench.hpp"

namespace train_lstm {

std::unique_ptr<workbench> gpu_workbench(const options& chosen) {
  if (!sb::cuda_available())
    throw std::runtime_error{"there is no CUDA device; leave out --device"};
  return workbench_on(chosen, sb::cuda_grid{});
}

}  // namespace train_lstm
