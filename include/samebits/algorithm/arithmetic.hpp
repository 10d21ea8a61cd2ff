// Arithmetic on each element of tensors of float or double, with any strides.
//
// An input is a tensor, matrix or range, which is broadcast to the shape of `out`, or a number,
// which is first rounded to out's type. `out` is the same elements as an input, or apart from it.
// Each operation below rounds once, and a NaN is the canonical one. On the GPU the calls do not
// wait.
#pragma once

#include <concepts>
#include <type_traits>

#include <samebits/context.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/arithmetic/definition.hpp>
#include <samebits/detail/platform/convert.hpp>

namespace samebits {

struct write_options {
  bool accumulate = false;  ///< adds the result to `out`, with one more rounding
};

namespace SAMEBITS_DETAIL {

/// A tensor or a number, chosen at run time.
template <real T>
struct either {
  template <any_tensor Array>
  either(Array&& given)
      : array(tensor_view{given}) {}  // NOLINT(bugprone-forwarding-reference-overload)

  template <number N>
  either(N given) : constant(in_default_mode([&] { return convert<T>(given); })), is_number(true) {}

  tensor_view<const T> array;
  T constant = 0;
  bool is_number = false;
};

template <class X, class Plain = std::remove_cvref_t<X>>
concept tensor_or_number = any_tensor<X> || number<Plain> || std::same_as<Plain, either<float>> ||
                           std::same_as<Plain, either<double>>;

template <class Executor, real T>
[[gnu::noinline]] void check_and_calculate(const Executor& on, formula what, const either<T>& a,
                                           const either<T>& b, const tensor_view<T>& out,
                                           write_options options) {
  check_tensor_output(on, out);
  const auto strides_of = [&](const either<T>& x, const char* name) {
    return x.is_number ? out.strides() : tensor_input(on, x.array, name, out).strides();
  };
  const bool is_gradient = what > formula::relu;
  const auto first = strides_of(a, what == formula::relu ? "x" : is_gradient ? "dy" : "a");
  const walk views{walk_order::memory, out.shape(), out.strides(), first,
                   strides_of(b, is_gradient ? "y" : "b")};
  run_lanewise(on, arithmetic_job<T>{views,
                                     what,
                                     options.accumulate,
                                     out.data(),
                                     {a.array.data(), a.constant, views.step(1) == 0},
                                     {b.array.data(), b.constant, views.step(2) == 0}});
}

template <class X, class T>
consteval bool holds_or_is_number() noexcept {
  if constexpr (any_tensor<X>) {
    return std::same_as<typename decltype(tensor_view{std::declval<X&>()})::value_type, T>;
  } else {
    return number<std::remove_cv_t<X>> || std::same_as<const X, const either<T>>;
  }
}

template <any_context Context, class A, class B, class Out>
void calculate(const Context& ctx, const char* call, formula what, A& a, B& b, Out& out,
               write_options options) {
  const tensor_view to{out};
  using T = typename decltype(to)::element_type;
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "samebits: out must be writable, and hold float or double; for other types, use "
                "samebits::transform");
  static_assert(holds_or_is_number<A, T>() && holds_or_is_number<B, T>(),
                "samebits: the inputs must have the element type of out, or be single numbers");
  using on = executor_for<Context>;
  check_and_calculate<on, T>(on{ctx.schedule(), call}, what, a, b, to, options);
}

}  // namespace SAMEBITS_DETAIL

inline namespace SAMEBITS_ABI {

/// Bits: a + b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void add(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "add", detail::formula::sum, a, b, out, options);
}

/// Bits: a - b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void subtract(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "subtract", detail::formula::difference, a, b, out, options);
}

/// Bits: a * b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void multiply(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "multiply", detail::formula::product, a, b, out, options);
}

/// Bits: a / b.
template <any_context Context, detail::tensor_or_number A, detail::tensor_or_number B,
          any_tensor Out>
void divide(const Context& ctx, A&& a, B&& b, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "divide", detail::formula::quotient, a, b, out, options);
}

/// Bits: +0 where x <= 0, and else x.
template <any_context Context, any_tensor X, any_tensor Out>
void relu(const Context& ctx, X&& x, Out&& out, write_options options = {}) {
  const float unused = 0;
  detail::calculate(ctx, "relu", detail::formula::relu, x, unused, out, options);
}

// The gradient of a function's argument, from its result y and the gradient of that.

/// Bits: +0 where y is 0, and else dy.
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void relu_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "relu_gradient", detail::formula::relu_gradient, dy, y, out, options);
}

/// Bits: dy * (1 - y * y).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void tanh_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "tanh_gradient", detail::formula::tanh_gradient, dy, y, out, options);
}

/// Bits: dy * (y * (1 - y)).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void sigmoid_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "sigmoid_gradient", detail::formula::sigmoid_gradient, dy, y, out,
                    options);
}

/// Bits: dy / (y + y).
template <any_context Context, detail::tensor_or_number D, detail::tensor_or_number Y,
          any_tensor Out>
void sqrt_gradient(const Context& ctx, D&& dy, Y&& y, Out&& out, write_options options = {}) {
  detail::calculate(ctx, "sqrt_gradient", detail::formula::sqrt_gradient, dy, y, out, options);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
