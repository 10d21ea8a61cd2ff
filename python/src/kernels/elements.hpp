// Element-wise calls with PyTorch's type promotion, broadcasting and choice of strides.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <samebits/core/half.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {

/// What a call makes of operands none of which is floating-point.
enum class integers : std::uint8_t {
  are_left,
  are_left_as_is_any_bool,  ///< for calls in which PyTorch rejects a tensor of bool
  become_reals,
};

struct element_rules {
  std::size_t deciding;  ///< how many inputs, from the first, decide the result's type
  std::size_t tensors;   ///< how many, from the first, the library takes only as tensors
  integers rule;
};

/// Any object, but a tensor that the other build of this file takes, or a tuple that has one.
struct element_argument {
  nb::handle object;
};

/// An input: a tensor, or else a number.
struct operand {
  bool is_number = false;
  double number = 0;
  borrowed_tensor array;
  nb::object converted;  ///< keeps `array` alive, if that is not the caller's
};

class element_call;
using element_body = void(element_call&, const void* state);

/// The operands of one call in their common type, and a tensor for its result.
class element_call {
 public:
  /// `out` is a tensor or None. The result goes there if it has the right shape and type.
  element_call(std::span<const nb::handle> given, element_rules rules, nb::handle out);

  /// Calls `body(*this, state)` to fill `result`, and returns that. For integers that are left, it
  /// returns NotImplemented. If `body` rejects the given `out`, it is called again with a new one.
  nb::object finish(element_body* body, const void* state = nullptr);

  /// Replaces an input with a copy that has the shape, strides and type of the result.
  void copy_like_result(operand& x) const;

  bool is_unusual = false;  ///< then the call is for `compute_unusual`, not for `finish`
  operand inputs[3];
  borrowed_tensor result;

 private:
  std::size_t count_;
  sb::per_axis<> shape_;
  nb::dlpack::dtype type_;
  nb::dlpack::dtype narrowed_;  ///< the result's type, if it is worked out in a wider one
  borrowed_tensor beside_;
  bool is_given_ = false;
};

/// Hands Python a call on complex numbers, or on more axes than the library takes.
nb::object compute_unusual(nb::handle call, std::span<const nb::handle> given);

[[nodiscard]] bool is_real(nb::dlpack::dtype type) noexcept;
[[nodiscard]] bool is_integral(nb::dlpack::dtype type) noexcept;

/// Whether the elements fill their memory, each once, in any order of the axes.
[[nodiscard]] bool is_dense(const borrowed_tensor& x) noexcept;

/// Writes `x` to `out`, in the type of that. One of them is floating-point.
void convert(const borrowed_tensor& x, const borrowed_tensor& out);

/// Passes each operand as a view, or one of those from `Tensors` on as a number.
template <class F, class T, std::size_t Arity, std::size_t Tensors, class... Chosen>
void call_with_operands(const context& ctx, const element_call& call, const Chosen&... chosen) {
  constexpr std::size_t next = sizeof...(Chosen);
  if constexpr (next == Arity) {
    F{}(ctx, chosen..., call.result.view<T>());
  } else {
    const operand& x = call.inputs[next];
    if constexpr (next >= Tensors && (next + 1 < Arity || !(sb::real<Chosen> && ...))) {
      if (x.is_number) {
        return call_with_operands<F, T, Arity, Tensors>(
            ctx, call, chosen..., sb::detail::constant_as<sb::arithmetic_t<T>>(x.number));
      }
    }
    call_with_operands<F, T, Arity, Tensors>(ctx, call, chosen..., x.array.view<const T>());
  }
}

/// Defines `name(inputs..., out=None)`, for one to three inputs.
void define_element_call(nb::module_& m, const char* name, std::size_t arity, element_rules rules,
                         element_body* body);

/// The same, where the body is `F{}(ctx, inputs..., result)`.
template <std::size_t Arity, std::size_t Tensors, class F>
void define_elements(nb::module_& m, const char* name, std::size_t deciding, integers rule,
                     F /*call*/) {
  define_element_call(m, name, Arity, {deciding, Tensors, rule},
                      [](element_call& call, const void* /*state*/) {
                        compute(call.result, [&]<class T>(const context& ctx) {
                          call_with_operands<F, T, Arity, Tensors>(ctx, call);
                        });
                      });
}

}  // namespace extension::inline EXTENSION_SIDE

template <>
struct nanobind::detail::type_caster<extension::element_argument> {
  NB_TYPE_CASTER(extension::element_argument, const_name("object"))

  bool from_python(handle given, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept;
};

/// Offers the library's call `name` in the module `m`. All its inputs decide the result's type.
#define EXTENSION_ELEMENTS(name, arity, tensors, rule)             \
  define_elements<arity, tensors>(m, #name, arity, integers::rule, \
                                  [](const auto&... all) { sb::name(all...); })
