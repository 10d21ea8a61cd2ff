// Reads atomic cells on a host schedule.
#pragma once

#include <cstddef>
#include <iterator>

#include <samebits/core/error.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/totals/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <atomic_cells Cells, class Out>
void write_totals(const executor& on, const Cells& cells, const range_view<Out>& out) {
  const std::size_t chunk = on.chunk_size(out.size(), callable_grain);
  const finite_cells_rule<Cells> rule{cells};
  on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
    for (std::size_t j = first; j < first + count; ++j) {
      if (rule.broken_at(j)) rule.fault_at(j).raise(on.call());
    }
  });
  on.for_chunks(out.size(), chunk, [&](std::size_t first, std::size_t count) {
    for (std::size_t j = first; j < first + count; ++j) {
      out[j] = std::iter_value_t<Out>{cells.total(j)};
    }
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
