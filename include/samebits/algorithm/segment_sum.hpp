#pragma once

#include <samebits/context.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/lines/job.hpp>
#include <samebits/detail/prim/lines/lines.hpp>
#include <samebits/detail/prim/terms/terms.hpp>
#include <samebits/detail/prim/working_type.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// out[s] = the sum of the elements of `x` from offsets[s] to below offsets[s + 1]. The arithmetic
/// is done in out's element type, or in `float` for 16 bits. `out` is apart from both inputs.
///
/// Bits:        those of `sum` over that segment alone.
/// Same across: its place, the other segments, schedule, instruction set and device.
/// Edges:       an empty segment gives +0. Offsets that decrease or leave `x` are an error, and
///              nothing is written. On the GPU the call does not wait, and `synchronize` raises it.
template <any_context Context, indexed_range Offsets, indexed_range X, writable_range Out>
void segment_sum(const Context& ctx, Offsets&& offsets, X&& x, Out&& out) {
  static_assert(integer<element_t<Offsets>>,
                "samebits: the offsets are integers; the order is context, offsets, x, out");
  static_assert(detail::allowed_widening<element_t<X>, element_t<Out>>());
  const detail::executor_for<Context> on{ctx.schedule(), "segment_sum"};
  const auto bounds = detail::read_only(on.view(offsets, "offsets"));
  const auto values = detail::own_view(on.view(x, "x"));
  const auto to = on.view(out, "out");
  if (bounds.size() != to.size() + 1) {
    detail::fail(on.call(), "out has ", to.size(), " elements, so offsets needs ", to.size() + 1,
                 " but has ", bounds.size());
  }
  detail::check_apart(on.call(), "out", to, "offsets", bounds);
  detail::check_apart(on.call(), "out", to, "x", values);
  using lines = detail::segment_lines<decltype(bounds.begin())>;
  detail::run_line_folds<typename Context::reduction_type>(
      on, detail::terms_of<detail::working_t<element_t<Out>>>(values),
      lines{to.size(), bounds.begin(), values.size()}, to);
}

}  // namespace samebits::inline SAMEBITS_ABI
