// All that the model needs for the GPU: another schedule.
#include <memory>
#include <stdexcept>

#include <samebits/cuda.cuh>

#include "llm.hpp"
#include "model.hpp"

namespace llm {

std::unique_ptr<model> gpu_model(const config& shape, weights& file) {
  if (!sb::cuda_available()) throw std::runtime_error{"there is no CUDA device; leave out --gpu"};
  using context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;
  return std::make_unique<llama<context>>(context{}, shape, file);
}

}  // namespace llm
