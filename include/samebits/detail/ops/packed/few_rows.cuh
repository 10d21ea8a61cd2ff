// For a few rows times a packed matrix, which is bound by reading the matrix. There are too few
// chains to keep enough loads in flight, so a whole block fetches the runs that one warp adds.
#pragma once

#include <cstddef>

#include <samebits/core/half.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/operators.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/matmul/definition.hpp>
#include <samebits/detail/ops/packed/definition.hpp>
#include <samebits/detail/platform/fused.hpp>
#include <samebits/detail/prim/elementwise.cuh>

namespace samebits::SAMEBITS_DETAIL {

/// How many steps of k a word of 16 bytes has.
template <class B>
inline constexpr unsigned word_steps = 16 / sizeof(B);

/// Each column is contiguous, and has whole words.
template <class B>
using device_layout = panel_layout<1, 1, word_steps<B>>;

/// A block holds this many runs of b at once, and at most `widest_span` of one column.
template <class B>
inline constexpr unsigned block_chains = 4 * word_steps<B>;
inline constexpr unsigned widest_span = 8;

/// The spare word puts neighbouring runs in different banks.
template <class T>
struct alignas(16) shared_run {
  T at[run_length + word_steps<T>];
};

/// Block b takes task `first_task` + b: one row of a, times `block_chains / span` columns, `span`
/// runs at a time. Neighbouring blocks take the same columns, which so come from memory once.
template <class A, class B, class C>
__global__ void __launch_bounds__(block_threads, 4)  // so that some blocks load while others add
    few_rows_kernel(const matrix_product<A, B, C> job, unsigned span, std::size_t first_task) {
  using T = arithmetic_t<C>;
  constexpr unsigned steps = word_steps<B>;
  constexpr unsigned run_words = run_length / steps;
  constexpr unsigned loads = block_chains<B> * run_words / block_threads;
  static_assert(block_threads == run_length);
  __shared__ shared_run<T> a_runs[widest_span];
  __shared__ shared_run<B> b_runs[block_chains<B>];
  T subtrees[56];

  const auto [batches, m, n, k] = job.shape;
  const std::size_t task = first_task + blockIdx.x;
  const std::size_t row = task % m;
  const std::size_t matrix = task / m % batches;
  const std::size_t first_column = task / m / batches * (block_chains<B> / span);
  const unsigned me = threadIdx.x;
  const std::size_t runs = job.shape.runs();
  T sum{};
  for (std::size_t first = 0; first < runs; first += span) {
    // All loads go first. Past the end of k the products are -0, which changes no sum.
    uint4 words[loads]{};
    T factors[widest_span];
#pragma unroll
    for (unsigned i = 0; i < loads; ++i) {
      const unsigned chain = (i * block_threads + me) / run_words;
      const std::size_t column = first_column + chain / span;
      const std::size_t step = (first + chain % span) * run_length + me % run_words * steps;
      if (column < n && step < k) {
        words[i] =
            *reinterpret_cast<const uint4*>(job.b.data + job.b.strides.offset(0, step, column));
      }
    }
#pragma unroll
    for (unsigned i = 0; i < widest_span; ++i) {
      const std::size_t step = (first + i) * run_length + me;
      factors[i] = i < span && step < k
                       ? widened(job.a.data[job.a.strides.offset(matrix, row, step)])
                       : identity<plus, T>();
    }
    if (first != 0) __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < loads; ++i) {
      B* const run = b_runs[(i * block_threads + me) / run_words].at;
      reinterpret_cast<uint4*>(run)[me % run_words] = words[i];
    }
#pragma unroll
    for (unsigned i = 0; i < widest_span; ++i) {
      if (i < span) a_runs[i].at[me] = factors[i];
    }
    __syncthreads();
    if (me >= 32) continue;

    const std::size_t run = first + me % span;
    const bool exists = me < block_chains<B> && run < runs;
    const auto depth =
        static_cast<unsigned>(exists ? smaller(k - run * run_length, std::size_t{run_length}) : 0);
    sum = exists ? T{0} : identity<plus, T>();
#pragma unroll 4
    for (unsigned step = 0; step < depth; step += steps) {
      T x[steps];
      B y[steps];
      load_words(a_runs[me % span].at + step, x);
      load_words(b_runs[me].at + step, y);
#pragma unroll
      for (unsigned s = 0; s < steps; ++s)
        sum = pinned::fused_multiply_add(x[s], widened(y[s]), sum);
    }
    for (int lanes = 1; lanes < static_cast<int>(span); lanes *= 2)
      sum = pinned::add(sum, __shfl_xor_sync(~0U, sum, lanes));
    const tree_step step = step_at(first, span, runs - first <= span);
    for (std::size_t level = step.height; level-- > step.height - step.joins;)
      sum = pinned::add(subtrees[level], sum);
    if (runs - first > span) subtrees[step.height - step.joins] = sum;
  }
  const std::size_t column = first_column + me / span;
  if (me < block_chains<B> && me % span == 0 && column < n)
    job.c.data[job.c.strides.offset(matrix, row, column)] = narrowed<C>(sum);
}

}  // namespace samebits::SAMEBITS_DETAIL
