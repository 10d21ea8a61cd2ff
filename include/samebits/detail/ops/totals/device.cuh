// The totals of atomic cells, on cuda_grid.
#pragma once

#include <cstddef>
#include <iterator>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/totals/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Cells, class Out>
struct total_writer {
  Cells cells;
  Out out;
  check_verdict verdict;

  __device__ void operator()(std::size_t j) const {
    if (!verdict.failed()) assign(out, j, std::iter_value_t<Out>{cells.total(j)});
  }
};

template <atomic_cells Cells, class Out>
void write_totals(const cuda_executor& on, const Cells& cells, const range_view<Out>& out) {
  const device_check check{on, out.size(), finite_cells_rule<Cells>{cells}};
  run_indices(on, 0, out.size(), 1, total_writer<Cells, Out>{cells, out.begin(), check.verdict()});
}

}  // namespace samebits::SAMEBITS_DETAIL
