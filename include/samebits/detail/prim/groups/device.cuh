// Brings together the items that are aimed at one cell, in source order, on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <samebits/core/error.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/core/number.hpp>
#include <samebits/core/range.hpp>
#include <samebits/detail/exec/device_check.cuh>
#include <samebits/detail/exec/executor.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/groups/job.hpp>
#include <samebits/detail/prim/sort/device.cuh>
#include <samebits/detail/prim/terms/device.cuh>

namespace samebits::SAMEBITS_DETAIL {

template <class Index>
struct index_rule {
  Index index;
  index_limit limit;

  [[nodiscard]] __device__ bool broken_at(std::size_t i) const {
    return limit.refuses(device_term(index, i));
  }
  [[nodiscard]] __device__ index_fault fault_at(std::size_t i) const {
    return limit.fault(i, device_term(index, i));
  }
};

template <class Index, class Values, class Out>
device_check check_indices(const cuda_executor& on, const scatter_job<Index, Values, Out>& job) {
  return {on, items_of(job.values), index_rule<Index>{job.index, index_limit{job.out}}};
}

/// The rows of a matrix, or the elements of a range as rows of one, as kernels reach them.
template <class Iterator>
struct device_rows {
  using value_type = std::remove_cv_t<std::iter_value_t<Iterator>>;

  Iterator first;
  std::size_t rows;
  std::size_t columns = 1;
  std::size_t row_stride = 1;
  std::size_t column_stride = 0;

  [[nodiscard]] __device__ std::size_t place(std::size_t row, std::size_t column) const noexcept {
    return row * row_stride + column * column_stride;
  }
  [[nodiscard]] __device__ value_type get(std::size_t row, std::size_t column) const {
    return device_element(first, place(row, column));
  }
  __device__ void set(std::size_t row, std::size_t column, const value_type& value) const {
    assign(first, place(row, column), value);
  }
};

template <class Iterator>
device_rows<Iterator> device_rows_of(const range_view<Iterator>& view) {
  return {view.begin(), view.size()};
}

template <class T>
device_rows<T*> device_rows_of(const matrix_view<T>& view) {
  return {view.data(), view.rows(), view.columns(), view.row_stride(), view.column_stride()};
}

/// Gives each row a power of two of neighbouring threads, which stride over its columns.
class row_threads {
 public:
  explicit row_threads(std::size_t columns) noexcept
      : shift_(floor_log2(smaller<std::size_t>(
            ceil_power_of_two(columns <= 32 ? columns : larger<std::size_t>(columns / 4, 32)),
            block_threads))) {}

  [[nodiscard]] std::size_t blocks(std::size_t rows) const noexcept {
    return blocks_for(rows, std::size_t{block_threads} >> shift_);
  }
  [[nodiscard]] __device__ std::size_t first_row() const noexcept {
    return grid_thread() >> shift_;
  }
  [[nodiscard]] __device__ std::size_t row_step() const noexcept {
    return grid_threads() >> shift_;
  }
  [[nodiscard]] __device__ unsigned first_column() const noexcept {
    return threadIdx.x & (column_step() - 1);
  }
  [[nodiscard]] __device__ unsigned column_step() const noexcept { return 1U << shift_; }

 private:
  int shift_;
};

/// Words in the order of their cells, and then of the source. Each is a cell above a payload.
struct sorted_items {
  const std::uint64_t* words;
  std::size_t count;
  int payload_bits;

  [[nodiscard]] __device__ std::size_t cell(std::size_t p) const noexcept {
    return words[p] >> payload_bits;
  }
  [[nodiscard]] __device__ std::size_t payload(std::size_t p) const noexcept {
    return words[p] & ((std::uint64_t{1} << payload_bits) - 1);
  }

  /// The first p from `first` to `last` whose cell is at least `bound`, or `last`.
  [[nodiscard]] __device__ std::size_t search(std::size_t first, std::size_t last,
                                              std::size_t bound) const noexcept {
    while (first < last) {
      const std::size_t middle = first + (last - first) / 2;
      if (cell(middle) < bound) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return first;
  }
};

/// The payload that tells where an item came from.
struct source_position {
  [[nodiscard]] static int bits(std::size_t count) noexcept { return bits_below(count); }
  __device__ std::uint64_t operator()(std::size_t i) const noexcept { return i; }
};

template <class Index, class Payload>
struct word_writer {
  Index index;
  Payload payload;
  std::uint64_t* words;
  int payload_bits;
  check_verdict verdict;  // may have no state

  __device__ void operator()(std::size_t i) const {
    if (verdict.state != nullptr && verdict.failed()) return;
    words[i] = to_uint64(device_term(index, i)) << payload_bits | payload(i);
  }
};

inline void check_word_bits(const cuda_executor& on, int payload_bits, std::size_t count,
                            std::size_t cells) {
  if (payload_bits + bits_below(cells) > 64) {
    fail(on.call(), count, " items and ", cells,
         " cells are too many for the GPU, where a position and a cell share 64 bits");
  }
}

/// Enqueues the sort of `count` > 0 indices below `cells`, in `sort_bytes` of memory for
/// 64-bit words. Other indices give a wrong order, but no access out of bounds. A `verdict` that
/// fails calls the sort off.
template <class Index, class Payload = source_position>
sorted_items sort_items(const cuda_executor& on, const Index& index, std::size_t count,
                        std::size_t cells, std::byte* memory, const Payload& payload = {},
                        check_verdict verdict = {}) {
  const int payload_bits = payload.bits(count);
  check_word_bits(on, payload_bits, count, cells);
  auto arrays = sort_arrays_at<std::uint64_t>(memory, count);
  run_indices(on, 0, count, 1,
              word_writer<Index, Payload>{index, payload, arrays.entries, payload_bits, verdict});
  radix_sort(on, arrays, count, payload_bits, bits_below(cells), most_radix_blocks, verdict);
  return {arrays.entries, count, payload_bits};
}

}  // namespace samebits::SAMEBITS_DETAIL
