// The elementary functions of each element: out[i] = f(x[i]), with the bits of math/functions.hpp.
//
// `x` and `out` are ranges of one size, or tensors of any strides, where `x` is broadcast to the
// shape of `out`. Both hold doubles or both hold floats, plain or strict. In memory, 16-bit floats
// may stand for floats: the float's result is then rounded again. `out` is `x` itself or apart from
// it. On the GPU the calls do not wait.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>

#include <samebits/algorithm/transform.hpp>
#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/elementary/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/lanewise/elements.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>
#include <samebits/math/functions.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The kernel is an argument, so that all functions share one copy of this.
template <real T, class Executor, class X, class Out>
void apply_on_host(array_kernel<T> kernel, const Executor& on, const X& from, const Out& to) {
  const auto terms = terms_of<T>(from);
  on.for_chunks(to.size(), on.chunk_size(to.size(), kernel_grain),
                [&](std::size_t first, std::size_t count) {
                  apply_to_chunk(kernel, terms, first, count, to);
                });
}

template <class F, class Context, class X, class Out>
void apply_to_range(const Context& ctx, const char* call, X& x, Out& out) {
  using value = plain_t<element_t<Out>>;
  static_assert(real<value> && std::same_as<plain_t<element_t<X>>, value>,
                "samebits: x and out must both hold float or both hold double, plain or strict; "
                "to convert on the way, call the scalar function in samebits::transform");
  const executor_for<Context> on{ctx.schedule(), call};
  const auto to = plain_view(on.view(out, "out"));
  const auto from = plain_view(input_for(on, x, "x", to));
  if constexpr (is_device_schedule<typename Context::schedule_type>) {
    write_terms(on, terms_of<std::iter_value_t<decltype(to.begin())>>(from, elementary<F>{}), to);
  } else {
    apply_on_host<value>(apply_to_array<F, value>, on, from, to);
  }
}

template <class F, real T>
struct elementary_formula {
  using value_type = T;
  static constexpr std::size_t inputs = 1;

  SAMEBITS_HOST_DEVICE T operator()(const T (&x)[inputs]) const noexcept {
    return elementary<F>{}(x[0]);
  }

  static void run(const piece& x) { apply_to_array<F, T>(x.array<T>(1), x.columns, x.array<T>(0)); }
  [[nodiscard]] static piece_work work() noexcept { return {run, nullptr, {}}; }
};

template <class F, class Context, class X, class Out>
void apply_function(const Context& ctx, const char* call, X& x, Out& out) {
  if constexpr (!needs_tensors<X> && !needs_tensors<Out>) {
    apply_to_range<F>(ctx, call, x, out);
  } else {
    constexpr bool fits = suit_as_tensors<Out, X>();
    static_assert(fits,
                  "samebits: beside a tensor, x and out must both lie in memory, and hold double, "
                  "or each one of float, half and bfloat16");
    if constexpr (fits) {
      apply_to_elements(ctx, call, {"x"}, elementary_formula<F, tensor_value_t<Out>>{}, out, x);
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void exp(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::exp_function>(ctx, "exp", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void exp2(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::exp2_function>(ctx, "exp2", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void expm1(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::expm1_function>(ctx, "expm1", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void log(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::log_function>(ctx, "log", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void log2(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::log2_function>(ctx, "log2", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void log10(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::log10_function>(ctx, "log10", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void log1p(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::log1p_function>(ctx, "log1p", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void sin(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::sin_function>(ctx, "sin", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void cos(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::cos_function>(ctx, "cos", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void tan(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::tan_function>(ctx, "tan", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void sinpi(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::sinpi_function>(ctx, "sinpi", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void cospi(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::cospi_function>(ctx, "cospi", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void asin(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::asin_function>(ctx, "asin", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void acos(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::acos_function>(ctx, "acos", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void atan(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::atan_function>(ctx, "atan", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void sinh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::sinh_function>(ctx, "sinh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void cosh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::cosh_function>(ctx, "cosh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void tanh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::tanh_function>(ctx, "tanh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void asinh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::asinh_function>(ctx, "asinh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void acosh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::acosh_function>(ctx, "acosh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void atanh(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::atanh_function>(ctx, "atanh", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void sigmoid(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::sigmoid_function>(ctx, "sigmoid", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void erf(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::erf_function>(ctx, "erf", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void erfc(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::erfc_function>(ctx, "erfc", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void sqrt(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::sqrt_function>(ctx, "sqrt", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void rsqrt(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::rsqrt_function>(ctx, "rsqrt", x, out);
}

template <any_context Context, detail::range_or_tensor X, detail::writable_array Out>
void cbrt(const Context& ctx, X&& x, Out&& out) {
  detail::apply_function<detail::cbrt_function>(ctx, "cbrt", x, out);
}

}  // namespace samebits::inline SAMEBITS_ABI
