#include "solvers_peers.hpp"

#include <Eigen/SparseCore>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/reduction/exact_accumulator.hpp>

namespace bench::peers {
namespace {

template <class T>
auto column_at(const T* x, std::size_t size) {
  return Eigen::Map<const Eigen::VectorX<T>>{x, static_cast<Eigen::Index>(size)};
}

template <class Total>
Total reduced_squares(std::span<const double> x, int threads) {
  Total total{};
#pragma omp parallel for reduction(+ : total) num_threads(threads)
  for (const double value : x) total += value * value;
  return total;
}

}  // namespace

template <class T, class Index>
void sparse_product(std::span<const Index> row_starts, const Index* columns, const T* values,
                    const T* x, T* y) {
  const auto n = static_cast<Eigen::Index>(row_starts.size() - 1);
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, Index>> a{
      n, n, row_starts.back(), row_starts.data(), columns, values};
  Eigen::Map<Eigen::VectorX<T>>{y, n}.noalias() = a * column_at(x, row_starts.size() - 1);
}

template void sparse_product(std::span<const std::int32_t>, const std::int32_t*, const float*,
                             const float*, float*);
template void sparse_product(std::span<const std::int32_t>, const std::int32_t*, const double*,
                             const double*, double*);
template void sparse_product(std::span<const std::int64_t>, const std::int64_t*, const double*,
                             const double*, double*);

template <std::size_t Count>
void moments(std::size_t n, const double* m, double* totals) {
  double sums[Count] = {};
  for (std::size_t i = 0; i < n; ++i) {
    sums[0] += m[i];
    for (std::size_t k = 1; k < Count; ++k) sums[k] += m[i] * m[k * n + i];
  }
  for (std::size_t k = 0; k < Count; ++k) totals[k] = sums[k];
}

template void moments<2>(std::size_t, const double*, double*);
template void moments<4>(std::size_t, const double*, double*);
template void moments<8>(std::size_t, const double*, double*);

double gradient_step(std::size_t n, double alpha, const double* p, const double* q, double* x,
                     double* r) {
  double squares = 0;
  for (std::size_t i = 0; i < n; ++i) {
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    squares += r[i] * r[i];
  }
  return squares;
}

template <class T>
std::complex<T> complex_sums<T>::loop_sum(std::span<const number> x) {
  T real = 0;
  T imaginary = 0;
  for (const number& z : x) {
    real += z.real();
    imaginary += z.imag();
  }
  return {real, imaginary};
}

template <class T>
std::complex<T> complex_sums<T>::eigen_sum(std::span<const number> x) {
  return column_at(x.data(), x.size()).sum();
}

template <class T>
std::complex<T> complex_sums<T>::loop_dot(std::span<const number> x, const number* y) {
  number total;
  for (std::size_t i = 0; i < x.size(); ++i) total += std::conj(x[i]) * y[i];
  return total;
}

template <class T>
std::complex<T> complex_sums<T>::eigen_dot(std::span<const number> x, const number* y) {
  return column_at(x.data(), x.size()).dot(column_at(y, x.size()));
}

template struct complex_sums<float>;
template struct complex_sums<double>;

double openmp_squares(std::span<const double> x, int threads) {
  return reduced_squares<double>(x, threads);
}

double openmp_exact_squares(std::span<const double> x, int threads) {
  return reduced_squares<samebits::exact_accumulator<double>>(x, threads).result();
}

}  // namespace bench::peers
