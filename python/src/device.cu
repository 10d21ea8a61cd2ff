// The calls on CUDA tensors: the files of kernels/ once more.
#include <nanobind/nanobind.h>

#include <cstddef>

#include "all_kernels.cpp"  // which CMake writes
#include "kernels/side.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

cudaStream_t stream_for(const borrowed_tensor& x) {
  if (!is_within_reach(x)) fail_on_stray(x.memory.device, "a GPU");
  return static_cast<cudaStream_t>(current_stream(x.memory.device));
}

void check_device_call(cudaError_t status) {
  sb::detail::check_cuda("torch", "choosing the tensor's device", status);
}

}  // namespace

placement::placement(const borrowed_tensor& x)
    : ctx(sb::cuda_grid{stream_for(x), static_cast<cuda_framework&>(*this)}),
      beside_(x),
      confined_(x.memory.device) {
  check_device_call(cudaGetDevice(&earlier_device_));
  const int device = x.memory.device.device_id;
  if (device != earlier_device_) check_device_call(cudaSetDevice(device));
}

placement::~placement() {
  if (beside_.memory.device.device_id != earlier_device_) {
    static_cast<void>(cudaSetDevice(earlier_device_));
  }
}

void placement::finish() const {
  if (awaits_verdict_) sb::synchronize(ctx);
}

// PyTorch gives a freed block only to later work on the same stream, so kernels may still use it.
sb::detail::loan placement::lend(std::size_t bytes) {
  const nb::gil_scoped_acquire held;
  nb::object block = new_bytes(bytes, beside_);
  void* const memory = borrow_tensor(block).address();
  const auto take_back = [](const sb::detail::loan& lent) noexcept {
    const nb::gil_scoped_acquire held_again;
    Py_DECREF(static_cast<PyObject*>(lent.lender));
  };
  return {memory, take_back, block.release().ptr()};
}

}  // namespace extension::inline EXTENSION_SIDE

void extension::add_device_parts(nanobind::module_& core) { part::add_all(core); }
