// GELU and SiLU of each element of a tensor, and their gradients.
//
// All arrays hold one of float, double, half and bfloat16, and have any strides. 16-bit elements
// are computed in float. An input is broadcast to the shape of `out`, and is the same elements as
// `out` or apart from it. On the GPU the calls do not wait.
//
// Bits:  by the frozen algorithms of docs/specification.md, which are good to a few units in the
//        last place, also in the tails.
// Edges: a value has the sign of x, and is -0 at -infinity. The slope is -0 there, 1/2 at 0, and 1
//        at +infinity. NaN gives the canonical NaN.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/activations/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `factor` may be null.
template <class Executor, stored_real S>
[[gnu::noinline]] void check_and_activate(const Executor& on, activation what,
                                          const tensor_view<const S>& x,
                                          const tensor_view<const S>* factor,
                                          const tensor_view<S>& out) {
  check_tensor_output(on, out);
  const bool is_gated = factor != nullptr && !what.is_slope;
  const per_axis<> first = tensor_input(on, x, is_gated ? "gate" : "x", out).strides();
  const per_axis<> second =
      factor == nullptr ? first : tensor_input(on, *factor, is_gated ? "up" : "dy", out).strides();
  run_lanewise(
      on, activation_job<own_t<S>>{{walk_order::memory, out.shape(), out.strides(), first, second},
                                   what,
                                   as_own(out.data()),
                                   as_own(x.data()),
                                   factor == nullptr ? nullptr : as_own(factor->data())});
}

/// `factor` is nothing, or one tensor.
template <any_context Context, class Out, class X, class... Factor>
void activate(const Context& ctx, const char* call, activation what, Out& out, X& x,
              Factor&... factor) {
  const tensor_view to{out};
  using S = typename decltype(to)::element_type;
  static_assert(stored_real<S>,
                "samebits: out must be writable, and hold float, double, half or bfloat16");
  static_assert(std::same_as<typename decltype(tensor_view{x})::value_type, S> &&
                    (std::same_as<typename decltype(tensor_view{factor})::value_type, S> && ...),
                "samebits: the inputs must have the element type of out");
  const tensor_view<const S> inputs[] = {tensor_view{x}, tensor_view{factor}...};
  check_and_activate(executor_for<Context>{ctx.schedule(), call}, what, inputs[0],
                     sizeof...(factor) == 0 ? nullptr : inputs + 1, to);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// x Phi(x), where Phi is the standard normal distribution function.
template <any_context Context, any_tensor X, any_tensor Out>
void gelu(const Context& ctx, X&& x, Out&& out) {
  detail::activate(ctx, "gelu", {detail::curve::gelu}, out, x);
}

/// x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2.
template <any_context Context, any_tensor X, any_tensor Out>
void gelu_tanh(const Context& ctx, X&& x, Out&& out) {
  detail::activate(ctx, "gelu_tanh", {detail::curve::gelu_tanh}, out, x);
}

/// x / (1 + e^-x).
template <any_context Context, any_tensor X, any_tensor Out>
void silu(const Context& ctx, X&& x, Out&& out) {
  detail::activate(ctx, "silu", {detail::curve::silu}, out, x);
}

/// Bits: silu(gate) * up, where the first factor is rounded as `silu` stores it.
template <any_context Context, any_tensor Gate, any_tensor Up, any_tensor Out>
void gated_silu(const Context& ctx, Gate&& gate, Up&& up, Out&& out) {
  detail::activate(ctx, "gated_silu", {detail::curve::silu}, out, gate, up);
}

// The gradient of a function's argument x, from that argument and the gradient of its result.
//
// Bits: the slope at x, times dy.

template <any_context Context, any_tensor D, any_tensor X, any_tensor Out>
void gelu_gradient(const Context& ctx, D&& dy, X&& x, Out&& out) {
  detail::activate(ctx, "gelu_gradient", {detail::curve::gelu, true}, out, x, dy);
}

template <any_context Context, any_tensor D, any_tensor X, any_tensor Out>
void gelu_tanh_gradient(const Context& ctx, D&& dy, X&& x, Out&& out) {
  detail::activate(ctx, "gelu_tanh_gradient", {detail::curve::gelu_tanh, true}, out, x, dy);
}

template <any_context Context, any_tensor D, any_tensor X, any_tensor Out>
void silu_gradient(const Context& ctx, D&& dy, X&& x, Out&& out) {
  detail::activate(ctx, "silu_gradient", {detail::curve::silu, true}, out, x, dy);
}

}  // namespace samebits::inline SAMEBITS_ABI
