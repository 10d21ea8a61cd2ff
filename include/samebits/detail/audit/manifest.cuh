// The manifest's entries for a context with cuda_grid.
#pragma once

#include <string>

#include <samebits/audit/manifest.hpp>
#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/cuda/runtime.cuh>

namespace samebits::SAMEBITS_DETAIL {

inline std::string cuda_version_text(cudaError_t (*query)(int*)) {
  int version = 0;
  if (query(&version) != cudaSuccess) static_cast<void>(cudaGetLastError());
  if (version == 0) return "none";
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

/// The lack of a device is a finding here, and no error.
inline void add_device(for_manifest to, const cuda_grid& /*how*/) {
  to.run.set("cuda.runtime", cuda_version_text(cudaRuntimeGetVersion));
  to.run.set("cuda.driver", cuda_version_text(cudaDriverGetVersion));
  if (!cuda_available()) {
    to.run.set("cuda.device", "none");
    return;
  }
  int device = 0;
  cudaDeviceProp facts{};
  check_cuda("audit::manifest_of", "finding the device", cudaGetDevice(&device));
  check_cuda("audit::manifest_of", "describing the device",
             cudaGetDeviceProperties(&facts, device));
  to.run.set("cuda.device", facts.name);
  to.run.set("cuda.architecture", "sm_" + std::to_string(10 * facts.major + facts.minor));
  to.run.set("cuda.multiprocessors", std::to_string(facts.multiProcessorCount));
}

}  // namespace samebits::SAMEBITS_DETAIL
