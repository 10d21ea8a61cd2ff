#pragma once

#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/backend.hpp>
#include <samebits/schedule/schedule.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Refuses a matrix that is known to lie where the back end cannot touch it.
template <class Schedule, class T>
void check_reachable(const backend<Schedule>& on, const matrix_view<T>& matrix, const char* name) {
  if (matrix.empty()) return;
  if constexpr (is_device_schedule<Schedule>) {
    const range_view first_element{matrix.data(), 1};
    static_cast<void>(on.view(first_element, name));
  } else if (matrix.is_device_only()) {
    fail(on.call(), name,
         " is in device memory, but the context runs on the host; use a context with "
         "samebits::cuda_grid, or copy the matrix to the host");
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
