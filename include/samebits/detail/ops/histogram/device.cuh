// histogram on cuda_grid.
#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/histogram/definition.hpp>
#include <samebits/detail/ops/scatter_add/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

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
