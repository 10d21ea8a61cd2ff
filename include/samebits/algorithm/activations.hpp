// GELU and SiLU of each element of a tensor, and their gradients.
//
// All arrays hold double, or each holds one of float, half and bfloat16, which are computed in
// float. They have any strides. An input is broadcast to the shape of `out`, and is the same
// elements as `out` or apart from it. On the GPU the calls do not wait.
//
// Bits:  by the frozen algorithms of docs/specification.md, which are good to a few units in the
//        last place, also in the tails.
// Edges: a value has the sign of x, and is -0 at -infinity. The slope is -0 there, 1/2 at 0, and 1
//        at +infinity. NaN gives the canonical NaN.
//
// The negative tails keep their digits down to the subnormals. float is computed in float alone,
// which keeps it fast on GPUs. The greatest errors found, in units of the last place:
//
//                float value   float slope   double value   double slope
//   gelu         4.8           4.5           3.6            3.6
//   gelu_tanh    3.4           7.1           3.0            6.2
//   silu         3.4           5.6           2.9            4.1
//
// That covers every float from 2^-26 to 128 in size and a sample of the rest, against the double
// functions, and 200,000 doubles against MPFR. A slope crosses 0 near x = -1, so its unit is that
// of the slope or of value / x, whichever is greater.
//
// Backwards through `gated_silu`, the gradient of `up` is `gated_silu` of `gate` and dy, and that
// of `gate` is `silu_gradient` of dy * up. Where one product has `gate` and `up` as the halves of
// its rows, view it as (tokens, 2, inner) and `select` them.
#pragma once

#include <samebits/context.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/ops/activations/host.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `factor` is nothing, or one tensor.
template <any_context Context, class Out, class X, class... Factor>
void activate(const Context& ctx, const char* call, activation what, Out& out, X& x,
              Factor&... factor) {
  using T = tensor_value_t<Out>;
  static_assert(real<T>,
                "samebits: out must be writable, and hold float, double, half or bfloat16");
  constexpr bool fits = worked_as<X, T> && (worked_as<Factor, T> && ...);
  static_assert(fits,
                "samebits: the inputs must have the element type of out; only float, half and "
                "bfloat16 mix");
  if constexpr (real<T> && fits) {
    constexpr bool has_factor = sizeof...(factor) != 0;
    const bool is_gated = has_factor && !what.is_slope;
    const activation_formula<T> formula{
        {what, has_factor, is_gated ? element_kind_of<stored_t<Out>> : element_kind::none}};
    apply_to_elements(ctx, call, is_gated ? input_names{"gate", "up"} : input_names{"x", "dy"},
                      formula, out, x, factor...);
  }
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

/// Bits: silu(gate) * up, where the first factor is rounded as `silu` stores it in `out`.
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
