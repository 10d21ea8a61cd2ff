// One launch for many small jobs of one kind, such as one for each of a model's parameters.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// Jobs that do not depend on each other. Each block of one calls `job(block, blocks)`. They travel
/// as the kernel's argument, so they need no copy, and a graph keeps them.
template <class Job>
class job_batch {
  static_assert(std::is_trivially_copyable_v<Job>);

 public:
  static constexpr unsigned most = smaller<std::size_t>(4000 / (sizeof(Job) + 4), 64);

  /// The jobs that are not enqueued yet.
  [[nodiscard]] std::span<const Job> waiting() const noexcept { return {jobs(), count_}; }

  /// It may enqueue the jobs before.
  void add(const cuda_executor& on, const Job& job, std::size_t blocks) {
    if (blocks == 0) return;
    if (count_ == most) enqueue(on);
    std::memcpy(jobs_ + count_ * sizeof(Job), &job, sizeof(Job));
    starts_[count_ + 1] = starts_[count_] + static_cast<unsigned>(blocks);
    ++count_;
  }

  void enqueue(const cuda_executor& on);

  __device__ SAMEBITS_INLINE void run(unsigned block) const {
    unsigned found = 0;
#pragma unroll
    for (unsigned step = 32; step != 0; step /= 2) {
      if (step < most && found + step < count_ && starts_[found + step] <= block) found += step;
    }
    jobs()[found](block - starts_[found], starts_[found + 1] - starts_[found]);
  }

 private:
  [[nodiscard]] SAMEBITS_HOST_DEVICE const Job* jobs() const noexcept {
    return reinterpret_cast<const Job*>(jobs_);
  }

  alignas(Job) unsigned char jobs_[most * sizeof(Job)]{};
  unsigned starts_[most + 1]{};
  unsigned count_ = 0;
};

template <class Job>
__global__ void __launch_bounds__(block_threads, least_blocks)
    batch_kernel(const __grid_constant__ job_batch<Job> batch) {
  batch.run(blockIdx.x);
}

template <class Job>
void job_batch<Job>::enqueue(const cuda_executor& on) {
  if (count_ != 0) on.launch(batch_kernel<Job>, starts_[count_], *this);
  count_ = 0;
}

/// Calls `body(i)` for each i below `count`.
template <class Body>
struct indices_job {
  Body body;
  std::size_t count;

  /// Four indices for each thread pay for finding the job.
  [[nodiscard]] std::size_t blocks() const noexcept { return blocks_for(count, write_tile); }

  __device__ SAMEBITS_INLINE void operator()(unsigned block, unsigned all) const {
    const std::size_t stride = std::size_t{all} * block_threads;
#pragma unroll 1
    for (auto i = std::size_t{block} * block_threads + threadIdx.x; i < count; i += stride) body(i);
  }
};

}  // namespace samebits::SAMEBITS_DETAIL
