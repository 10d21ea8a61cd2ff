// On cuda_grid, each element of a job has a thread, which runs the host's kernel at one lane.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/lanewise/elements.hpp>
#include <samebits/detail/prim/lanewise/host.hpp>
#include <samebits/detail/prim/stored_array.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <class Job>
__global__ void __launch_bounds__(block_threads) lanewise_kernel(const Job job) {
  for (std::size_t i = grid_thread(); i < job.views.size(); i += grid_threads()) {
    const auto start = job.views.at(i);
    apply(job, scalar::lanewise::place<sizeof start / sizeof i>{start, 1});
  }
}

template <class Job>
void run_lanewise(const cuda_executor& on, const Job& job) {
  if (job.views.size() != 0) on.launch(lanewise_kernel<Job>, blocks_for(job.views.size()), job);
}

template <class T>
__device__ SAMEBITS_INLINE T constant_of(const element_job::operand& x) noexcept {
  return __builtin_bit_cast(T, static_cast<unsigned_of_size<sizeof(T)>>(x.constant));
}

template <real T>
__device__ SAMEBITS_INLINE T value_of(const element_job::operand& x, std::size_t at) noexcept {
  if (x.data == nullptr) return constant_of<T>(x);
  const stored_input stored{x.data, x.kind};
  if (x.kind == element_kind::flag) return stored.element<std::uint8_t>(at) != 0 ? T{1} : T{0};
  if constexpr (sizeof(T) == 8) {
    return stored.element<T>(at);
  } else {
    return stored.real_at<T>(at);
  }
}

template <class Formula>
__global__ void __launch_bounds__(block_threads)
    element_kernel(const element_job job, const Formula formula, bool accumulates) {
  using T = typename Formula::value_type;
  const element_job::operand& out = job.operands[0];
  for (std::size_t i = grid_thread(); i < job.views.size(); i += grid_threads()) {
    const auto at = job.views.at(i);
    T values[Formula::inputs]{};
#pragma unroll
    for (std::size_t k = 1; k <= Formula::inputs; ++k) {
      if (k < job.count) values[k - 1] = value_of<T>(job.operands[k], at.of[k]);
    }
    T result = formula(values);
    if (accumulates) result = pinned::add(value_of<T>(out, at.of[0]), result);
    if (out.kind == element_kind::flag) {
      static_cast<bool*>(out.data)[at.of[0]] = converted<bool>(result);
    } else {
      stored_output{out.data, out.kind}.set(at.of[0], result);
    }
  }
}

template <class Formula>
void run_elements(const cuda_executor& on, const element_job& job, const Formula& formula) {
  if (job.views.size() == 0) return;
  bool accumulates = false;
  if constexpr (requires { formula.accumulates; }) accumulates = formula.accumulates;
  on.launch(element_kernel<Formula>, blocks_for(job.views.size()), job, formula, accumulates);
}

template <class From, class To>
__global__ void __launch_bounds__(block_threads) conversion_kernel(const element_job job) {
  const element_job::operand& x = job.operands[1];
  for (std::size_t i = grid_thread(); i < job.views.size(); i += grid_threads()) {
    const auto at = job.views.at(i);
    static_cast<To*>(job.operands[0].data)[at.of[0]] = converted<To>(
        x.data == nullptr ? constant_of<From>(x) : static_cast<const From*>(x.data)[at.of[1]]);
  }
}

template <class From, class To>
void run_conversion(const cuda_executor& on, const element_job& job, types<From, To> /*types*/) {
  if (job.views.size() == 0) return;
  if constexpr (std::same_as<From, To>) {
    using word = unsigned_of_size<sizeof(To)>;
    on.launch(conversion_kernel<word, word>, blocks_for(job.views.size()), job);
  } else {
    on.launch(conversion_kernel<From, To>, blocks_for(job.views.size()), job);
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
