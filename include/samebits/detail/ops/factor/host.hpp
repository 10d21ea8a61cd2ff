// Factorizations and triangular solves on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/factor/qr.hpp>
#include <samebits/detail/ops/factor/triangular.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <real T>
pivot_fault cholesky_on_host(const executor& on, const cholesky_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(cholesky_on_host, (T), on, job) { return factor_cholesky(on, job); }
}
SAMEBITS_PREBUILD(cholesky_on_host, every<reals>);

template <real T>
void solve_on_host(const executor& on, const solve_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(solve_on_host, (T), on, job) { solve_triangles(on, job); }
}
SAMEBITS_PREBUILD(solve_on_host, every<reals>);

template <real T>
void qr_on_host(const executor& on, const qr_job<T>& job) {
  SAMEBITS_UNLESS_PREBUILT(qr_on_host, (T), on, job) { factor_qr(on, job); }
}
SAMEBITS_PREBUILD(qr_on_host, every<reals>);

template <real T>
void run_factoring(const executor& on, const cholesky_job<T>& job) {
  const pivot_fault fault = cholesky_on_host(on, job);
  if (fault.pivot != 0) fault.raise(on.call());
}

template <real T>
void run_factoring(const executor& on, const solve_job<T>& job) {
  solve_on_host(on, job);
}

template <real T>
void run_factoring(const executor& on, const qr_job<T>& job) {
  qr_on_host(on, job);
}

}  // namespace samebits::SAMEBITS_DETAIL
