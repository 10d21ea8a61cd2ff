// Elementary functions and activations of each element.
#include <nanobind/nanobind.h>

#include <samebits/algorithm/activations.hpp>
#include <samebits/algorithm/bivariate.hpp>
#include <samebits/algorithm/elementary.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void add_functions(nb::module_& m) {
  EXTENSION_ELEMENTS(exp, 1, 1, become_reals);
  EXTENSION_ELEMENTS(exp2, 1, 1, become_reals);
  EXTENSION_ELEMENTS(expm1, 1, 1, become_reals);
  EXTENSION_ELEMENTS(log, 1, 1, become_reals);
  EXTENSION_ELEMENTS(log2, 1, 1, become_reals);
  EXTENSION_ELEMENTS(log10, 1, 1, become_reals);
  EXTENSION_ELEMENTS(log1p, 1, 1, become_reals);
  EXTENSION_ELEMENTS(sin, 1, 1, become_reals);
  EXTENSION_ELEMENTS(cos, 1, 1, become_reals);
  EXTENSION_ELEMENTS(tan, 1, 1, become_reals);
  EXTENSION_ELEMENTS(sinpi, 1, 1, become_reals);
  EXTENSION_ELEMENTS(cospi, 1, 1, become_reals);
  EXTENSION_ELEMENTS(asin, 1, 1, become_reals);
  EXTENSION_ELEMENTS(acos, 1, 1, become_reals);
  EXTENSION_ELEMENTS(atan, 1, 1, become_reals);
  EXTENSION_ELEMENTS(sinh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(cosh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(tanh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(asinh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(acosh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(atanh, 1, 1, become_reals);
  EXTENSION_ELEMENTS(sigmoid, 1, 1, become_reals);
  EXTENSION_ELEMENTS(erf, 1, 1, become_reals);
  EXTENSION_ELEMENTS(erfc, 1, 1, become_reals);
  EXTENSION_ELEMENTS(sqrt, 1, 1, become_reals);
  EXTENSION_ELEMENTS(rsqrt, 1, 1, become_reals);
  EXTENSION_ELEMENTS(pow, 2, 0, are_left);
  EXTENSION_ELEMENTS(hypot, 2, 2, become_reals);
  EXTENSION_ELEMENTS(atan2, 2, 2, become_reals);
  EXTENSION_ELEMENTS(gelu, 1, 1, are_left);
  EXTENSION_ELEMENTS(gelu_tanh, 1, 1, are_left);
  EXTENSION_ELEMENTS(silu, 1, 1, are_left);
  EXTENSION_ELEMENTS(gelu_gradient, 2, 2, are_left);
  EXTENSION_ELEMENTS(gelu_tanh_gradient, 2, 2, are_left);
  EXTENSION_ELEMENTS(silu_gradient, 2, 2, are_left);
}

const part functions_part{"elements", add_functions};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
