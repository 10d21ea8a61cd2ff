// Checks arguments that are in device memory, without waiting for the device.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/error_record.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/exec/ordered_access.cuh>

namespace samebits::SAMEBITS_DETAIL {

struct check_state {
  unsigned long long lowest;  // the complement of the lowest bad position, so that 0 is none
  unsigned finished_blocks;
};

/// What the later kernels of a call ask before they read an unchecked value or write an output.
struct check_verdict {
  const check_state* state;

  [[nodiscard]] __device__ bool failed() const noexcept { return state->lowest != 0; }
};

template <class Rule>
__global__ void __launch_bounds__(block_threads, least_blocks)
    check_kernel(Rule rule, std::size_t count, check_state* state, error_record* record,
                 const char* call, error_record::raiser raise) {
  const std::size_t stride = std::size_t{gridDim.x} * block_threads;
  for (std::size_t i = std::size_t{blockIdx.x} * block_threads + threadIdx.x; i < count;
       i += stride) {
    if (rule.broken_at(i)) {
      atomicMax(&state->lowest, ~static_cast<unsigned long long>(i));
      break;
    }
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  if (count_in(&state->finished_blocks) + 1 != gridDim.x) return;
  const unsigned long long lowest = load_acquire(&state->lowest);
  if (lowest == 0 || record->raise != nullptr) return;
  const auto fault = rule.fault_at(~lowest);
  memcpy(record->fault, &fault, sizeof fault);
  record->call = call;
  __threadfence_system();
  record->raise = raise;
}

/// Enqueues a check of positions [0, count). The lowest bad one goes to the error record, unless
/// that holds an earlier call's, and the next wait throws it. A `Rule` has
///
///   __device__ bool broken_at(std::size_t i) const;
///   __device__ fault fault_at(std::size_t i) const;
///
/// where `fault` is a small struct with `void raise(const char* call) const`, which host code calls
/// too. The check holds scratch memory, so it lives until the call's last kernel is enqueued.
class device_check {
 public:
  /// For a call with nothing to check, whose kernels still ask.
  explicit device_check(const cuda_executor& on) : state_(on, 1) { on.clear(state_.data(), 1); }

  template <class Rule>
  device_check(const cuda_executor& on, std::size_t count, const Rule& rule) : device_check(on) {
    using fault = decltype(rule.fault_at(0));
    static_assert(std::is_trivially_copyable_v<fault> &&
                  sizeof(fault) <= error_record::largest_fault);
    if (count == 0) return;
    on.launch(check_kernel<Rule>, on.resident_blocks(divide_up(count, 4 * block_threads)), rule,
              count, state_.data(), on.record(), on.call(), raise_as<fault>);
  }

  [[nodiscard]] check_verdict verdict() const noexcept { return {state_.data()}; }

 private:
  template <class Fault>
  static void raise_as(const char* call, const void* bytes) {
    Fault fault{};
    std::memcpy(&fault, bytes, sizeof fault);
    fault.raise(call);
  }

  scratch<check_state> state_;
};

}  // namespace samebits::SAMEBITS_DETAIL
