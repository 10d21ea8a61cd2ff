// Loops over the elements or indices of a range, on a host schedule.
#pragma once

#include <concepts>
#include <cstddef>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/terms/host.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Terms, class Out>
void write_terms(const executor& on, const Terms& terms, const range_view<Out>& out) {
  on.for_chunks(out.size(), on.output_chunk_size(out, callable_grain),
                [&](std::size_t first, std::size_t count) {
                  for (std::size_t i = first; i < first + count; ++i) out[i] = term_at(terms, i);
                });
}

template <class Executor, indexed_range Input, class Out>
auto input_for(const Executor& on, Input& input, const char* name, const range_view<Out>& out) {
  auto view = read_only(on.view(input, name));
  check_same_size(on.call(), name, view.size(), "out", out.size());
  check_in_place_or_apart(on.call(), name, view, out);
  return view;
}

template <class Body>
void run_indices(const executor& on, std::size_t first, std::size_t count, std::size_t grain,
                 const Body& body) {
  static_assert(std::invocable<const Body&, std::size_t>,
                "samebits: the body must take a std::size_t index, and be const: calls run in no "
                "fixed order, so it cannot be a mutable lambda");
  on.for_chunks(count, on.loop_chunk_size(count, grain), [&](std::size_t from, std::size_t n) {
    for (std::size_t i = first + from; i != first + from + n; ++i) body(std::size_t{i});
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
