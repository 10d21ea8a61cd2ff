// QR on cuda_grid. Each launch serves the whole batch. A panel's reflectors take its place, and go
// to the other columns through matrix products.
#pragma once

#include <cstddef>

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/factor/definition.hpp>
#include <samebits/detail/ops/factor/triangular.cuh>
#include <samebits/detail/ops/matmul/device.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/simd/simd.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// The reflectors of `count` columns, applied one by one to the rest of their panel.
template <real T>
struct panel_job {
  std::size_t batches;
  std::size_t rows;
  unsigned width;
  unsigned count;
  unsigned warps;  ///< for each matrix: one, or the whole block
  work_matrices<T> panel;
  work_matrices<T> runs;  ///< a row of sums for each run
  work_matrices<T> kept;  ///< r's diagonal in row 0, and the reflectors' weights in row 1
};

/// The threads of one matrix. Each lane has a column, and the warps share the runs of rows.
template <real T>
class panel_team {
 public:
  __device__ panel_team(const panel_job<T>& job, std::size_t matrix)
      : job_(job), matrix_(matrix), thread_(threadIdx.x % (32 * job.warps)) {}

  __device__ void reflect(unsigned j) const {
    bool has_tail = false;
    for (std::size_t i = j + 1 + thread_; i < job_.rows; i += threads()) {
      has_tail = has_tail || magnitude_bits(cell(i, j)) != 0;
    }
    reflector<T> h{1, 1, cell(j, j)};
    const int vote = has_tail ? 1 : 0;
    has_tail = (job_.warps == 1 ? __any_sync(0xffffffff, vote) : __syncthreads_or(vote)) != 0;
    if (has_tail) h = make_reflector(j);
    wait();
    if (thread_ == 0) {
      cell(j, j) = has_tail ? 1 : 0;
      job_.kept(matrix_, 0, j) = h.diagonal;
      job_.kept(matrix_, 1, j) = h.weight;
    }
    wait();
    const unsigned column = thread_ % 32;
    const bool takes_part = column > j && column < job_.width;
    const T y = pinned::divide(product(j, takes_part, column), h.weight);
    // The compiler must assume that a store changes the other rows, so several loads go first.
    constexpr unsigned ahead = 8;
    const std::size_t pitch = job_.panel.pitch;
    for (std::size_t i = j + thread_ / 32 * ahead; takes_part && i < job_.rows;
         i += job_.warps * ahead) {
      T* const row = &cell(i, 0);
      T sums[ahead];
#pragma unroll
      for (unsigned k = 0; k < ahead; ++k) {
        const T* const from = i + k < job_.rows ? row + k * pitch : row;
        sums[k] = scalar::residual(from[j], y, from[column]);
      }
#pragma unroll
      for (unsigned k = 0; k < ahead; ++k) {
        if (i + k < job_.rows) row[k * pitch + column] = sums[k];
      }
    }
    wait();
  }

 private:
  __device__ reflector<T> make_reflector(unsigned j) const {
    const auto squares = [&] {
      return __shfl_sync(0xffffffff, product(j, thread_ % 32 == j, j), static_cast<int>(j));
    };
    T sum = squares();
    const T zoom = reflector_zoom(sum);
    if (to_bits(zoom) != float_format<T>::one) {
      for (std::size_t i = j + thread_; i < job_.rows; i += threads()) {
        cell(i, j) = pinned::multiply(cell(i, j), zoom);
      }
      wait();
      sum = squares();
    }
    const reflector<T> h = reflector_for(cell(j, j), sum, zoom);
    for (std::size_t i = j + 1 + thread_; i < job_.rows; i += threads()) {
      cell(i, j) = pinned::divide(cell(i, j), h.divisor);
    }
    return h;
  }

  /// The cell of `matmul` for columns j and `column`, from row j down, in lanes that take part.
  __device__ T product(unsigned j, bool takes_part, unsigned column) const {
    const std::size_t runs = takes_part ? divide_up(job_.rows - j, run_length) : 0;
    for (std::size_t run = thread_ / 32; run < runs; run += job_.warps) {
      const std::size_t first = j + run * run_length;
      const auto length =
          static_cast<unsigned>(smaller(std::size_t{run_length}, job_.rows - first));
      const T* row = &cell(first, 0);
      T sum = 0;
#pragma unroll 8
      for (unsigned i = 0; i < length; ++i, row += job_.panel.pitch) {
        sum = pinned::fused_multiply_add(row[j], row[column], sum);
      }
      job_.runs(matrix_, run, column) = sum;
    }
    wait();
    for (std::size_t width = 1; thread_ < 32 && width < runs; width *= 2) {
#pragma unroll 1
      for (std::size_t left = 0; left + width < runs; left += 2 * width) {
        T& sum = job_.runs(matrix_, left, column);
        sum = pinned::add(sum, job_.runs(matrix_, left + width, column));
      }
    }
    wait();
    const T total = takes_part ? job_.runs(matrix_, 0, column) : T{0};
    wait();
    return total;
  }

  __device__ void wait() const {
    if (job_.warps == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  __device__ T& cell(std::size_t i, unsigned j) const { return job_.panel(matrix_, i, j); }
  __device__ unsigned threads() const { return 32 * job_.warps; }

  const panel_job<T>& job_;
  std::size_t matrix_;
  unsigned thread_;
};

template <real T>
__global__ void __launch_bounds__(block_threads)
    reflect_panel_kernel(const panel_job<T> job, std::size_t first_block) {
  const std::size_t matrix =
      ((first_block + blockIdx.x) * block_threads + threadIdx.x) / (32 * job.warps);
  if (matrix >= job.batches) return;
  const panel_team<T> team{job, matrix};
  for (unsigned j = 0; j < job.count; ++j) team.reflect(j);
}

/// Moves r's columns from `first` on out of the work, which leaves the reflectors' vectors.
template <real T>
struct r_writer {
  std::size_t first;
  work_matrices<T> work;
  work_matrices<T> kept;
  output_stack r;

  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t column) const {
    const std::size_t j = first + column;
    T value = i == j ? kept(matrix, 0, j) : T{0};
    if (i < j) {
      value = work(matrix, i, j);
      work(matrix, i, j) = 0;
    }
    if (r.elements.is_given()) r.elements.set(r.place(matrix, i, j), value);
  }
};

/// Puts the weights on the diagonal of a group's vᵀ v.
template <real T>
struct weight_writer {
  work_matrices<T> kept;
  work_matrices<T> gram;

  __device__ void operator()(std::size_t matrix, std::size_t /*zero*/, std::size_t j) const {
    gram(matrix, j, j) = kept(matrix, 1, j);
  }
};

template <real T>
struct unit_writer {
  qr_job<T> job;
  work_matrices<T> kept;
  work_matrices<T> q;

  __device__ void operator()(std::size_t matrix, std::size_t i, std::size_t j) const {
    q(matrix, i, j) = i != j ? T{0} : job.unit_for(j < job.n ? kept(matrix, 0, j) : T{1});
  }
};

template <real T>
class device_qr {
 public:
  device_qr(const cuda_executor& on, const qr_job<T>& job)
      : on_(on),
        job_(job),
        reflectors_(smaller(job.m, job.n)),
        side_(smaller(reflectors_, factor_side)),
        q_columns_(job.q.elements.is_given() ? job.inner : 0),
        work_(take(job.m, job.n)),
        q_(take(job.m, q_columns_)),
        y_(take(side_, larger(job.n, q_columns_))),
        grams_(take(reflectors_, side_)),
        runs_(take(divide_up(job.m, run_length), smaller(job.n, factor_side))),
        kept_(take(2, reflectors_)),
        memory_(on, job.batches * room_) {
    T* next = memory_.data();
    for (work_matrices<T>* part : {&work_, &q_, &y_, &grams_, &runs_, &kept_}) {
      part->data = next;
      next += job.batches * part->batch;
    }
  }

  void find_r() const {
    for_cells(on_, job_.batches, job_.m, job_.n, cell_reader<T>{job_.a, work_});
    std::size_t first = 0;
    for (; first < reflectors_; first += factor_side) {
      const std::size_t end = smaller(first + factor_side, job_.n);
      const std::size_t rows = job_.m - first;
      const unsigned warps = rows <= 64 ? 1 : block_threads / 32;
      launch_each(on_, reflect_panel_kernel<T>, divide_up(job_.batches * warps, block_threads / 32),
                  panel_job<T>{job_.batches, rows, static_cast<unsigned>(end - first),
                               static_cast<unsigned>(count_at(first)), warps,
                               work_.from(first, first), runs_, kept_.from(0, first)});
      write_r(first, end);
      if (end == job_.n && q_columns_ == 0) return;
      multiply_by_group(first, work_.from(first, first), count_at(first), grams_.from(first, 0));
      for_cells(on_, job_.batches, 1, count_at(first),
                weight_writer<T>{kept_.from(0, first), grams_.from(first, 0)});
      if (end != job_.n) reflect(first, false, work_.from(first, end), job_.n - end);
    }
    if (first < job_.n) write_r(first, job_.n);
  }

  void find_q() const {
    if (q_columns_ == 0) return;
    for_cells(on_, job_.batches, job_.m, q_columns_, unit_writer<T>{job_, kept_, q_});
    for (std::size_t group = divide_up(reflectors_, factor_side); group-- > 0;) {
      const std::size_t first = group * factor_side;
      reflect(first, true, q_.from(first, first), q_columns_ - first);
    }
    for_cells(on_, job_.batches, job_.m, q_columns_, cell_writer<T>{q_, job_.q});
  }

 private:
  work_matrices<T> take(std::size_t rows, std::size_t columns) noexcept {
    room_ += rows * columns;
    return {nullptr, rows * columns, columns};
  }

  [[nodiscard]] std::size_t count_at(std::size_t first) const noexcept {
    return smaller(factor_side, reflectors_ - first);
  }

  void write_r(std::size_t first, std::size_t end) const {
    for_cells(on_, job_.batches, job_.inner, end - first, r_writer<T>{first, work_, kept_, job_.r});
  }

  /// out = vᵀ c, for the group that starts at `first`.
  void multiply_by_group(std::size_t first, const work_matrices<T>& c, std::size_t columns,
                         const work_matrices<T>& out) const {
    const work_matrices<T> v = work_.from(first, first);
    multiply_matrices(
        on_, matrix_product<T, T, T>{{job_.batches, count_at(first), columns, job_.m - first},
                                     {v.data, {v.batch, 1, v.pitch}},
                                     {c.data, {c.batch, c.pitch, 1}},
                                     {out.data, {out.batch, out.pitch, 1}}});
  }

  /// Applies a group's reflectors to `c`, in their order or backwards.
  void reflect(std::size_t first, bool backwards, const work_matrices<T>& c,
               std::size_t columns) const {
    const std::size_t count = count_at(first);
    multiply_by_group(first, c, columns, y_);
    column_solver<T> solver{count, grams_.from(first, 0).to_read(job_.batches), y_, true};
    if (backwards) {
      solver.a = solver.a.backwards(count);
      solver.x = {y_.from(count - 1, 0).data, y_.batch, 0 - y_.pitch};
    }
    for_cells(on_, job_.batches, 1, columns, solver);
    remove_product<T>(
        on_, job_.batches,
        {job_.m - first, columns, count, work_.from(first, first).to_read(job_.batches), y_, c});
  }

  const cuda_executor& on_;
  const qr_job<T>& job_;
  std::size_t reflectors_;
  std::size_t side_;
  std::size_t q_columns_;
  std::size_t room_ = 0;  // of one matrix
  work_matrices<T> work_;
  work_matrices<T> q_;
  work_matrices<T> y_;
  work_matrices<T> grams_;
  work_matrices<T> runs_;
  work_matrices<T> kept_;
  scratch<T> memory_;
};

template <real T>
void run_factoring(const cuda_executor& on, const qr_job<T>& job) {
  const device_qr<T> work{on, job};
  work.find_r();
  work.find_q();
}

}  // namespace samebits::SAMEBITS_DETAIL
