// `transform` of tensors, on a host schedule. That of ranges is prim/elementwise.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <samebits/core/config.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/prim/lanewise/pieces.hpp>
#include <samebits/detail/prim/walk.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Whether elements can pass through a tile as plain words.
template <class T>
concept word_sized = std::is_trivially_copyable_v<T> && sizeof(T) == alignof(T) && sizeof(T) <= 8;

template <class F, class Out, class... In>
SAMEBITS_INLINE void map_arrays(const F& f, std::size_t count, Out* out, const In*... in) {
  for (std::size_t i = 0; i < count; ++i) out[i] = host_cast<Out>(f(in[i]...));
}

/// At -O2, GCC uses vectors only for a loop of a fixed length whose output is apart from its
/// inputs.
template <class F, class Out, class... In>
SAMEBITS_INLINE void map_in_runs(const F& f, std::size_t count, Out* out, const In*... in) {
  std::size_t i = 0;
  if constexpr (std::is_arithmetic_v<Out> && (std::is_arithmetic_v<In> && ...)) {
    constexpr std::size_t run = 64;
    for (; i + run <= count; i += run) {
      Out results[run];
      map_arrays(f, run, results, (in + i)...);
      __builtin_memcpy(out + i, results, sizeof results);
    }
  }
  map_arrays(f, count - i, out + i, (in + i)...);
}

/// View 0 of the job is `out`, and view 1 + `Inputs` is each of `in`.
template <std::size_t... Inputs, class F, class Out, class... In>
void map_elements(const executor& on, element_job& job, std::index_sequence<Inputs...> /*inputs*/,
                  const F& f, Out* out, const In*... in) {
  static_assert(std::invocable<const F&, const In&...>,
                "samebits: the callable must take one element of each input, and be const: calls "
                "run in no fixed order, so it cannot be a mutable lambda");
  if constexpr (word_sized<Out> && (word_sized<In> && ...)) {
    // It has the instruction set of the caller's file: a kernel's would let `f` be contracted.
    const auto kernel = [](const piece& x) {
      map_in_runs(*static_cast<const F*>(x.details), x.columns, x.array<Out>(0),
                  x.array<const In>(1 + Inputs)...);
    };
    job.operands[0].data = out;
    ((job.operands[1 + Inputs].data = const_cast<In*>(in)), ...);
    run_pieces<task_ref>(on, job,
                         {.kernel = kernel,
                          .details = static_cast<const void*>(__builtin_addressof(f)),
                          .stagings = {&staging_of<Out, Out>, &staging_of<In, In>...},
                          .grain = callable_grain,
                          .keeps_order = true});
  } else {
    const walk<most_operands>& views = job.views;
    const std::size_t size = views.size();
    on.for_chunks(size, on.chunk_size(size, callable_grain), [&](std::size_t first, std::size_t n) {
      for (auto line = views.lines(first, n); line.length() != 0; line.next()) {
        for (std::size_t i = 0; i < line.length(); ++i) {
          map_arrays(f, 1, out + line.start(0) + i * views.step(0),
                     (in + line.start(1 + Inputs) + i * views.step(1 + Inputs))...);
        }
      }
    });
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
