// The rows of a tensor as jobs of ops/statistics.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/ops/norms/definition.hpp>
#include <samebits/detail/ops/statistics/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// `run_rows` with one formula and reduction, given the addresses of an executor and a `row_job`.
/// No parameter has a private type, as the caller may be a file with other flags.
using rows_function = void (*)(const void* on, const void* job);

template <real T>
bool needs_copy(const plane_input& vector) noexcept {
  return vector.is_given() && (vector.kind != element_kind_of<T> || vector.position != 1);
}

template <real T>
bool is_matrix(const norm_layout& job) noexcept {
  return job.samples == 1 && job.x.kind == element_kind_of<T> && job.out.kind == job.x.kind;
}

/// It has its matrices only if the job `is_matrix`. A weight or bias that is not null is a copy.
template <real T>
row_job<T> row_job_of(const norm_job<T>& job, const T* weight, const T* bias) {
  row_job<T> rows{{},
                  {},
                  job.constants,
                  weight != nullptr ? weight : static_cast<const T*>(job.weight.data),
                  bias != nullptr ? bias : static_cast<const T*>(job.bias.data),
                  nullptr,
                  static_cast<T*>(job.mean),
                  static_cast<T*>(job.inverse_deviation)};
  if (is_matrix<T>(job)) {
    rows.x = {static_cast<const T*>(job.x.data), job.channels, job.positions, job.x.channel,
              job.x.position};
    rows.out = {static_cast<T*>(job.out.data), job.channels, job.positions, job.out.channel,
                job.out.position};
  }
  return rows;
}

/// The job of some rows that have been copied to `room`.
template <real T>
row_job<T> rows_in(row_job<T> job, std::size_t first, std::size_t count, std::size_t length,
                   T* room) {
  job.out = {room, count, length};
  job.x = job.out;
  job.skip_numbers(first);
  return job;
}

}  // namespace samebits::SAMEBITS_DETAIL
