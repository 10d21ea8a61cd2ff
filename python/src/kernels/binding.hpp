// What a file in this folder needs to offer the library's calls on PyTorch's tensors.
//
//   void softmax(const tensor& x, const tensor& out) {
//     compute(x, [&]<class T>(const context& ctx) {
//       sb::softmax(ctx, x.view<const T>(), out.view<T>());
//     });
//   }
//   const part added{"norms", [](nb::module_& m) { m.def("softmax", softmax); }};
//
// A C++ compiler builds each file for the host. nvcc builds it again for the GPU, and that adds an
// overload to each function. So a file never touches an element itself. Each build joins all the
// files, so the names of their helpers must differ.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/optional_tensor.hpp>
#include <samebits/core/per_axis.hpp>

#include "../arrays.hpp"
#include "../module.hpp"
#include "../pytorch.hpp"
#include "side.hpp"

namespace extension::inline EXTENSION_SIDE {

/// An argument that lies where this build of the file computes.
struct tensor : borrowed_tensor {};

/// Calls `body(ctx)` without the GIL, with a context for the device of `x`.
template <class Body>
void run(const borrowed_tensor& x, const Body& body) {
  placement place{x};
  const nb::gil_scoped_release released;
  body(place.ctx);
  place.finish();
}

/// `run` of `body<T>(ctx)`, for the one of `Types` that `x` holds.
template <element... Types, class Body>
void compute_one_of(const borrowed_tensor& x, const Body& body) {
  const auto if_held = [&]<class T>(std::type_identity<T>) {
    if (x.dtype() != dtype_of<T>()) return false;
    run(x, [&](const context& ctx) { body.template operator()<T>(ctx); });
    return true;
  };
  if (!(if_held(std::type_identity<Types>{}) || ...)) throw unsupported{x.dtype()};
}

template <class Body>
void compute(const borrowed_tensor& x, const Body& body) {
  compute_one_of<float, double, sb::bfloat16, sb::half>(x, body);
}

/// An option of type `Optional`, from a tensor that holds one of `Types`, or from None.
template <class Optional, class... Types>
Optional option_of(const std::optional<tensor>& x) {
  Optional option;
  const auto if_held = [&]<class T>(std::type_identity<T>) {
    if (x->dtype() != dtype_of<std::remove_const_t<T>>()) return false;
    option = x->view<T>();
    return true;
  };
  if (x && !(if_held(std::type_identity<Types>{}) || ...)) throw unsupported{x->dtype()};
  return option;
}

}  // namespace extension::inline EXTENSION_SIDE

template <>
struct nanobind::detail::type_caster<extension::tensor> {
  NB_TYPE_CASTER(extension::tensor, const_name("torch.Tensor"))

  bool from_python(handle given, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      if (!extension::is_tensor(given)) return false;
      value = {extension::borrow_tensor(given)};
      return extension::is_taken(value);
    } catch (const python_error&) {
      return false;
    }
  }
};

/// From a list or tuple of integers, and to a tuple.
template <class T>
struct nanobind::detail::type_caster<samebits::per_axis<T>> {
  using Value = samebits::per_axis<T>;
  template <class>
  using Cast = Value;
  static constexpr auto Name = const_name("collections.abc.Sequence[int]");

  Value value;
  std::size_t count = 0;

  bool from_python(handle given, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!PyList_Check(given.ptr()) && !PyTuple_Check(given.ptr())) return false;
    count = static_cast<std::size_t>(PySequence_Fast_GET_SIZE(given.ptr()));
    value = {};
    for (std::size_t i = 0; i < count && i < samebits::max_rank; ++i) {
      make_caster<T> entry;
      if (!entry.from_python(PySequence_Fast_ITEMS(given.ptr())[i], flags, cleanup)) return false;
      value.push_back(entry.value);
    }
    return true;
  }

  template <class>
  [[nodiscard]] bool can_cast() const noexcept {
    return count <= samebits::max_rank;
  }

  // Unlike `from_python`, this may throw.
  explicit operator Value() const {
    extension::check_rank(count);
    return value;
  }

  static handle from_cpp(const samebits::per_axis<T>& values, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) {
    return extension::tuple_of(values).release();
  }
};
