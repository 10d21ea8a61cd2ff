// The sparse product on cuda_grid: the rows are segments, whose terms are products.
#pragma once

#include <cstddef>
#include <type_traits>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/sparse/job.hpp>
#include <samebits/detail/prim/lines/device.cuh>
#include <samebits/detail/prim/lines/lines.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Policy, real T, class Start, class Index, class Out>
void multiply_sparse(const cuda_executor& on, std::type_identity<Policy> /*policy*/,
                     const sparse_job<T, Start, Index>& job, const range_view<Out>& y) {
  const sparse_structure<Start, Index>& a = job.structure;
  const device_check check{on, a.places(), a};
  enqueue_line_folds<Policy, plus, T>(
      on, job.terms(), segment_lines<const Start*>{a.rows, a.starts.words, a.entries},
      check.verdict(), y.begin());
}

}  // namespace samebits::SAMEBITS_DETAIL
