// scatter, scatter_add and histogram on cuda_grid.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/scatter/bin_finders.hpp>
#include <samebits/detail/ops/scatter/group_sums.cuh>
#include <samebits/detail/ops/scatter/job.hpp>
#include <samebits/detail/ops/scatter/sorted_items.cuh>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/reduction/policies.hpp>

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
  const scratch<std::uint64_t> memory{on, radix_plan{values.rows}.words()};
  const row_threads threads{out.columns};
  on.launch(copy_last_kernel<decltype(values), decltype(out)>, threads.blocks(values.rows),
            sort_items(on, job.index, values.rows, out.rows, memory.data()), values, out, threads,
            check.verdict());
}

/// atomicAdd, but with subnormal floats and the canonical NaN.
template <number T>
__device__ SAMEBITS_INLINE void add_atomically(T* cell, T x) {
  using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  word* const bits = reinterpret_cast<word*>(cell);
  if constexpr (integer<T>) {
    atomicAdd(bits, static_cast<word>(x));
  } else if (sizeof(T) == 8 || magnitude_bits(x) >= to_bits(power_of_two<T>(-100))) {
    // Beside such an x a subnormal does not count, and the sum cannot be one.
    if (is_nan(plus::apply(atomicAdd(cell, x), x))) atomicExch(bits, word{float_format<T>::nan});
  } else {
    for (word seen = atomicOr(bits, word{0});;) {
      const word before = seen;
      const word after = to_bits(plus{}(from_bits<T>(before), x));
      if (after != before) seen = atomicCAS(bits, before, after);
      if (seen == before) return;
    }
  }
}

template <class Index, class Values, class T>
__global__ void __launch_bounds__(block_threads)
    atomic_scatter_kernel(Index index, Values values, device_rows<T*> out, row_threads threads,
                          check_verdict verdict) {
  if (verdict.failed()) return;
  for (std::size_t i = threads.first_row(); i < values.rows; i += threads.row_step()) {
    const std::size_t cell = to_uint64(device_term(index, i));
    if (cell >= out.rows) continue;  // a histogram's outsiders
    for (std::size_t c = threads.first_column(); c < out.columns; c += threads.column_step()) {
      add_atomically(out.first + out.place(cell, c), convert<T>(values.get(i, c)));
    }
  }
}

/// Integers are exact in any order. Types that have no atomic addition are sorted.
template <class Reduction, class Index, class Values, class Out, class Prepare>
void enqueue_additions(const cuda_executor& on, check_verdict verdict,
                       const scatter_job<Index, Values, Out>& job, std::size_t cells,
                       const Prepare& prepare) {
  using value = summed_t<Out>;
  auto values = device_rows_of(job.values);
  auto out = device_rows_of(job.out);
  constexpr bool has_atomics = std::same_as<decltype(out.first), value*> && sizeof(value) >= 4;
  if (values.rows == 0 || values.columns == 0) {
    prepare();
    return;
  }
  if constexpr (has_atomics && (integer<value> || std::same_as<Reduction, fast_atomic>)) {
    if (integer<value> || !determinism_enabled()) {
      prepare();
      const row_threads threads{out.columns};
      on.launch(atomic_scatter_kernel<Index, decltype(values), value>, threads.blocks(values.rows),
                job.index, values, out, threads, verdict);
      return;
    }
  }
  if constexpr (real<value> && std::same_as<Reduction, exact>) {
    enqueue_group_sums<exact_nodes<value>>(on, verdict, job.index, cells, values, out, prepare);
  } else if constexpr (real<value> || !has_atomics) {
    enqueue_group_sums<tree_nodes<value>>(on, verdict, job.index, cells, values, out, prepare);
  }
}

template <class Reduction, class Index, class Values, class Out>
void add_scattered(const cuda_executor& on, std::type_identity<Reduction> /*policy*/,
                   const scatter_job<Index, Values, Out>& job) {
  const device_check check = check_indices(on, job);
  enqueue_additions<Reduction>(on, check.verdict(), job, items_of(job.out), [] {});
}

template <class Out>
struct zero_writer {
  Out out;
  check_verdict verdict;

  __device__ void operator()(std::size_t j) const {
    if (!verdict.failed()) assign(out, j, std::iter_value_t<Out>{});
  }
};

template <class Reduction, class Index, class Values, class Out>
void add_binned(const cuda_executor& on, std::type_identity<Reduction> /*policy*/,
                const scatter_job<Index, Values, range_view<Out>>& job) {
  const std::size_t bins = job.out.size();
  const device_check check = [&] {
    if constexpr (std::same_as<decltype(job.index.map), even_bin_finder>) {
      return device_check{on};
    } else {
      return device_check{on, bins + 1, job.index.map};
    }
  }();
  enqueue_additions<Reduction>(on, check.verdict(), job, bins + 1, [&] {
    run_indices(on, 0, bins, 1, zero_writer<Out>{job.out.begin(), check.verdict()});
  });
}

}  // namespace samebits::SAMEBITS_DETAIL
