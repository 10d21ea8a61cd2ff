// Runs a whole row formula in one kernel, for rows that a block can hold in its registers. The
// elements are read once and written once, through shared memory and the way that memory runs.
#pragma once

#include <cstddef>

#include <cub/util_ptx.cuh>

#include <samebits/core/number.hpp>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/ops/statistics/definition.hpp>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/block_tree.cuh>
#include <samebits/detail/prim/lines/lines.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// How many neighbouring elements of a row a thread holds.
inline constexpr int held_items = 16;
inline constexpr int held_tile = held_items * block_threads;

/// A finished term with its column's weight and bias, as it leaves the library.
template <row_term Output, real T>
__device__ SAMEBITS_INLINE T output_of([[maybe_unused]] const row_job<T>& job,
                                       [[maybe_unused]] std::size_t column, T term) noexcept {
  if constexpr (is_weighted<Output>) {
    if (job.weight != nullptr) term = pinned::multiply(term, job.weight[column]);
    if (job.bias != nullptr) term = pinned::add(term, job.bias[column]);
  }
  return canonical(term);
}

/// A block's tile has 2^log_rows rows of 2^log_columns places.
struct held_shape {
  int log_rows;
  int log_columns;
  bool reads_across;
  bool writes_across;

  template <real T>
  static held_shape of(const row_job<T>& job) noexcept {
    const int log_columns =
        floor_log2(larger<std::size_t>(ceil_power_of_two(job.x.columns()), held_items));
    return {floor_log2(held_tile) - log_columns, log_columns, rows_of(job.x).suit_crossing(),
            rows_of(job.out).suit_crossing()};
  }

  /// Crossing needs enough rows in a tile to fill the 32 bytes that memory moves at once.
  template <real T>
  [[nodiscard]] bool suits(const row_job<T>& job) const noexcept {
    if (job.x.columns() == 0 || log_rows < 0) return false;
    return !reads_across || (std::size_t{1} << log_rows) >= smaller(job.x.rows(), 32 / sizeof(T));
  }
};

template <real T>
class held_rows {
 public:
  struct storage {
    T tile[held_tile + held_tile / held_items + block_threads];
    T slots[warp_count<block_threads>];
  };

  __device__ SAMEBITS_INLINE held_rows(storage& shared, const row_job<T>& job, held_shape shape,
                                       std::size_t first_row) noexcept
      : shared_(shared),
        job_(job),
        shape_(shape),
        first_row_(first_row),
        rows_(
            static_cast<int>(smaller(job.x.rows() - first_row, std::size_t{1} << shape.log_rows))),
        columns_(static_cast<int>(job.x.columns())),
        mine_(place_of(static_cast<int>(threadIdx.x) * held_items, false)),
        valid_(mine_.row < rows_ ? columns_ - mine_.column : 0) {
#pragma unroll
    for (int k = 0; k < held_items; ++k) {
      const place at = striped(k, shape.reads_across);
      if (is_inside(at)) slot(at) = job.x(first_row + static_cast<unsigned>(at.row), at.column);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < held_items; ++k) items_[k] = k < valid_ ? (&slot(mine_))[k] : T{};
  }

  template <class Pass, row_term Output>
  __device__ SAMEBITS_INLINE void run_pass() {
    using op = typename Pass::op;
    if (is_zoomed<Pass::term> && !any_zoom_) return;
    T terms[held_items];
#pragma unroll
    for (int k = 0; k < held_items; ++k) {
      terms[k] = k < valid_ ? term_in_row<Pass::term>(row_, items_[k]) : identity<op, T>();
      if constexpr (Pass::term == row_term::exponential && Output == row_term::share) {
        items_[k] = terms[k];
      }
    }
    const T total = row_tree<op>(thread_tree<0, held_items>(terms, held_items, op{}));
    row_ = after_pass<Pass>(row_, total, job_.constants);
    if constexpr (!is_zoomed<Pass::term> && judges<Pass::update>) {
      any_zoom_ = __syncthreads_or(valid_ > 0 && has_zoom(row_)) != 0;
    }
  }

  template <row_term Output>
  __device__ SAMEBITS_INLINE void write() {
    if constexpr (Output == row_term::none) {
      if (mine_.column == 0 && valid_ > 0) {
        job_.out.data()[first_row_ + static_cast<unsigned>(mine_.row)] = canonical(row_.shift);
      }
    } else {
      if constexpr (Output == row_term::entropy_slope) {
        if (valid_ > 0) row_.zoom = job_.factors[first_row_ + static_cast<unsigned>(mine_.row)];
      }
      if (is_weighted<Output> && mine_.column == 0 && valid_ > 0) {
        save_statistics(row_, first_row_ + static_cast<unsigned>(mine_.row), job_.means,
                        job_.inverse_deviations);
      }
      if (is_weighted<Output> && any_zoom_) {
        put_terms<row_term::zoomed_standardized>();
      } else {
        put_terms<Output>();
      }
      __syncthreads();
#pragma unroll 4
      for (int k = 0; k < held_items; ++k) {
        const place at = striped(k, shape_.writes_across);
        if (!is_inside(at)) continue;
        job_.out(first_row_ + static_cast<unsigned>(at.row), at.column) =
            output_of<Output>(job_, static_cast<unsigned>(at.column), slot(at));
      }
    }
  }

 private:
  struct place {
    int row;
    int column;
  };

  template <row_term Term>
  __device__ SAMEBITS_INLINE void put_terms() {
#pragma unroll
    for (int k = 0; k < held_items; ++k) {
      if (k < valid_) (&slot(mine_))[k] = term_in_row<Term>(row_, items_[k]);
    }
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE place place_of(int i, bool across) const noexcept {
    return across ? place{i & ((1 << shape_.log_rows) - 1), i >> shape_.log_rows}
                  : place{i >> shape_.log_columns, i & ((1 << shape_.log_columns) - 1)};
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE place striped(int k, bool across) const noexcept {
    return place_of(k * block_threads + static_cast<int>(threadIdx.x), across);
  }

  [[nodiscard]] __device__ SAMEBITS_INLINE bool is_inside(place at) const noexcept {
    return at.row < rows_ && at.column < columns_;
  }

  /// Gaps after each thread's items, and after each row of several threads, spread the banks.
  [[nodiscard]] __device__ SAMEBITS_INLINE T& slot(place at) const noexcept {
    const int i = (at.row << shape_.log_columns) + at.column;
    return shared_.tile[i + i / held_items + (columns_ > held_items ? at.row : 0)];
  }

  /// Gives each of a row's threads their tree. Both operators commute.
  template <class Op>
  __device__ SAMEBITS_INLINE T row_tree(T value) const {
    const int threads = (1 << shape_.log_columns) / held_items;
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    for (int step = 1; step < smaller(threads, int{warp_size}); step *= 2) {
      value = Op::apply(value, cub::ShuffleIndex<warp_size>(value, lane ^ step, ~0U));
    }
    if (threads <= warp_size) return value;
    constexpr int most = warp_count<block_threads>;
    const int warps = threads / warp_size;
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    if (lane == 0) shared_.slots[warp] = value;
    __syncthreads();
    T parts[most];
#pragma unroll
    for (int k = 0; k < most; ++k) parts[k] = shared_.slots[((warp & -warps) + k) % most];
    __syncthreads();
    return thread_tree<0, most>(parts, warps, Op{});
  }

  storage& shared_;
  const row_job<T>& job_;
  held_shape shape_;
  std::size_t first_row_;
  int rows_;
  int columns_;
  place mine_;
  int valid_;  // how many of this thread's items are elements, or beyond those limits
  row_state<T> row_ = initial_state<T>();
  bool any_zoom_ = false;  // in the block's rows
  T items_[held_items];
};

template <real T, row_term Output, class... Passes>
__global__ void __launch_bounds__(block_threads, least_blocks)
    held_rows_kernel(row_job<T> job, held_shape shape, std::size_t first_tile) {
  __shared__ typename held_rows<T>::storage shared;
  held_rows<T> rows{shared, job, shape, (first_tile + blockIdx.x) << shape.log_rows};
  (rows.template run_pass<Passes, Output>(), ...);
  rows.template write<Output>();
}

}  // namespace samebits::SAMEBITS_DETAIL
