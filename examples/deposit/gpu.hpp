// What the host code needs to know of gpu.cu, which is linked only if there is a CUDA compiler.
#pragma once

#include <cstdint>
#include <vector>

#include "cloud.hpp"

namespace deposit {

enum class gpu_kind : std::uint8_t { none, simulated, real };

#if defined(SAMEBITS_EXAMPLE_CUDA)
gpu_kind find_gpu();
digests on_gpu(const std::vector<particle>& cloud, unsigned block_size);
#else
inline gpu_kind find_gpu() { return gpu_kind::none; }
inline digests on_gpu(const std::vector<particle>& /*cloud*/, unsigned /*block_size*/) {
  return {};
}
#endif

}  // namespace deposit
