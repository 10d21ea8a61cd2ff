// scatter on a host schedule.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/prim/groups/host.hpp>
#include <samebits/detail/prim/groups/indices.hpp>
#include <samebits/detail/prim/groups/job.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Calls `copy(source position, cell)` for the last item of each group.
template <class Copy>
class last_item_sink final : public group_sink<std::size_t> {
 public:
  last_item_sink(std::size_t least_items, Copy copy) : group_sink(least_items), copy_(copy) {}

  void take(const executor& /*on*/, const cell_groups<std::size_t>& some) const override {
    for (std::size_t g = 0; g < some.count; ++g) {
      copy_(some.items[some.offsets[g + 1] - 1], some.cells[g]);
    }
  }

 private:
  Copy copy_;
};

template <class Index, class Values, class Out>
void copy_scattered(const executor& on,
                    const scatter_job<Index, range_view<Values>, range_view<Out>>& job) {
  const held_terms held{on, job.index, job.values.size()};
  const checked_indices index{on, held.data(), job.values.size(), index_limit{job.out}};
  const auto copy = [values = job.values, out = job.out](std::size_t i, std::size_t cell) {
    out[cell] = values[i];
  };
  // Behind a proxy, neighbouring elements may share a word.
  if (std::is_reference_v<std::iter_reference_t<Out>> && on.gains_from_sorting(index.count)) {
    group_by_cell(on, index, source_positions{}, last_item_sink{kernel_grain, copy});
  } else {
    in_default_mode([&] {
      for (std::size_t i = 0; i < index.count; ++i) copy(i, index[i]);
    });
  }
}

/// Rows are always sorted first, so that only the winners are copied.
template <class Index, class T>
void copy_scattered(const executor& on,
                    const scatter_job<Index, matrix_view<const T>, matrix_view<T>>& job) {
  const held_terms held{on, job.index, job.values.rows()};
  const checked_indices index{on, held.data(), job.values.rows(), index_limit{job.out}};
  if (job.values.empty()) return;
  const auto copy = [values = job.values, out = job.out](std::size_t i, std::size_t cell) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (values.column_stride() == 1 && out.column_stride() == 1) {
        __builtin_memcpy(&out(cell, 0), &values(i, 0), out.columns() * sizeof(T));
        return;
      }
    }
    for (std::size_t c = 0; c < out.columns(); ++c) out(cell, c) = values(i, c);
  };
  group_rows(on, index, job.out.rows(), last_item_sink{row_grain(job.out.columns()), copy});
}

}  // namespace samebits::SAMEBITS_DETAIL
