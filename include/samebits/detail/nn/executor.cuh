// The executor of cuda_grid. Nothing here waits for the stream.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/dropout.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/transform_reduce.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/nn/executor.hpp>
#include <samebits/detail/nn/memory.cuh>
#include <samebits/detail/ops/dropout/device.cuh>
#include <samebits/detail/ops/matmul/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/detail/prim/lines/device.cuh>

namespace samebits::SAMEBITS_DETAIL::net {

/// A thread for each element, running the host's kernel at one lane.
template <class Job>
__global__ void __launch_bounds__(block_threads) job_kernel(const Job job) {
  const std::size_t count = job.rows * job.columns;
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    const std::size_t row = job.rows == 1 ? 0 : i / job.columns;
    scalar::layers::apply(job, row, i - row * job.columns, 1);
  }
}

/// A warp for each row.
template <real T>
__global__ void __launch_bounds__(block_threads)
    row_maximum_kernel(const row_maximum_job<T> job, ranking<T> order) {
  for (std::size_t row = grid_thread() / warp_size; row < job.rows;
       row += grid_threads() / warp_size) {
    bits_t<T> least = highest<bits_t<T>>;
    for (std::size_t j = threadIdx.x % warp_size; j < job.columns; j += warp_size) {
      least = smaller(least, order.key_of(job.x[row * job.columns + j]));
    }
#pragma unroll
    for (int distance = warp_size / 2; distance != 0; distance /= 2) {
      least = smaller<bits_t<T>>(least, __shfl_xor_sync(~0U, least, distance));
    }
    if (threadIdx.x % warp_size == 0) job.out[row] = order.value_of(least);
  }
}

/// Each thread sums `run` rows of one column, and adds that to `out` when it gets there. The loop
/// stands in for atomicAdd, which flushes subnormal floats.
template <real T>
__global__ void __launch_bounds__(block_threads)
    arrival_kernel(const matrix_view<const T> x, std::size_t run, T* out) {
  using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  const std::size_t count = divide_up(x.rows(), run) * x.columns();
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) {
    const std::size_t column = i % x.columns();
    const std::size_t first = i / x.columns() * run;
    T part = x(first, column);
    for (std::size_t row = first + 1; row < smaller(first + run, x.rows()); ++row) {
      part = pinned::add(part, x(row, column));
    }
    for (word seen = 0, assumed = 1; seen != assumed;) {
      assumed = seen;
      seen = atomicCAS(reinterpret_cast<word*>(out + column), assumed,
                       word{to_bits(plus{}(from_bits<T>(assumed), part))});
    }
  }
}

template <real T>
struct zoomed_square {
  const T* zoom;

  SAMEBITS_HOST_DEVICE T operator()(T x) const noexcept {
    if (zoom != nullptr) x = pinned::multiply(x, *zoom);
    return pinned::multiply(x, x);
  }
};

template <class Job>
void enqueue(const cuda_executor& on, const Job& job) {
  on.launch(job_kernel<Job>, blocks_for(job.rows * job.columns), job);
}

template <real T>
void enqueue(const cuda_executor& on, const row_maximum_job<T>& job) {
  on.launch(row_maximum_kernel<T>, blocks_for(job.rows, block_threads / warp_size), job,
            ranking<T>::of(true));
}

template <real T, class Engine, class Reduction>
class device_executor final : public executor<T> {
 public:
  /// Without the caller's workspace it has one of its own, so that no call allocates.
  explicit device_executor(const cuda_grid& grid)
      : executor<T>(memory_of<cuda_grid>::space(grid), filled(launchers<T>{}),
                    fingerprint<Engine>()),
        workspace_(grid.workspace() == nullptr ? std::make_unique<cuda_workspace>(workspace_bytes)
                                               : nullptr),
        grid_(workspace_ ? cuda_grid{grid.stream(), *workspace_} : grid) {}

  void multiply_each(const matrix_batch<const T>& a, const matrix_batch<const T>& b,
                     const matrix_batch<T>& c) const override {
    samebits::matmul(with<fixed_tree>(), a, b, c);
  }

  void sum_columns(const matrix_view<const T>& x, T* out) const override {
    if constexpr (std::same_as<Reduction, fast_atomic>) {
      // Longer runs keep the threads that contend for one column few.
      const std::size_t run = larger<std::size_t>(32, divide_up(x.rows(), 32));
      if (x.column_stride() == 1 && x.columns() > 1 && x.rows() > run && !determinism_enabled()) {
        const cuda_executor on{grid_, "nn"};
        on.clear(out, x.columns());
        on.launch(arrival_kernel<T>, blocks_for(divide_up(x.rows(), run) * x.columns()), x, run,
                  out);
        return;
      }
    }
    samebits::column_sums(with<Reduction>(), x, std::span<T>{out, x.columns()});
  }

 private:
  /// Sums need little of it. Products with few outputs use the rest to fill the device.
  static constexpr std::size_t workspace_bytes = std::size_t{4} << 20;

  template <class Policy>
  [[nodiscard]] context<Engine, Policy, cuda_grid> with() const noexcept {
    return context<Engine, Policy, cuda_grid>{grid_};
  }

  template <class Job>
  static void start(const executor<T>& erased, const Job& job) {
    const auto& self = static_cast<const device_executor&>(erased);
    if constexpr (std::same_as<Job, dropout_job<T>>) {
      samebits::dropout(self.template with<fixed_tree>(), rng<Engine>{job.stream}, job.rate, job.x,
                        job.out, job.offset);
    } else if constexpr (std::same_as<Job, squares_job<T>>) {
      using ordered = std::conditional_t<std::same_as<Reduction, exact>, exact, fixed_tree>;
      samebits::transform_reduce_into(self.template with<ordered>(), job.x, T{0}, plus{},
                                      zoomed_square<T>{job.zoom}, std::span<T>{job.out, 1});
    } else {
      enqueue(cuda_executor{self.grid_, "nn"}, job);
    }
  }

  template <class... Jobs>
  static launchers<T> filled(
      const std::tuple<void (*)(const executor<T>&, const Jobs&)...>& /*of*/) {
    return {&start<Jobs>...};
  }

  std::unique_ptr<cuda_workspace> workspace_;
  cuda_grid grid_;
};

template <real T, class Engine, class Reduction>
struct executor_choice<T, Engine, Reduction, cuda_grid> {
  using type = device_executor<T, Engine, Reduction>;
};

}  // namespace samebits::SAMEBITS_DETAIL::net
