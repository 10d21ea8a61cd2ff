// What the kernels of a matrix product share: the parts of k, and where a sum goes.
#pragma once

#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/cuda/runtime.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// A product whose runs are cut into `parts` subtrees of `part_runs`, for different blocks.
template <class A, class B, class C>
struct device_product : matrix_product<A, B, C> {
  using value_type = arithmetic_t<C>;

  std::size_t part_runs;
  std::size_t parts;
  value_type* part_sums;  ///< null for one part

  [[nodiscard]] SAMEBITS_HOST_DEVICE std::size_t outputs() const noexcept {
    return this->shape.batches * this->shape.m * this->shape.n;
  }

  __device__ SAMEBITS_INLINE value_type& part_sum(std::size_t part, std::size_t matrix,
                                                  std::size_t i, std::size_t j) const {
    return part_sums[part * outputs() + (matrix * this->shape.m + i) * this->shape.n + j];
  }

  __device__ SAMEBITS_INLINE void write_result(std::size_t matrix, std::size_t i, std::size_t j,
                                               value_type sum) const {
    this->c.data[this->c.strides.offset(matrix, i, j)] = narrowed<C>(sum);
  }

  __device__ SAMEBITS_INLINE void write_part(std::size_t part, std::size_t matrix, std::size_t i,
                                             std::size_t j, value_type sum) const {
    if (part_sums == nullptr) {
      write_result(matrix, i, j, sum);
    } else {
      part_sum(part, matrix, i, j) = sum;
    }
  }
};

/// The tree of up to `Leaves` of the `count` values that lie `stride` apart. -0 stands for the
/// others.
template <unsigned Leaves, real T>
__device__ SAMEBITS_INLINE T strided_tree(const T* first, unsigned stride, int count) {
  if constexpr (Leaves == 1) {
    return count > 0 ? *first : identity<plus, T>();
  } else {
    constexpr int half = Leaves / 2;
    const T left = strided_tree<half>(first, stride, count);
    if (Leaves > 8 && count <= half) return left;  // so eight loads go at once
    return pinned::add(left, strided_tree<half>(first + half * stride, stride, count - half));
  }
}

inline constexpr unsigned most_joined_parts = 32;

/// A thread for each output. A product is cut only if those are few, so 32 bits count them.
template <class A, class B, class C>
__global__ void __launch_bounds__(block_threads)
    product_join_kernel(const device_product<A, B, C> job) {
  const auto outputs = static_cast<unsigned>(job.outputs());
  const auto m = static_cast<unsigned>(job.shape.m);
  const auto n = static_cast<unsigned>(job.shape.n);
  const unsigned output = blockIdx.x * block_threads + threadIdx.x;
  if (output >= outputs) return;
  job.write_result(output / n / m, output / n % m, output % n,
                   strided_tree<most_joined_parts>(job.part_sums + output, outputs,
                                                   static_cast<int>(job.parts)));
}

}  // namespace samebits::SAMEBITS_DETAIL
