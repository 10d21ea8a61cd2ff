// `transform` of tensors, on a host schedule. That of ranges is prim/elementwise.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// One line of a view. A step that is a constant lets the compiler use vectors.
template <class T, class Step>
struct view_line {
  T* first;
  Step step;
};

template <std::size_t Step>
using step_of = std::integral_constant<std::size_t, Step>;
template <class>
using unit_step = step_of<1>;

template <class F, class Out, class... In>
SAMEBITS_INLINE void map_line(const F& f, std::size_t length, Out out, In... in) {
  using value = std::remove_pointer_t<decltype(out.first)>;
  for (std::size_t i = 0; i < length; ++i) {
    out.first[i * out.step] = host_cast<value>(f(in.first[i * in.step]...));
  }
}

/// View 0 of `views` is `out`, and view 1 + `Inputs` is each of `in`.
template <std::size_t Views, std::size_t... Inputs, class F, class Out, class... In>
void map_elements(const executor& on, const walk<Views>& views,
                  std::index_sequence<Inputs...> /*inputs*/, const F& f, Out* out,
                  const In*... in) {
  static_assert(std::invocable<const F&, const In&...>,
                "samebits: the callable must take one element of each input, and be const: calls "
                "run in no fixed order, so it cannot be a mutable lambda");
  const auto run = [&](std::size_t first, std::size_t count, auto out_step, auto... steps) {
    for (auto line = views.lines(first, count); line.length() != 0; line.next()) {
      map_line(f, line.length(), view_line<Out, decltype(out_step)>{out + line.start(0), out_step},
               view_line<const In, decltype(steps)>{in + line.start(1 + Inputs), steps}...);
    }
  };
  const auto has_steps = [&](auto... steps) {
    return views.step(0) == 1 && ((views.step(1 + Inputs) == steps) && ...);
  };
  const std::size_t size = views.size();
  on.for_chunks(size, on.chunk_size(size, callable_grain), [&](std::size_t first, std::size_t n) {
    // The last input is the one that is commonly repeated along a line, as a channel's bias is.
    if (has_steps(unit_step<In>{}...)) {
      run(first, n, step_of<1>{}, unit_step<In>{}...);
    } else if (has_steps(step_of < Inputs + 2 == Views ? 0 : 1 > {}...)) {
      run(first, n, step_of<1>{}, step_of < Inputs + 2 == Views ? 0 : 1 > {}...);
    } else {
      run(first, n, views.step(0), views.step(1 + Inputs)...);
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
