// Chooses between the host's threads and the GPU.
#pragma once

#include <memory>
#include <stdexcept>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "options.hpp"
#include "workbench.hpp"

// CMake compiles gpu.cu apart. `nvcc -x cu train_lstm.cpp` gets it here.
#if defined(__CUDACC__) && !defined(SAMEBITS_EXAMPLE_CUDA)
#include "gpu.cu"
#endif

namespace train_lstm {

#if defined(SAMEBITS_EXAMPLE_CUDA) || defined(__CUDACC__)
std::unique_ptr<workbench> gpu_workbench(const options& chosen);
#else
inline std::unique_ptr<workbench> gpu_workbench(const options& /*chosen*/) {
  throw std::runtime_error{"this program was built without CUDA; leave out --device"};
}
#endif

inline std::unique_ptr<workbench> make_workbench(const options& chosen) {
  return chosen.gpu ? gpu_workbench(chosen) : workbench_on(chosen, sb::threads{chosen.threads});
}

/// For the second of two runs under fast_atomic. A network this small gives host threads few
/// chances to overtake each other, so its tasks finish in a shuffled order, as on a busy machine.
inline std::unique_ptr<workbench> make_rival_workbench(const options& chosen) {
  return chosen.gpu ? gpu_workbench(chosen)
                    : workbench_with<sb::fast_atomic>(chosen, sb::shuffled{chosen.seed});
}

}  // namespace train_lstm
