// Where the files of this folder compute: on the host or, when nvcc builds them, on a GPU.
#pragma once

#include <cstddef>

#include <samebits/context.hpp>

#include "../module.hpp"
#include "../pytorch.hpp"

#ifdef __CUDACC__
#include <samebits/cuda.cuh>
#endif

namespace extension::inline EXTENSION_SIDE {

#ifdef __CUDACC__

using context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;

inline bool is_within_reach(const borrowed_tensor& x) noexcept {
  return x.memory.device.device_type == nb::device::cuda::value;
}

/// The device's overloads come last. They take any tensor, so that a stray one gets a clear error.
inline bool is_taken(const borrowed_tensor& /*x*/) noexcept { return true; }

/// While it lives, `ctx` computes on a tensor's device, on PyTorch's current stream and with
/// scratch memory from PyTorch's allocator. Making it needs the GIL.
class placement final : sb::detail::cuda_framework {
 public:
  explicit placement(const borrowed_tensor& x);
  ~placement();

  /// Waits if kernels check the call's arguments, such as indices, and throws what they find.
  void finish() const;

  const context ctx;

 private:
  sb::detail::loan lend(std::size_t bytes) override;
  void expect_verdict() noexcept override { awaits_verdict_ = true; }

  const borrowed_tensor& beside_;
  const only_device confined_;
  int earlier_device_ = 0;
  bool awaits_verdict_ = false;
};

#else

using context = sb::context<sb::philox4x32, sb::fixed_tree, pytorch_threads>;

inline bool is_within_reach(const borrowed_tensor& x) noexcept { return x.is_on_host(); }
inline bool is_taken(const borrowed_tensor& x) noexcept { return x.is_on_host(); }

struct placement {
  explicit placement(const borrowed_tensor& /*x*/) noexcept {}
  static void finish() noexcept {}

  context ctx;
};

#endif

}  // namespace extension::inline EXTENSION_SIDE
