// Cholesky and triangular solves on cuda_grid. Each launch serves the whole batch: a block of rows
// is finished, and then taken from all the rows below it.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/matmul/tiles.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// Matrices in scratch memory, whose rows are contiguous. `pitch` may go back.
template <real T>
struct work_matrices {
  T* data;
  std::size_t batch;
  std::size_t pitch;

  SAMEBITS_HOST_DEVICE T& operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    return data[static_cast<std::ptrdiff_t>(matrix * batch + i * pitch + j)];
  }

  [[nodiscard]] work_matrices from(std::size_t i, std::size_t j) const noexcept {
    return {data + i * pitch + j, batch, pitch};
  }

  [[nodiscard]] input_stack to_read(std::size_t batches) const {
    return {
        {data, element_kind_of<T>}, {walk_order::indices, {batches}, per_axis<>{batch}}, pitch, 1};
  }
};

template <class Body>
struct cell_visitor {
  std::size_t rows;
  std::size_t columns;
  Body body;

  __device__ void operator()(std::size_t at) const {
    body(at / columns / rows, at / columns % rows, at % columns);
  }
};

/// Calls `body(matrix, i, j)` in a thread for each cell.
template <class Body>
void for_cells(const cuda_executor& on, std::size_t batches, std::size_t rows, std::size_t columns,
               const Body& body) {
  run_indices(on, 0, batches * rows * columns, 1, cell_visitor<Body>{rows, columns, body});
}

template <real T>
struct cell_reader {
  input_stack from;
  work_matrices<T> to;

  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    to(matrix, i, j) = from.elements.template real_at<T>(from.place(matrix, i, j));
  }
};

template <real T>
struct cell_writer {
  work_matrices<T> from;
  output_stack to;

  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    to.elements.set(to.place(matrix, i, j), from(matrix, i, j));
  }
};

/// Solves for one column of up to `factor_side` rows, with the lower triangle of a.
template <real T>
struct column_solver {
  std::size_t rows;
  input_stack a;
  work_matrices<T> x;
  bool divides;

  __device__ void operator()(std::size_t matrix, std::size_t /*zero*/, std::size_t j) const {
    T found[factor_side];
    for (unsigned i = 0; i < rows; ++i) found[i] = x(matrix, i, j);
    std::size_t row = a.start(matrix);
#pragma unroll 1
    for (unsigned i = 0; i < rows; ++i, row += a.row) {
      T sum = found[i];
      for (unsigned k = 0; k < i; ++k) {
        sum = scalar::residual(a.elements.template real_at<T>(row + k * a.column), found[k], sum);
      }
      if (divides) sum = pinned::divide(sum, a.elements.template real_at<T>(row + i * a.column));
      x(matrix, i, j) = found[i] = sum;
    }
  }
};

/// c = c - a b, as a chain for each cell.
template <real T>
struct product_removal {
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  input_stack a;
  work_matrices<T> b;
  work_matrices<T> c;
  bool is_symmetric = false;  ///< cells below the diagonal do not matter

  /// One cell, for matrices too small to fill tiles.
  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    const std::size_t row = a.place(matrix, i, 0);
    T sum = c(matrix, i, j);
#pragma unroll 1
    for (std::size_t k = 0; k < depth; ++k) {
      sum = scalar::residual(a.elements.template real_at<T>(row + k * a.column), b(matrix, k, j),
                             sum);
    }
    c(matrix, i, j) = sum;
  }
};

template <real T>
__global__ void __launch_bounds__(block_threads, least_blocks)
    remove_product_kernel(const product_removal<T> job, std::size_t first_task) {
  using tile = square_tile<T, 4>;
  constexpr unsigned side = tile::side;
  constexpr unsigned depth = tile::depth;
  __shared__ typename tile::stage a;
  __shared__ typename tile::stage b;
  const std::size_t task = first_task + blockIdx.x;
  const std::size_t across = divide_up(job.columns, side);
  const std::size_t down = divide_up(job.rows, side);
  const std::size_t matrix = task / across / down;
  const std::size_t top = task / across % down * side;
  const std::size_t left = task % across * side;
  if (job.is_symmetric && left < top) return;

  const unsigned y = threadIdx.x / 16;
  const unsigned x = threadIdx.x % 16;
  const std::size_t row = top + 4 * y;
  const std::size_t column = left + 4 * x;
  T* const c = &job.c(matrix, row, column);
  T sums[16];
#pragma unroll
  for (unsigned s = 0; s < 16; ++s) {
    const bool exists = row + s / 4 < job.rows && column + s % 4 < job.columns;
    sums[s] = exists ? c[s / 4 * job.c.pitch + s % 4] : T{0};
  }
  const std::size_t corner = job.a.place(matrix, top, 0);
  const bool along_k = job.a.row != 1;
  for (std::size_t first = 0; first < job.depth; first += depth) {
    // Past the end of k the products are -0, which changes no sum.
#pragma unroll 1
    for (unsigned at = threadIdx.x; at < depth * side; at += block_threads) {
      const unsigned i = along_k ? at / depth : at % side;
      const unsigned k = along_k ? at % depth : at / side;
      T factor = 0;
      if (top + i < job.rows && first + k < job.depth) {
        factor =
            job.a.elements.template real_at<T>(corner + i * job.a.row + (first + k) * job.a.column);
      }
      a.at[k][i] = from_bits<T>(to_bits(factor) ^ float_format<T>::sign);
      const bool exists = first + at / side < job.depth && left + at % side < job.columns;
      b.at[at / side][at % side] = exists ? job.b(matrix, first + at / side, left + at % side) : 0;
    }
    __syncthreads();
    multiply_stage<tile, false>(a, b, static_cast<int>(y), static_cast<int>(x), sums);
    __syncthreads();
  }
#pragma unroll
  for (unsigned s = 0; s < 16; ++s) {
    if (row + s / 4 < job.rows && column + s % 4 < job.columns) {
      c[s / 4 * job.c.pitch + s % 4] = sums[s];
    }
  }
}

template <real T>
void remove_product(const cuda_executor& on, std::size_t batches, const product_removal<T>& job) {
  constexpr std::size_t side = square_tile<T, 4>::side;
  if (smaller(job.rows, job.columns) <= 16)
    return for_cells(on, batches, job.rows, job.columns, job);
  launch_each(on, remove_product_kernel<T>,
              batches * divide_up(job.rows, side) * divide_up(job.columns, side), job);
}

template <real T>
void run_factoring(const cuda_executor& on, const solve_job<T>& job) {
  const std::size_t n = job.n;
  const scratch<T> memory{on, job.batches * n * job.columns};
  const work_matrices<T> x{memory.data(), n * job.columns, job.columns};
  const input_stack a = job.upper ? job.a.backwards(n) : job.a;
  for_cells(on, job.batches, n, job.columns,
            cell_reader<T>{job.upper ? job.b.upside_down(n) : job.b, x});
  for (std::size_t i = 0; i < n; i += factor_side) {
    const std::size_t end = smaller(i + factor_side, n);
    for_cells(on, job.batches, 1, job.columns,
              column_solver<T>{end - i, a.from(i, i), x.from(i, 0), !job.unit_diagonal});
    remove_product<T>(
        on, job.batches,
        {n - end, job.columns, end - i, a.from(end, i), x.from(i, 0), x.from(end, 0)});
  }
  for_cells(on, job.batches, n, job.columns,
            cell_writer<T>{x, job.upper ? job.x.upside_down(n) : job.x});
}

/// Factors a block on the diagonal of each matrix, with a thread for each column. `team` threads of
/// a warp share a matrix. `pivots` keeps the first bad one of each.
template <real T>
__global__ void __launch_bounds__(block_threads)
    cholesky_block_kernel(work_matrices<T> u, std::size_t batches, std::size_t first, unsigned side,
                          unsigned team, std::size_t* pivots, std::size_t first_block) {
  const std::size_t matrix = ((first_block + blockIdx.x) * block_threads + threadIdx.x) / team;
  const unsigned j = threadIdx.x % team;
  const bool exists = matrix < batches && j < side;
  std::size_t bad = 0;
  for (unsigned i = 0; i < side; ++i) {
    T sum = 0;
    if (exists && j >= i) {
      sum = u(matrix, i, j);
      for (unsigned k = 0; k < i; ++k)
        sum = scalar::residual(u(matrix, k, i), u(matrix, k, j), sum);
    }
    const T root = pinned::square_root(
        __shfl_sync(0xffffffff, sum, static_cast<int>(i), static_cast<int>(team)));
    if (exists && j >= i) u(matrix, i, j) = j == i ? root : pinned::divide(sum, root);
    if (bad == 0 && is_bad_pivot(root)) bad = first + i + 1;
    __syncwarp();
  }
  if (exists && j == 0 && bad != 0 && pivots[matrix] == 0) pivots[matrix] = bad;
}

struct pivot_rule {
  const std::size_t* pivots;

  __device__ bool broken_at(std::size_t matrix) const { return pivots[matrix] != 0; }
  __device__ pivot_fault fault_at(std::size_t matrix) const { return {matrix, pivots[matrix]}; }
};

template <real T>
struct cholesky_writer {
  cholesky_job<T> job;
  work_matrices<T> u;
  const std::size_t* pivots;
  check_verdict verdict;

  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    if (verdict.failed()) return;
    if (i + j == 0 && job.status.elements.is_given()) job.report(matrix, pivots[matrix]);
    if (job.n == 0) return;
    const T value = pivots[matrix] == 0 ? u(matrix, i, j) : from_bits<T>(float_format<T>::nan);
    job.u.elements.set(job.u.place(matrix, i, j), j < i ? T{0} : value);
  }
};

template <real T>
void run_factoring(const cuda_executor& on, const cholesky_job<T>& job) {
  const std::size_t n = job.n;
  const scratch<T> memory{on, job.batches * n * n};
  const scratch<std::size_t> pivots{on, job.batches};
  const work_matrices<T> u{memory.data(), n * n, n};
  on.clear(pivots.data(), job.batches);
  for_cells(on, job.batches, n, n, cell_reader<T>{job.a, u});
  const input_stack l = u.to_read(job.batches).transposed();
  for (std::size_t i = 0; i < n; i += factor_side) {
    const std::size_t end = smaller(i + factor_side, n);
    const std::size_t team = ceil_power_of_two(end - i);
    launch_each(on, cholesky_block_kernel<T>, divide_up(job.batches * team, block_threads),
                u.from(i, i), job.batches, i, static_cast<unsigned>(end - i),
                static_cast<unsigned>(team), pivots.data());
    if (end == n) break;
    for_cells(on, job.batches, 1, n - end,
              column_solver<T>{end - i, l.from(i, i), u.from(i, end), true});
    remove_product<T>(
        on, job.batches,
        {n - end, n - end, end - i, l.from(end, i), u.from(i, end), u.from(end, end), true});
  }
  const device_check check{on, job.status.elements.is_given() ? 0 : job.batches,
                           pivot_rule{pivots.data()}};
  const std::size_t side = larger<std::size_t>(n, 1);  // an empty matrix has a status too
  for_cells(on, job.batches, side, side,
            cholesky_writer<T>{job, u, pivots.data(), check.verdict()});
}

}  // namespace samebits::SAMEBITS_DETAIL
