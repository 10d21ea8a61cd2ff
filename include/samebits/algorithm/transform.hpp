// A callable for each element. If it throws for elements of a tensor, the caller gets the exception
// of the one that comes first in the memory of `out`.
#pragma once

#include <concepts>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/core/tensor_view.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/transform/host.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Each of `in` is what `tensor_input` gave for `out`.
template <class Executor, class F, class Out, class... In>
void transform_tensors(const Executor& on, const F& f, const tensor_view<Out>& out,
                       const tensor_view<const In>&... in) {
  const per_axis<> strides[most_operands - 1]{in.strides()...};
  element_job job{1 + sizeof...(In), out.shape(), out.strides(),
                  strides[0],        strides[1],  strides[2]};
  map_elements(on, job, std::index_sequence_for<In...>{}, f, out.data(), in.data()...);
}

}  // namespace samebits::SAMEBITS_DETAIL

namespace samebits::inline SAMEBITS_ABI {

/// out[i] = f(x[i]), converted to out's type. `out` is `x` itself or apart from it.
///
/// `f` runs in the default floating-point mode; its arithmetic is reproducible if it is written
/// with `strict<T>`. On the GPU the call does not wait.
template <any_context Context, indexed_range X, writable_range Out, std::copy_constructible F>
void transform(const Context& ctx, X&& x, Out&& out, F f) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform"};
  const auto to = on.view(out, "out");
  write_terms(on, detail::terms_of<element_t<Out>>(detail::input_for(on, x, "x", to), std::move(f)),
              to);
}

/// out[i] = f(x[i], y[i]).
template <any_context Context, indexed_range X, indexed_range Y, writable_range Out,
          std::copy_constructible F>
void transform(const Context& ctx, X&& x, Y&& y, Out&& out, F f) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform"};
  const auto to = on.view(out, "out");
  auto first = detail::input_for(on, x, "x", to).begin();
  auto second = detail::input_for(on, y, "y", to).begin();
  using terms = detail::paired_terms<element_t<Out>, decltype(first), decltype(second), F>;
  write_terms(on, terms{first, second, std::move(f)}, to);
}

/// The same for tensors of any strides. Each input is broadcast to the shape of `out`.
template <any_context Context, class X, class Out, std::copy_constructible F>
void transform(const Context& ctx, const tensor_view<X>& x, const tensor_view<Out>& out, F f) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform"};
  detail::check_tensor_output(on, out);
  detail::transform_tensors(on, f, out, detail::tensor_input(on, x, "x", out));
}

template <any_context Context, class X, class Y, class Out, std::copy_constructible F>
void transform(const Context& ctx, const tensor_view<X>& x, const tensor_view<Y>& y,
               const tensor_view<Out>& out, F f) {
  const detail::executor_for<Context> on{ctx.schedule(), "transform"};
  detail::check_tensor_output(on, out);
  const auto first = detail::tensor_input(on, x, "x", out);
  detail::transform_tensors(on, f, out, first, detail::tensor_input(on, y, "y", out));
}

}  // namespace samebits::inline SAMEBITS_ABI
