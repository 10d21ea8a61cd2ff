// Messages pass through host memory. These move elements between there and where a context runs.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <samebits/core/range.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/mpi/sum_plan.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The result's `data()` is a copy of `table` that `on` can read.
template <class T>
std::span<const T> within_reach(const executor& /*on*/, const std::vector<T>& table) noexcept {
  return table;
}

/// to[k] = x[places[k]]
template <class Iterator, class T>
void copy_out(const executor& /*on*/, const range_view<Iterator>& x,
              const std::vector<local_index>& places, T* to) {
  for (std::size_t k = 0; k < places.size(); ++k) to[k] = x[places[k]];
}

/// out[places[k]] = from[k]
template <class T, class Iterator>
void copy_in(const executor& /*on*/, const T* from, const std::vector<local_index>& places,
             const range_view<Iterator>& out) {
  for (std::size_t k = 0; k < places.size(); ++k) out[places[k]] = from[k];
}

}  // namespace samebits::SAMEBITS_DETAIL
