#include "scan_peers.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <type_traits>

namespace bench::peers {
namespace {

template <class T>
auto row_major(T* x, std::size_t rows, std::size_t columns) {
  using matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<const matrix>{x, static_cast<Eigen::Index>(rows),
                                  static_cast<Eigen::Index>(columns)};
}

template <class T>
Eigen::Map<Eigen::Vector<T, Eigen::Dynamic>> sums_in(std::span<T> out) {
  return {out.data(), static_cast<Eigen::Index>(out.size())};
}

}  // namespace

template <class T>
void scans<T>::standard_scan(std::span<const T> x, std::span<T> out) {
  std::inclusive_scan(x.begin(), x.end(), out.begin());
}

template <class T>
void scans<T>::openmp_scan(std::span<const T> x, std::span<T> out) {
  const T* const from = x.data();
  T* const to = out.data();
  const std::size_t count = x.size();
  T total = 0;
#pragma omp simd reduction(inscan, + : total)
  for (std::size_t i = 0; i < count; ++i) {
    total += from[i];
#pragma omp scan inclusive(total)
    to[i] = total;
  }
}

template <class T>
void scans<T>::eigen_row_sums(const T* x, std::size_t columns, std::span<T> out) {
  sums_in(out) = row_major(x, out.size(), columns).rowwise().sum();
}

template <class T>
void scans<T>::eigen_column_sums(const T* x, std::size_t rows, std::span<T> out) {
  sums_in(out) = row_major(x, rows, out.size()).colwise().sum().transpose();
}

template <class T>
void scans<T>::loop_column_sums(const T* x, std::size_t rows, std::span<T> out) {
  std::fill(out.begin(), out.end(), T{0});
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < out.size(); ++j) out[j] += x[i * out.size() + j];
  }
}

template <class T>
void scans<T>::loop_segment_sum(const int* offsets, const T* x, std::span<T> out) {
  for (std::size_t s = 0; s < out.size(); ++s) {
    out[s] = std::accumulate(x + offsets[s], x + offsets[s + 1], T{0});
  }
}

template struct scans<float>;
template struct scans<double>;

}  // namespace bench::peers
