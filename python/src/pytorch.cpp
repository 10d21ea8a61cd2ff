#include "pytorch.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <utility>

#include <samebits/core/half.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/exec/task_claims.hpp>
#include <samebits/detail/exec/tasks.hpp>

#include "module.hpp"

namespace extension {
namespace {

/// The layout of DLPack's `DLPackExchangeAPI`, in major version 1.
struct exchange_api {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* earlier;
  const void* owning_functions[3];
  int (*describe)(void* object, nb::dlpack::dltensor* out);
  int (*current_stream)(std::int32_t device_type, std::int32_t device, void** out);
};

// From PyTorch's stable C interface.
using range_function = void(std::int64_t begin, std::int64_t end, void* state);
using parallel_for_function = std::int32_t(std::int64_t begin, std::int64_t end, std::int64_t grain,
                                           range_function* body, void* state);
using thread_count_function = std::int32_t(std::uint32_t* out);

constexpr std::array real_types{dtype_of<float>(), dtype_of<double>(), dtype_of<sb::half>(),
                                dtype_of<sb::bfloat16>()};

/// The references are never given up.
struct {
  nb::handle tensor_type;
  nb::handle reals[real_types.size()];
  nb::handle byte;
  nb::handle get_default_dtype;
  nb::handle empty_on_host;
  const exchange_api* exchange;
  parallel_for_function* parallel_for;
  thread_count_function* thread_count;
} pytorch;

void attach(nb::handle torch, const nb::capsule& exchange, nb::handle empty_on_host,
            std::uintptr_t parallel_for, std::uintptr_t thread_count) {
  const auto kept = [&](const char* name) { return nb::object{torch.attr(name)}.release(); };
  const auto* const api = static_cast<const exchange_api*>(exchange.data("dlpack_exchange_api"));
  if (api->major_version != 1) throw nb::import_error("samebits.torch needs DLPack 1");
  // NOLINTBEGIN(performance-no-int-to-ptr): ctypes gives addresses as integers
  pytorch = {kept("Tensor"),
             {kept("float32"), kept("float64"), kept("float16"), kept("bfloat16")},
             kept("uint8"),
             kept("get_default_dtype"),
             empty_on_host.inc_ref(),
             api,
             reinterpret_cast<parallel_for_function*>(parallel_for),
             reinterpret_cast<thread_count_function*>(thread_count)};
  // NOLINTEND(performance-no-int-to-ptr)
}

thread_local const only_device* innermost = nullptr;

std::string name_of_device(nb::dlpack::device device) {
  if (device.device_type == nb::device::cpu::value) return "cpu";
  if (device.device_type != nb::device::cuda::value) return "another device";
  return "cuda:" + std::to_string(device.device_id);
}

}  // namespace

void fail_on_stray(nb::dlpack::device found, const std::string& expected) {
  throw std::runtime_error{"Expected all tensors to be on the same device, but found one on " +
                           name_of_device(found) + " and one on " + expected};
}

only_device::only_device(nb::dlpack::device device) noexcept
    : device_(device), outer_(std::exchange(innermost, this)) {}

only_device::~only_device() { innermost = outer_; }

void only_device::check(nb::dlpack::device found) {
  if (innermost == nullptr) return;
  const nb::dlpack::device expected = innermost->device_;
  if (found.device_type != expected.device_type || found.device_id != expected.device_id) {
    fail_on_stray(found, name_of_device(expected));
  }
}

bool is_tensor(nb::handle object) noexcept {
  return pytorch.tensor_type && PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(
                                                                     pytorch.tensor_type.ptr()));
}

borrowed_tensor borrow_tensor(nb::handle object) {
  borrowed_tensor x{object, {}};
  if (pytorch.exchange->describe(object.ptr(), &x.memory) != 0) nb::raise_python_error();
  return x;
}

nb::object new_tensor(const sb::per_axis<>& shape, const sb::per_axis<>& strides,
                      nb::dlpack::dtype type, const borrowed_tensor& beside) {
  const nb::handle dtype = pytorch.reals[std::ranges::find(real_types, type) - real_types.begin()];
  if (beside.is_on_host()) return pytorch.empty_on_host(tuple_of(shape), tuple_of(strides), dtype);
  return beside.object.attr("new_empty_strided")(tuple_of(shape), tuple_of(strides),
                                                 nb::arg("dtype") = dtype);
}

nb::object new_bytes(std::size_t count, const borrowed_tensor& beside) {
  return beside.object.attr("new_empty")(count, nb::arg("dtype") = pytorch.byte);
}

nb::dlpack::dtype default_real() {
  const nb::object dtype = pytorch.get_default_dtype();
  const auto* const found =
      std::ranges::find_if(pytorch.reals, [&](nb::handle real) { return real.is(dtype); });
  return real_types.at(static_cast<std::size_t>(found - std::begin(pytorch.reals)));
}

void* current_stream(nb::dlpack::device device) {
  void* stream = nullptr;
  if (pytorch.exchange->current_stream(device.device_type, device.device_id, &stream) != 0) {
    nb::raise_python_error();
  }
  return stream;
}

std::size_t pytorch_threads::concurrency() noexcept {
  std::uint32_t count = 1;
  pytorch.thread_count(&count);
  return count;
}

void pytorch_threads::run(std::size_t tasks, sb::detail::task_ref body) {
  const std::size_t team = std::min(concurrency(), tasks);
  if (team == 0) return;
  sb::detail::task_claims claims{tasks, team, body};
  const auto drain = [](std::int64_t member, std::int64_t /*end*/, void* state) {
    static_cast<sb::detail::task_claims*>(state)->drain(static_cast<std::size_t>(member));
  };
  if (pytorch.parallel_for(0, static_cast<std::int64_t>(team), 1, drain, &claims) != 0) {
    claims.drain(0);
  }
}

void add_pytorch(nb::module_& core) { core.def("attach", attach); }

}  // namespace extension
