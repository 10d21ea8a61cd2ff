// Where scratch memory comes from without a workspace. CUDA's default pool returns its memory to
// the system at each wait, and its settings are the user's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <samebits/core/config.hpp>
#include <samebits/cuda/runtime.cuh>

namespace samebits::program_state {

/// It lasts as long as the process. A pool belongs to its device and to no CUDA context, so
/// cudaDeviceReset leaves it in place.
struct device_pool {
  int device;
  cudaMemPool_t pool;
  device_pool* next;
};

SAMEBITS_PROGRAM_WIDE device_pool* device_pools = nullptr;
SAMEBITS_PROGRAM_WIDE std::mutex device_pool_lock;

}  // namespace samebits::program_state

namespace samebits::SAMEBITS_DETAIL {

/// After a wait, a pool keeps at most one in this many of the device's bytes idle.
inline constexpr std::size_t pool_share = 32;

[[gnu::cold]] inline cudaMemPool_t make_memory_pool(const char* call, int device) {
  constexpr const char* action = "making a memory pool";
  const capture_exemption enqueues_nothing;
  std::size_t available = 0;
  std::size_t total = 0;
  check_cuda(call, action, cudaMemGetInfo(&available, &total));
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  check_cuda(call, action, cudaMemPoolCreate(&pool, &properties));
  std::uint64_t kept = total / pool_share;
  const cudaError_t status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  if (status != cudaSuccess) static_cast<void>(cudaMemPoolDestroy(pool));
  check_cuda(call, action, status);
  return pool;
}

/// The library's pool on the current device, which must support pools.
inline cudaMemPool_t memory_pool(const char* call) {
  int device = 0;
  check_cuda(call, "finding the device", cudaGetDevice(&device));
  const std::lock_guard guard{program_state::device_pool_lock};
  program_state::device_pool*& first = program_state::device_pools;
  for (const program_state::device_pool* each = first; each != nullptr; each = each->next) {
    if (each->device == device) return each->pool;
  }
  first = new program_state::device_pool{device, make_memory_pool(call, device), first};
  return first->pool;
}

}  // namespace samebits::SAMEBITS_DETAIL
