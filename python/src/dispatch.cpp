// The functions that PyTorch's dispatcher calls. Every operator passes here, so they keep to
// Python's own interface and hand the arguments on as they came.
#include <nanobind/nanobind.h>

#include <cstdint>

#include "module.hpp"

namespace extension {
namespace {

namespace nb = nanobind;

/// The constructor and destructor of `torch::jit::ToIValueAllowNumbersAsTensors`, which holds a
/// bool. While one lives, a number may stand for a tensor, and takes part in promotion as a number.
void (*allow_numbers)(void* guard, bool is_allowed);
void (*restore_numbers)(void* guard);

PyObject* call_with_numbers(PyObject* function, PyObject* args, PyObject* kwargs) {
  std::uint64_t guard = 0;
  allow_numbers(&guard, true);
  PyObject* const result = PyObject_Call(function, args, kwargs);
  restore_numbers(&guard);
  return result;
}

enum kernel_item : std::uint8_t { adapter_item, original_item, fallback_item, unsupported_item };

PyObject* call_kernel(PyObject* items, PyObject* args, PyObject* kwargs) {
  PyObject* const result = PyObject_Call(PyTuple_GET_ITEM(items, adapter_item), args, kwargs);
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
  m.def("attach", [](std::uintptr_t constructor, std::uintptr_t destructor) {
    // NOLINTBEGIN(performance-no-int-to-ptr): ctypes gives addresses as integers
    allow_numbers = reinterpret_cast<decltype(allow_numbers)>(constructor);
    restore_numbers = reinterpret_cast<decltype(restore_numbers)>(destructor);
    // NOLINTEND(performance-no-int-to-ptr)
  });
  m.def("with_numbers", bound_to<call_with_numbers>);
  m.def("kernel", [](nb::handle adapter, nb::handle original, nb::handle fallback,
                     nb::handle unsupported_type) {
    return bound_to<call_kernel>(nb::make_tuple(adapter, original, fallback, unsupported_type));
  });
}

const part dispatch_part{"dispatch", add_dispatch};

}  // namespace
}  // namespace extension
