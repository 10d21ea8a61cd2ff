// Arrays that have come by DLPack, as the library's views.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <samebits/core/error.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/tensor_view.hpp>

namespace extension {

namespace nb = nanobind;
namespace sb = samebits;

using input = nb::ndarray<nb::ro, nb::device::cpu>;
using output = nb::ndarray<nb::device::cpu>;

/// Every call that computes lets other Python threads run meanwhile.
using without_gil = nb::call_guard<nb::gil_scoped_release>;

template <class T>
concept element = sb::number<T> || std::same_as<T, bool> || sb::real16<T>;

template <element T>
constexpr nb::dlpack::dtype dtype_of() {
  if constexpr (std::same_as<T, sb::half>) {
    return {static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float), 16, 1};
  } else if constexpr (std::same_as<T, sb::bfloat16>) {
    return {static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat), 16, 1};
  } else {
    return nb::dtype<T>();
  }
}

/// As NumPy writes it.
inline std::string name_of(nb::dlpack::dtype type) {
  constexpr const char* families[] = {"int", "uint", "float", "opaque", "bfloat", "complex"};
  if (type == dtype_of<bool>()) return "bool";
  return (type.code < std::size(families) ? families[type.code] : "other") +
         std::to_string(type.bits);
}

/// Calls `body` with the `std::type_identity` of the one of `T` that `type` is.
template <element... T, class Body>
void with_type(const char* call, nb::dlpack::dtype type, const Body& body) {
  if (((type == dtype_of<T>() && (body(std::type_identity<T>{}), true)) || ...)) return;
  std::string message = std::string{"samebits."} + call + " takes ";
  ((message += name_of(dtype_of<T>()) + ", "), ...);
  throw nb::type_error((message + "but not " + name_of(type)).c_str());
}

/// Arguments for which there is no kernel. Its text completes "has no kernel for".
struct unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
  explicit unsupported(nb::dlpack::dtype type) : std::runtime_error(name_of(type)) {}
};

template <element T>
void check_type(nb::dlpack::dtype type) {
  if (type == dtype_of<T>()) return;
  throw sb::argument_error{"samebits: expected " + name_of(dtype_of<T>()) + " but found " +
                           name_of(type)};
}

template <element T, class... Options>
auto* elements_of(const nb::ndarray<Options...>& x) {
  check_type<T>(x.dtype());
  return static_cast<std::conditional_t<nb::ndarray<Options...>::ReadOnly, const T, T>*>(x.data());
}

template <element T, class... Options>
auto tensor_of(const nb::ndarray<Options...>& x) {
  return sb::tensor_view{elements_of<T>(x), std::span{x.shape_ptr(), x.ndim()},
                         std::span{x.stride_ptr(), x.ndim()}};
}

/// For an array whose elements follow each other.
template <element T, class... Options>
auto span_of(const nb::ndarray<Options...>& x) {
  const auto view = tensor_of<T>(x);
  if (!view.is_contiguous()) throw sb::argument_error{"samebits: an array is not contiguous"};
  return std::span{view.data(), view.size()};
}

}  // namespace extension
