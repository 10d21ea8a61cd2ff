#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/context.hpp>
#include <samebits/core/config.hpp>
#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/backend.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/reduction/atomic_cells.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `atomic_exact` or `atomic_fixed`.
template <class Cells>
concept atomic_cells = std::same_as<Cells, atomic_exact<typename Cells::value_type>> ||
                       std::same_as<Cells, atomic_fixed<typename Cells::value_type>>;

struct cell_fault {
  std::size_t cell;
  cell_status status;

  [[noreturn]] void raise(const char* call) const {
    fail(call, "cell ", cell,
         status == cell_status::overflow   ? " has overflowed"
         : status == cell_status::infinity ? " was given an infinity"
                                           : " was given a NaN, or infinities of both signs");
  }
};

template <atomic_cells Cells>
struct finite_cells_rule {
  Cells cells;

  [[nodiscard]] SAMEBITS_HOST_DEVICE bool broken_at(std::size_t j) const {
    return cells.status(j) != cell_status::ok;
  }
  [[nodiscard]] SAMEBITS_HOST_DEVICE cell_fault fault_at(std::size_t j) const {
    return {j, cells.status(j)};
  }
};

template <host_schedule S, atomic_cells Cells, class Out>
void write_totals(const backend<S>& on, const Cells& cells, const range_view<Out>& out) {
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

namespace samebits::inline SAMEBITS_ABI {

/// Writes every cell's total to `out`. If one is not finite, it throws for the lowest such cell and
/// writes nothing. On the GPU it does not wait, and the next call that does throws.
template <any_context Context, detail::atomic_cells Cells, writable_range Out>
void totals(const Context& ctx, const Cells& cells, Out&& out) {
  static_assert(std::same_as<detail::plain_t<element_t<Out>>, typename Cells::value_type>,
                "samebits: out must have the cells' type, to which the totals are rounded once");
  const detail::backend_for<Context> on{ctx.schedule(), "totals"};
  const range_view words{cells.data(), Cells::words_for(cells.size())};
  const auto result = on.view(out, "out");
  detail::check_same_size(on.call(), "cells", cells.size(), "out", result.size());
  detail::check_apart(on.call(), "out", result, "cells", on.view(words, "cells"));
  write_totals(on, cells, result);
}

}  // namespace samebits::inline SAMEBITS_ABI
