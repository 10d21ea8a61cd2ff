// The norms, and the functions of a tensor's rows, on a host schedule.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/fp_scope.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.hpp>
#include <samebits/detail/ops/norms/request.hpp>
#include <samebits/detail/ops/norms/rows.hpp>
#include <samebits/detail/platform/prebuilt.hpp>

#if !defined(SAMEBITS_ONLY_CALLS)
#include <samebits/detail/ops/norms/blocks.hpp>
#include <samebits/detail/ops/norms/tensor_rows.hpp>
#endif

namespace samebits::SAMEBITS_DETAIL {

template <real T>
void normalize_on_host(const executor& on, const norm_request<T>& request) {
  SAMEBITS_UNLESS_PREBUILT(normalize_on_host, (T), on, request) {
    run_on_planes<T, executor>(
        on, request, [](const executor& here, const norm_job<T>& job, const void* /*none*/) {
          in_default_mode([&] { run_norm_job(here, job); });
        });
  }
}
SAMEBITS_PREBUILD(normalize_on_host, every<reals>);

template <real T>
void map_rows_on_host(const executor& on, const norm_request<T>& request, rows_function run) {
  SAMEBITS_UNLESS_PREBUILT(map_rows_on_host, (T), on, request, run) {
    run_on_planes<T, executor>(
        on, request,
        [](const executor& here, const norm_job<T>& job, const void* function) {
          in_default_mode([&] { run_tensor_rows(here, job, function); });
        },
        static_cast<const void*>(&run));
  }
}
SAMEBITS_PREBUILD(map_rows_on_host, every<reals>);

template <real T>
void run_norm(const executor& on, const norm_request<T>& request) {
  normalize_on_host(on, request);
}

template <real T>
void run_rows_of_tensor(const executor& on, const norm_request<T>& request, rows_function run) {
  map_rows_on_host(on, request, run);
}

}  // namespace samebits::SAMEBITS_DETAIL
