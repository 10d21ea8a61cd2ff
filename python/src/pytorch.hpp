// What the extension uses of PyTorch. Python hands it over, so nothing links to libtorch.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include <samebits/core/per_axis.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/tasks.hpp>

#include "arrays.hpp"

namespace extension {

[[noreturn]] void fail_on_stray(nb::dlpack::device found, const std::string& expected);

/// While one lives, this thread refuses to view a tensor on another device.
class only_device {
 public:
  explicit only_device(nb::dlpack::device device) noexcept;
  ~only_device();
  only_device(const only_device&) = delete;
  only_device& operator=(const only_device&) = delete;

  static void check(nb::dlpack::device found);

 private:
  nb::dlpack::device device_;
  const only_device* outer_;
};

inline void check_rank(std::size_t rank) {
  if (rank > sb::max_rank) throw unsupported{"more than 8 axes"};
}

/// A `torch.Tensor` that the caller keeps alive. It has no negative or conjugate bit, since the
/// dispatcher resolves those before it calls a kernel.
struct borrowed_tensor {
  nb::handle object;
  nb::dlpack::dltensor memory;

  [[nodiscard]] nb::dlpack::dtype dtype() const noexcept { return memory.dtype; }
  [[nodiscard]] std::size_t rank() const noexcept { return static_cast<std::size_t>(memory.ndim); }
  [[nodiscard]] sb::per_axis<> shape() const { return per_axis_at(memory.shape); }
  [[nodiscard]] sb::per_axis<> strides() const { return per_axis_at(memory.strides); }
  [[nodiscard]] void* address() const noexcept {
    return static_cast<char*>(memory.data) + memory.byte_offset;
  }
  [[nodiscard]] bool is_on_host() const noexcept {
    return memory.device.device_type == nb::device::cpu::value;
  }

  /// `T` is const for an input.
  template <class T>
  [[nodiscard]] sb::tensor_view<T> view() const {
    check_type<std::remove_const_t<T>>(dtype());
    only_device::check(memory.device);
    return {static_cast<T*>(address()), shape(), strides()};
  }

 private:
  [[nodiscard]] sb::per_axis<> per_axis_at(const std::int64_t* values) const {
    check_rank(rank());
    return std::span{values, rank()};
  }
};

// The functions need the GIL.

template <class T>
[[nodiscard]] nb::object tuple_of(const sb::per_axis<T>& values) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(values.size())));
  if (!tuple) nb::raise_python_error();
  Py_ssize_t place = 0;
  for (const T value : values)
    PyTuple_SET_ITEM(tuple.ptr(), place++, nb::int_{value}.release().ptr());
  return tuple;
}

[[nodiscard]] bool is_tensor(nb::handle object) noexcept;
[[nodiscard]] borrowed_tensor borrow_tensor(nb::handle object);

/// A tensor of floating-point elements without values, on the device of `beside`.
[[nodiscard]] nb::object new_tensor(const sb::per_axis<>& shape, const sb::per_axis<>& strides,
                                    nb::dlpack::dtype type, const borrowed_tensor& beside);

[[nodiscard]] nb::object new_bytes(std::size_t count, const borrowed_tensor& beside);

/// `torch.get_default_dtype()`.
[[nodiscard]] nb::dlpack::dtype default_real();

/// The stream on which PyTorch would launch a kernel for a tensor on this device.
[[nodiscard]] void* current_stream(nb::dlpack::device device);

/// The schedule whose threads are PyTorch's own, so that the two never compete for a core.
class pytorch_threads {
 public:
  template <std::invocable<std::size_t> Body>
  void for_each(std::size_t tasks, const Body& body) const {
    run(tasks, sb::detail::task_ref{body});
  }

  [[nodiscard]] static std::size_t concurrency() noexcept;

 private:
  static void run(std::size_t tasks, sb::detail::task_ref body);
};

}  // namespace extension
