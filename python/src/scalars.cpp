// Elementary functions of Python's floats.
#include <nanobind/nanobind.h>

#include <samebits/math/bivariate.hpp>
#include <samebits/math/functions.hpp>

#include "arrays.hpp"
#include "module.hpp"

namespace extension {
namespace {

void add_scalars(nb::module_& m) {
  m.def("cos", [](double x) { return sb::cos(x); });
  m.def("erf", [](double x) { return sb::erf(x); });
  m.def("exp", [](double x) { return sb::exp(x); });
  m.def("log", [](double x) { return sb::log(x); });
  m.def("sin", [](double x) { return sb::sin(x); });
  m.def("pow", [](double x, double y) { return sb::pow(x, y); });
}

const part scalars_part{"scalars", add_scalars};

}  // namespace
}  // namespace extension
