// Numbers the queries that see any key, for dropout and for the runs of the keys' gradients. The
// kernels' other common arguments are here too.
#pragma once

#include <cstddef>

#include <cub/block/block_scan.cuh>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/attention/job.hpp>
#include <samebits/detail/ops/attention/masks.cuh>
#include <samebits/detail/ops/attention/tiles.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL::device_attention {

/// What a call's first kernels leave for the later ones. A `head` counts through all sequences.
struct findings {
  check_verdict verdict;  ///< its state is null if there was nothing to check
  unsigned* numbers;      ///< null unless the call needs them
  std::size_t queries;

  [[nodiscard]] __device__ SAMEBITS_INLINE bool is_refused() const {
    return verdict.state != nullptr && verdict.failed();
  }

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t numbers_per_head() const noexcept {
    return 2 * queries + 2;
  }

  /// How many queries before i see any key, for i up to and including `queries`.
  [[nodiscard]] __device__ SAMEBITS_INLINE unsigned& number(std::size_t head, std::size_t i) const {
    return numbers[head * numbers_per_head() + i];
  }

  /// Dropout's position for number 0.
  [[nodiscard]] __device__ SAMEBITS_INLINE unsigned& start(std::size_t head) const {
    return number(head, queries + 1);
  }

  /// The query that has number n.
  [[nodiscard]] __device__ SAMEBITS_INLINE unsigned& query(std::size_t head, std::size_t n) const {
    return number(head, queries + 2 + n);
  }
};

/// A query, from its row among those of all sequences and heads.
__device__ SAMEBITS_INLINE query_place query_in(const attention_layout& job, std::size_t row) {
  return {row / job.queries / job.heads, row / job.queries % job.heads, row % job.queries};
}

/// With masks, a warp for each query writes whether it sees any key, in place of its number.
struct find_seeing_queries {
  attention_layout job;
  findings found;

  __device__ void operator()(std::size_t thread) const {
    if (found.is_refused()) return;
    const auto [b, h, i] = query_in(job, thread / 32);
    const key_span span = job.span_of(b, i);
    const passed_keys keys =
        pass_shown(query_masks::of(job, b, h, i), static_cast<unsigned>(span.first),
                   static_cast<unsigned>(span.end), 0);
    if (own_lane() == 0) found.number(b * job.heads + h, i) = keys.next < span.end ? 1 : 0;
  }
};

template <class Layout>
__global__ void __launch_bounds__(block_threads)
    number_queries_kernel(const Layout job, const findings found, std::size_t first_head) {
  using scanner = cub::BlockScan<unsigned, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scanner::TempStorage shared;
  if (found.is_refused()) return;
  const std::size_t head = first_head + blockIdx.x;
  const std::size_t b = head / job.heads;
  unsigned before = 0;
  for (std::size_t i = threadIdx.x; i - threadIdx.x <= job.queries; i += block_threads) {
    const bool sees = i < job.queries &&
                      (job.has_masks() ? found.number(head, i) != 0 : job.span_of(b, i).end != 0);
    unsigned number = 0;
    unsigned count = 0;
    scanner{shared}.ExclusiveSum(sees ? 1U : 0U, number, count);
    number += before;
    before += count;
    if (i <= job.queries) found.number(head, i) = number;
    if (sees) found.query(head, number) = static_cast<unsigned>(i);
    if (sees && number == 0 && job.streams.is_given()) {
      found.start(head) = static_cast<unsigned>(job.first_position(b, head % job.heads, i));
    }
    __syncthreads();
  }
}

template <real T>
void number_queries(const cuda_executor& on, const attention_inputs<T>& job,
                    const findings& found) {
  const std::size_t heads = job.batches * job.heads;
  if (job.has_masks()) {
    run_indices(on, 0, 32 * heads * job.queries, 1, find_seeing_queries{job, found});
  }
  launch_each(on, number_queries_kernel<attention_layout>, heads, job, found);
}

}  // namespace samebits::SAMEBITS_DETAIL::device_attention
