// What the host code needs to know of gpu.cu, which is linked only if there is a CUDA compiler.
#pragma once

#include <string>

#include "outcome.hpp"

namespace reproduce {

struct gpu {
  std::string description;
  bool present = false;
  bool simulated = false;
};

template <class Reduction>
outcome measure_on_gpu(const job& work);

#if defined(SAMEBITS_EXAMPLE_CUDA)
inline constexpr bool built_with_cuda = true;
gpu find_gpu();
#else
inline constexpr bool built_with_cuda = false;
inline gpu find_gpu() { return {"none (built without CUDA)"}; }
#endif

}  // namespace reproduce
