// For products too thin or too small to fill a tile: each thread takes one run of one output,
// straight from global memory, and the block joins the runs. It also joins many parts of k.
#pragma once

#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/matmul/parts.cuh>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// How many steps of a chain are read before any is used.
inline constexpr std::size_t chain_loads = 8;

template <class Stored>
__device__ SAMEBITS_INLINE void load_steps(const Stored* from, std::size_t stride,
                                           Stored (&to)[chain_loads]) {
  if (stride == 1 && suits_words<Stored, chain_loads>(from)) {
    load_words(from, to);
    return;
  }
#pragma unroll
  for (std::size_t i = 0; i < chain_loads; ++i) to[i] = from[i * stride];
}

template <class A, class B, class C>
__device__ SAMEBITS_INLINE arithmetic_t<C> run_sum(const matrix_product<A, B, C>& job,
                                                   std::size_t run, std::size_t matrix,
                                                   std::size_t i, std::size_t j) {
  const std::size_t a_step = job.a.strides.column;
  const std::size_t b_step = job.b.strides.row;
  const A* a = job.a.data + job.a.strides.offset(matrix, i, run * run_length);
  const B* b = job.b.data + job.b.strides.offset(matrix, run * run_length, j);
  std::size_t left = smaller(job.shape.k - run * run_length, std::size_t{run_length});
  arithmetic_t<C> sum = 0;
  for (; left >= chain_loads;
       left -= chain_loads, a += chain_loads * a_step, b += chain_loads * b_step) {
    A x[chain_loads];
    B y[chain_loads];
    load_steps(a, a_step, x);
    load_steps(b, b_step, y);
#pragma unroll
    for (std::size_t s = 0; s < chain_loads; ++s)
      sum = pinned::fused_multiply_add(widened(x[s]), widened(y[s]), sum);
  }
#pragma unroll 1
  for (; left != 0; --left, a += a_step, b += b_step)
    sum = pinned::fused_multiply_add(widened(*a), widened(*b), sum);
  return sum;
}

/// How many leaves of each output a block takes at once: a power of two that leaves each warp as
/// many neighbouring outputs as there are.
inline std::size_t leaves_per_block(std::size_t outputs, std::size_t leaves) noexcept {
  return smaller(ceil_power_of_two(leaves),
                 block_threads / ceil_power_of_two(smaller<std::size_t>(outputs, 32)));
}

/// A block takes `width` leaves at once, for each of its outputs. The leaves are the runs of one
/// part, or with `joining` the sums of all parts.
template <class A, class B, class C>
__global__ void __launch_bounds__(block_threads)
    product_chain_kernel(const device_product<A, B, C> job, bool joining, unsigned width,
                         std::size_t tasks) {
  using T = arithmetic_t<C>;
  __shared__ T shared[block_threads];
  T subtrees[56];

  const unsigned group = block_threads / width;
  const unsigned leaf = threadIdx.x / group;
  const std::size_t groups = divide_up(job.outputs(), group);
  const bool along_rows = job.shape.n >= job.shape.m;
  for (std::size_t task = blockIdx.x; task < tasks; task += gridDim.x) {
    const std::size_t part = task / groups;
    const std::size_t output = task % groups * group + threadIdx.x % group;
    const std::size_t matrix = output / (job.shape.m * job.shape.n);
    const std::size_t i = along_rows ? output / job.shape.n % job.shape.m : output % job.shape.m;
    const std::size_t j = along_rows ? output % job.shape.n : output / job.shape.m % job.shape.n;
    const std::size_t first_run = part * job.part_runs;
    const std::size_t leaves =
        joining ? job.parts : smaller(job.part_runs, job.shape.runs() - first_run);
    const bool exists = matrix < job.shape.batches;
    T sum{};
    for (std::size_t first = 0; first < leaves; first += width) {
      sum = identity<plus, T>();
      if (exists && first + leaf < leaves) {
        sum = joining ? job.part_sum(first + leaf, matrix, i, j)
                      : run_sum(job, first_run + first + leaf, matrix, i, j);
      }
      // Each place is written once, on the level where it is a right operand.
      for (unsigned step = 1; step < width; step *= 2) {
        if (leaf % (2 * step) == step) shared[threadIdx.x] = sum;
        __syncthreads();
        if (leaf % (2 * step) == 0) sum = pinned::add(sum, shared[threadIdx.x + step * group]);
      }
      __syncthreads();
      if (leaf != 0) continue;
      const tree_step step = step_at(first, width, leaves - first <= width);
      for (std::size_t level = step.height; level-- > step.height - step.joins;)
        sum = pinned::add(subtrees[level], sum);
      subtrees[step.height - step.joins] = sum;
    }
    if (leaf != 0 || !exists) continue;
    if (joining) {
      job.write_result(matrix, i, j, sum);
    } else {
      job.write_part(part, matrix, i, j, sum);
    }
  }
}

}  // namespace samebits::SAMEBITS_DETAIL
