// What solvers use without the library: Eigen's sparse product, and plain loops.
#pragma once

#include <complex>
#include <cstddef>
#include <span>

namespace bench::peers {

/// y = a x, for a square matrix in compressed rows.
template <class T, class Index>
void sparse_product(std::span<const Index> row_starts, const Index* columns, const T* values,
                    const T* x, T* y);

/// The sums of m[i] times each of the `Count` - 1 arrays that follow it, and of m[i].
template <std::size_t Count>
void moments(std::size_t n, const double* m, double* totals);

/// Moves x and r along p and q, and returns the sum of the squares of r.
double gradient_step(std::size_t n, double alpha, const double* p, const double* q, double* x,
                     double* r);

template <class T>
struct complex_sums {
  using number = std::complex<T>;

  static number loop_sum(std::span<const number> x);
  static number eigen_sum(std::span<const number> x);
  static number loop_dot(std::span<const number> x, const number* y);
  static number eigen_dot(std::span<const number> x, const number* y);
};

/// The sum of the squares, by OpenMP's reduction on a double and on an exact_accumulator.
double openmp_squares(std::span<const double> x, int threads);
double openmp_exact_squares(std::span<const double> x, int threads);

}  // namespace bench::peers
