// What the scans and the axis and segment sums are timed against. Matrices are row-major.
#pragma once

#include <cstddef>
#include <span>

namespace bench::peers {

template <class T>
struct scans {
  static void standard_scan(std::span<const T> x, std::span<T> out);
  static void openmp_scan(std::span<const T> x, std::span<T> out);  // a simd scan
  static void eigen_row_sums(const T* x, std::size_t columns, std::span<T> out);
  static void eigen_column_sums(const T* x, std::size_t rows, std::span<T> out);
  /// Adds one row after another to `out`, which the compiler vectorises.
  static void loop_column_sums(const T* x, std::size_t rows, std::span<T> out);
  static void loop_segment_sum(const int* offsets, const T* x, std::span<T> out);
};

}  // namespace bench::peers
