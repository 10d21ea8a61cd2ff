// What the kernels of a matrix product share: the parts of k, and where a sum goes.
#pragma once

#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/cuda/runtime.cuh>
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

}  // namespace samebits::SAMEBITS_DETAIL
