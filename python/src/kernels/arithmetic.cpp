// Arithmetic on each element.
#include <nanobind/nanobind.h>

#include <samebits/algorithm/arithmetic.hpp>

#include "elements.hpp"

namespace extension::inline EXTENSION_SIDE {
namespace {

void add_arithmetic(nb::module_& m) {
  EXTENSION_ELEMENTS(negative, 1, 1, are_left);
  EXTENSION_ELEMENTS(abs, 1, 1, are_left);
  EXTENSION_ELEMENTS(sign, 1, 1, are_left);
  EXTENSION_ELEMENTS(floor, 1, 1, are_left);
  EXTENSION_ELEMENTS(ceil, 1, 1, are_left);
  EXTENSION_ELEMENTS(trunc, 1, 1, are_left);
  EXTENSION_ELEMENTS(round_even, 1, 1, are_left);
  EXTENSION_ELEMENTS(relu, 1, 1, are_left);
  EXTENSION_ELEMENTS(add, 2, 0, are_left);
  EXTENSION_ELEMENTS(subtract, 2, 0, are_left_as_is_any_bool);
  EXTENSION_ELEMENTS(multiply, 2, 0, are_left);
  EXTENSION_ELEMENTS(fmod, 2, 0, are_left);
  EXTENSION_ELEMENTS(modulo, 2, 0, are_left);
  EXTENSION_ELEMENTS(minimum_of, 2, 0, are_left);
  EXTENSION_ELEMENTS(maximum_of, 2, 0, are_left);
  EXTENSION_ELEMENTS(divide, 2, 0, become_reals);
  EXTENSION_ELEMENTS(tanh_gradient, 2, 2, are_left);
  EXTENSION_ELEMENTS(sigmoid_gradient, 2, 2, are_left);
  EXTENSION_ELEMENTS(multiply_add, 3, 0, are_left);
  EXTENSION_ELEMENTS(clamp, 3, 1, are_left);
  define_elements<3, 2>(m, "lerp", 2, integers::are_left,
                        [](const auto&... all) { sb::lerp(all...); });
  define_elements<2, 1>(m, "leaky_relu", 1, integers::are_left,
                        [](const auto&... all) { sb::leaky_relu(all...); });
  define_elements<3, 2>(m, "leaky_relu_gradient", 2, integers::are_left,
                        [](const auto&... all) { sb::leaky_relu_gradient(all...); });
  define_elements<3, 0>(m, "add_multiple", 2, integers::are_left,
                        [](const context& ctx, const auto& a, const auto& b, const auto& factor,
                           const auto& out) { sb::multiply_add(ctx, b, factor, a, out); });
}

const part arithmetic_part{"elements", add_arithmetic};

}  // namespace
}  // namespace extension::inline EXTENSION_SIDE
