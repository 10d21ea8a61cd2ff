// scatter on cuda_grid.
#pragma once

#include <cstddef>
#include <cstdint>

#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/groups/device.cuh>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Values, class Out>
__global__ void __launch_bounds__(block_threads)
    copy_last_kernel(sorted_items items, Values values, Out out, row_threads threads,
                     check_verdict verdict) {
  if (verdict.failed()) return;
  for (std::size_t p = threads.first_row(); p < items.count; p += threads.row_step()) {
    const std::size_t cell = items.cell(p);
    if (p + 1 < items.count && items.cell(p + 1) == cell) continue;
    const std::size_t row = items.payload(p);
    for (std::size_t c = threads.first_column(); c < out.columns; c += threads.column_step()) {
      out.set(cell, c, values.get(row, c));
    }
  }
}

template <class Index, class Values, class Out>
void copy_scattered(const cuda_executor& on, const scatter_job<Index, Values, Out>& job) {
  auto values = device_rows_of(job.values);
  auto out = device_rows_of(job.out);
  const device_check check = check_indices(on, job);
  if (values.rows == 0 || values.columns == 0) return;
  const scratch<std::byte> memory{on, sort_bytes<std::uint64_t>(on, values.rows)};
  const row_threads threads{out.columns};
  on.launch(copy_last_kernel<decltype(values), decltype(out)>, threads.blocks(values.rows),
            sort_items(on, job.index, values.rows, out.rows, memory.data()), values, out, threads,
            check.verdict());
}

}  // namespace samebits::SAMEBITS_DETAIL
