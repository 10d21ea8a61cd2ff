// Element-wise calls with PyTorch's type promotion, broadcasting and choice of strides.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <span>
#include <type_traits>

#include <samebits/core/half.hpp>
#include <samebits/core/per_axis.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>

#include "binding.hpp"

namespace extension::inline EXTENSION_SIDE {

/// What a call makes of operands none of which is floating-point.
enum class integers : bool { are_left, become_reals };

/// An input: a tensor, or else a number.
struct operand {
  bool is_number = false;
  double number = 0;
  borrowed_tensor array;
  nb::object converted;  ///< keeps `array` alive, if that is not the caller's
};

/// The operands of one call in their common type, and a tensor for its result.
class element_call {
 public:
  /// `out` is a tensor or None. The result goes there if it has the right shape and type.
  element_call(std::span<const nb::handle> given, std::size_t least_tensors, nb::handle out,
               integers rule);

  /// Calls `body(*this)` to fill `result`, and returns that. For integers that `are_left`, it
  /// returns NotImplemented.
  nb::object finish(void (*body)(const element_call&));

  operand inputs[3];
  borrowed_tensor result;

 private:
  void allocate();

  std::size_t count_;
  sb::per_axis<> shape_;
  nb::dlpack::dtype type_;
  borrowed_tensor beside_;
  nb::object owner_;
  bool is_given_ = false;
};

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

template <std::size_t>
using any_object = nb::handle;

/// Defines `name(inputs..., out=None)`, which calls `F{}(ctx, inputs..., result)`. The library
/// takes only tensors for the first `Tensors` inputs.
template <std::size_t Arity, std::size_t Tensors, class F>
void define_elements(nb::module_& m, const char* name, integers rule, F /*call*/) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const auto function = [rule](any_object<I>... inputs, nb::handle out) {
      const nb::handle given[] = {inputs...};
      return element_call{given, Tensors, out, rule}.finish([](const element_call& call) {
        compute(call.result, [&]<class T>(const context& ctx) {
          call_with_operands<F, T, Arity, Tensors>(ctx, call);
        });
      });
    };
    m.def(name, function, (static_cast<void>(I), nb::arg())..., nb::arg("out") = nb::none());
  }(std::make_index_sequence<Arity>{});
}

}  // namespace extension::inline EXTENSION_SIDE

/// Offers the library's call `name` in the module `m`.
#define EXTENSION_ELEMENTS(name, arity, tensors, rule)      \
  define_elements<arity, tensors>(m, #name, integers::rule, \
                                  [](const auto&... all) { sb::name(all...); })
