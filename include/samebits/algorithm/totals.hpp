#pragma once

#include <concepts>

#include <samebits/context.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/totals/host.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/reduction/atomic_cells.hpp>

namespace samebits::inline SAMEBITS_ABI {

/// Writes every cell's total to `out`. If one is not finite, it throws for the lowest such cell and
/// writes nothing. On the GPU it does not wait, and the next call that does throws.
template <any_context Context, detail::atomic_cells Cells, writable_range Out>
void totals(const Context& ctx, const Cells& cells, Out&& out) {
  static_assert(std::same_as<detail::plain_t<element_t<Out>>, typename Cells::value_type>,
                "samebits: out must have the cells' type, to which the totals are rounded once");
  const detail::executor_for<Context> on{ctx.schedule(), "totals"};
  const range_view words{cells.data(), Cells::words_for(cells.size())};
  const auto result = on.view(out, "out");
  detail::check_same_size(on.call(), "cells", cells.size(), "out", result.size());
  detail::check_apart(on.call(), "out", result, "cells", on.view(words, "cells"));
  write_totals(on, cells, result);
}

}  // namespace samebits::inline SAMEBITS_ABI
