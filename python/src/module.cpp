#include "module.hpp"

#include <nanobind/nanobind.h>

#include <exception>

#include <samebits/core/error.hpp>

namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const samebits::argument_error& failure) {
    PyErr_SetString(PyExc_ValueError, failure.what());
  }
}

}  // namespace

NB_MODULE(_core, core) {
  nanobind::register_exception_translator(translate);
  extension::add_products(core);
  extension::add_streams(core);
  extension::add_sums(core);
}
