#pragma once

#include <concepts>
#include <utility>

#include <samebits/context.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/terms/host.hpp>
#include <samebits/detail/prim/terms/terms.hpp>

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

}  // namespace samebits::inline SAMEBITS_ABI
