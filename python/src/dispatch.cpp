// The functions that PyTorch's dispatcher calls. Every operator passes here, so they keep to
// Python's own interface and hand the arguments on as they came.
#include <nanobind/nanobind.h>

#include <cstdint>

#include "module.hpp"

namespace extension {
namespace {

namespace nb = nanobind;

/// A class of PyTorch's whose objects change a setting of their thread while they live.
template <class Setting>
struct guard_class {
  void (*construct)(void* guard, Setting setting);
  void (*destroy)(void* guard);
};

template <class Setting>
PyObject* call_under(const guard_class<Setting>& type, Setting setting, PyObject* function,
                     PyObject* args, PyObject* kwargs) {
  std::uint64_t guard[8];  // PyTorch's take at most 2
  type.construct(guard, setting);
  PyObject* const result = PyObject_Call(function, args, kwargs);
  type.destroy(guard);
  return result;
}

guard_class<bool> numbers_as_tensors;
guard_class<std::uint64_t> excluded_keys;

// Of `at::impl::TorchFunctionDisabledState`.
constexpr int no_torch_function = 2;
int (*torch_function_state)();
void (*set_torch_function_state)(int state);

PyObject* call_with_numbers(PyObject* function, PyObject* args, PyObject* kwargs) {
  return call_under(numbers_as_tensors, true, function, args, kwargs);
}

enum kernel_item : std::uint8_t {
  adapter_item,
  hidden_keys_item,
  original_item,
  fallback_item,
  unsupported_item
};

PyObject* call_adapter(PyObject* items, PyObject* args, PyObject* kwargs) {
  const std::uint64_t keys = PyLong_AsUnsignedLong(PyTuple_GET_ITEM(items, hidden_keys_item));
  const int earlier = torch_function_state();
  set_torch_function_state(no_torch_function);
  PyObject* const result =
      call_under(excluded_keys, keys, PyTuple_GET_ITEM(items, adapter_item), args, kwargs);
  set_torch_function_state(earlier);
  return result;
}

PyObject* call_kernel(PyObject* items, PyObject* args, PyObject* kwargs) {
  PyObject* const result = call_adapter(items, args, kwargs);
  if (result == Py_NotImplemented) {
    Py_DECREF(result);
    return PyObject_Call(PyTuple_GET_ITEM(items, original_item), args, kwargs);
  }
  if (result != nullptr || PyErr_ExceptionMatches(PyTuple_GET_ITEM(items, unsupported_item)) == 0) {
    return result;
  }
  const nb::python_error cause;
  const nb::object fallback =
      nb::steal(PyObject_CallOneArg(PyTuple_GET_ITEM(items, fallback_item), cause.value().ptr()));
  return fallback ? PyObject_Call(fallback.ptr(), args, kwargs) : nullptr;
}

/// A Python function that calls `Body(state, args, kwargs)`.
template <PyCFunctionWithKeywords Body>
nb::object bound_to(nb::handle state) {
  static PyMethodDef method{"kernel",
                            reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Body)),
                            METH_VARARGS | METH_KEYWORDS, nullptr};
  nb::object function = nb::steal(PyCFunction_New(&method, state.ptr()));
  if (!function) nb::raise_python_error();
  return function;
}

void add_dispatch(nb::module_& m) {
  m.def("attach", [](const nb::callable& address_of) {
    const auto find = [&]<class Function>(Function*& function, const char* symbol) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): ctypes gives addresses as integers
      function = reinterpret_cast<Function*>(nb::cast<std::uintptr_t>(address_of(symbol)));
    };
    find(numbers_as_tensors.construct, "_ZN5torch3jit29ToIValueAllowNumbersAsTensorsC1Eb");
    find(numbers_as_tensors.destroy, "_ZN5torch3jit29ToIValueAllowNumbersAsTensorsD1Ev");
    find(excluded_keys.construct, "_ZN3c104impl23ExcludeDispatchKeyGuardC1ENS_14DispatchKeySetE");
    find(excluded_keys.destroy, "_ZN3c104impl23ExcludeDispatchKeyGuardD1Ev");
    find(torch_function_state, "_ZN2at4impl22PythonTorchFunctionTLS18get_disabled_stateEv");
    find(set_torch_function_state,
         "_ZN2at4impl22PythonTorchFunctionTLS18set_disabled_stateENS0_"
         "26TorchFunctionDisabledStateE");
  });
  m.def("with_numbers", bound_to<call_with_numbers>);
  m.def("kernel", [](nb::handle adapter, std::uint64_t hidden_keys, nb::handle original,
                     nb::handle fallback, nb::handle unsupported_type) {
    return bound_to<call_kernel>(
        nb::make_tuple(adapter, hidden_keys, original, fallback, unsupported_type));
  });
}

const part dispatch_part{"dispatch", add_dispatch};

}  // namespace
}  // namespace extension
