// Column sums in the order of arrival, on a host schedule.
#pragma once

#include <cstddef>
#include <mutex>

#include <samebits/core/matrix_view.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/lines/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Tasks take runs of rows, and add their sums to `out` as they finish.
template <real T>
void sum_on_arrival(const executor& on, const matrix_view<const T>& x, T* out) {
  constexpr std::size_t most = 1024 / sizeof(T);
  __builtin_memset(out, 0, x.columns() * sizeof(T));
  std::mutex mutex;
  const auto add_rows = [&](std::size_t row, std::size_t rows) {
    T part[most];
    for (std::size_t first = 0; first < x.columns(); first += most) {
      const std::size_t width = smaller(most, x.columns() - first);
      run_line_folds<fixed_tree>(on.alone(), stored_terms<T>{&x(row, first)},
                                 even_lines{width, rows, 1, x.row_stride()},
                                 range_view{&part[0], width});
      const std::lock_guard lock{mutex};
      for (std::size_t j = 0; j < width; ++j) out[first + j] = plus{}(out[first + j], part[j]);
    }
  };
  on.for_chunks(x.rows(), divide_up(on.chunk_size(x.size(), kernel_grain), x.columns()), add_rows);
}

}  // namespace samebits::SAMEBITS_DETAIL
