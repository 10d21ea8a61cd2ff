// The sparse product on a host schedule.
//
// A pass of its own over the columns would add a third to the memory traffic. So each task checks
// them as it uses them, and the results wait in scratch memory until all have passed.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/exec/share_runs.hpp>
#include <samebits/detail/exec/workspace.hpp>
#include <samebits/detail/ops/sparse/job.hpp>
#include <samebits/detail/platform/float_bits.hpp>
#include <samebits/detail/platform/prebuilt.hpp>
#include <samebits/detail/prim/elementwise.hpp>
#include <samebits/detail/prim/fold/estimate.hpp>
#include <samebits/detail/prim/fold/host.hpp>
#include <samebits/detail/prim/lines/fold_along.hpp>
#include <samebits/detail/prim/lines/line_tree.hpp>
#include <samebits/detail/simd/simd.hpp>
#include <samebits/reduction/policies.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Short rows are taken together until they have a batch of entries, in whole steps.
inline constexpr std::size_t entry_batch = 256;
inline constexpr std::size_t entry_step = 16;

/// So many entries are taken to come from memory. From a cache, prefetching only costs time.
inline constexpr std::size_t far_entries = std::size_t{1} << 19;

}  // namespace samebits::SAMEBITS_DETAIL

#define SAMEBITS_KERNEL_FILE <samebits/detail/ops/sparse/kernel.inl>
#include <samebits/detail/simd/each_isa.inl>

namespace samebits::SAMEBITS_DETAIL {

/// The products of the entries, whose columns are checked as they are read.
template <class Job>
struct checked_products {
  using value_type = typename Job::value_type;
  const Job* job;
  std::atomic<bool>* is_sound;
};

template <class Job, class T>
void copy_terms(const checked_products<Job>& terms, std::size_t first, std::size_t count, T* out) {
  const auto multiply = [&] { SAMEBITS_DISPATCH(multiply_entries(*terms.job, first, count, out)); };
  if (multiply()) return;
  *terms.is_sound = false;
  __builtin_memset(out, 0, count * sizeof(T));
}

template <class Job, class T>
std::size_t short_row_products(const Job& job, std::size_t row, std::size_t last, std::size_t stop,
                               T* out) {
  SAMEBITS_DISPATCH(multiply_short_rows(job, row, last, stop, out));
}

/// The row of `length` > 0 entries from `start` on. A bad column clears `is_sound`.
template <class Policy, class Job, class T = typename Job::value_type>
T dot_of_row(const executor& on, const Job& job, std::size_t start, std::size_t length,
             std::atomic<bool>& is_sound) {
  if constexpr (std::same_as<Policy, fixed_tree>) {
    const checked_products<Job> products{&job, &is_sound};
    return canonical(fold_in_order(on, products, start, length, plus{}));
  } else {
    for (std::size_t k = start; k < start + length; ++k) {
      if (job.structure.columns[k] < job.structure.width) continue;
      is_sound = false;
      return T{};
    }
    const auto terms = job.terms(start);
    if (std::same_as<Policy, exact> && length <= short_line) {
      estimate<T> sum = empty_estimate<T>();
      for (std::size_t k = 0; k < length; ++k) {
        absorb_product(sum, term_at(terms.x, k), term_at(terms.y, k));
      }
      if (T result{}; settle(sum, result)) return result;
    }
    return fold_whole<Policy, plus, T>(on, terms, length);
  }
}

/// Writes the rows from `row` to below `last`, unless it finds a fault and clears `is_sound`.
template <class Policy, class Job, class T>
void multiply_rows(const executor& on, const Job& job, std::size_t row, std::size_t last, T* out,
                   std::atomic<bool>& is_sound) {
  const auto& starts = job.structure.starts;
  const std::size_t stop = starts[last];
  if (stop > job.structure.entries) is_sound = false;
  while (row < last && is_sound) {
    const std::size_t start = starts[row];
    const std::size_t end = starts[row + 1];
    if (end < start || end > stop) {
      is_sound = false;
      return;
    }
    if constexpr (std::same_as<Policy, fixed_tree>) {
      const std::size_t next =
          end - start > short_line ? row : short_row_products(job, row, last, stop, out);
      if (std::exchange(row, next) != next) continue;
    }
    out[row++] =
        end == start ? from_bits<T>(0) : dot_of_row<Policy>(on, job, start, end - start, is_sound);
  }
}

/// Writes every row to `out`, or throws for the first fault, when it may have written some.
template <class Policy, real T, class Start, class Index>
void sparse_rows(const executor& on, const sparse_job<T, Start, Index>& job, T* out) {
  SAMEBITS_UNLESS_PREBUILT(sparse_rows, (Policy, T, Start, Index), on, job, out) {
    constexpr std::size_t row_cost = 4;  // in entries
    const auto& a = job.structure;
    std::atomic<bool> is_sound{!a.broken_at(0)};
    // Starts that decrease only make the shares uneven: each row is still in one of them.
    const auto work_before = [&](std::size_t row) {
      const std::size_t start = smaller<std::size_t>(a.starts[row], a.entries);
      return start - smaller<std::size_t>(start, a.starts[0]) + row * row_cost;
    };
    share_runs(
        on, a.rows, work_before, kernel_grain,
        [&](std::size_t first, std::size_t last) {
          multiply_rows<Policy>(on.alone(), job, first, last, out, is_sound);
        },
        [&](std::size_t row) {
          in_default_mode([&] { multiply_rows<Policy>(on, job, row, row + 1, out, is_sound); });
        });
    for (std::size_t i = 0; !is_sound && i < a.places(); ++i) {
      if (a.broken_at(i)) a.fault_at(i).raise(on.call());
    }
  }
}
SAMEBITS_PREBUILD(sparse_rows,
                  every<types<fixed_tree>, reals, types<std::uint32_t>, types<std::uint32_t>>,
                  types<types<fixed_tree, double, std::uint64_t, std::uint64_t>>);

template <class Policy, class Job, class Out>
void multiply_sparse(const executor& on, std::type_identity<Policy> /*policy*/, const Job& job,
                     const range_view<Out>& y) {
  using value = typename Job::value_type;
  const scratch<value> held{on, y.size()};
  if (y.size() * sizeof(value) > usual_scratch / 2) keep_scratch(y.size() * sizeof(value));
  sparse_rows<Policy>(on, job, held.data());
  if constexpr (std::same_as<Out, value*>) {
    on.for_chunks(y.size(), on.chunk_size(y.size(), kernel_grain),
                  [&](std::size_t first, std::size_t n) {
                    __builtin_memcpy(y.begin() + first, held.data() + first, n * sizeof(value));
                  });
  } else {
    write_terms(on, terms_of<std::iter_value_t<Out>>(range_view{held.data(), held.size()}), y);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
