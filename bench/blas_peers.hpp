// OpenBLAS, with the kernels of the instruction set that the library uses.
#pragma once

#include <span>
#include <string>

namespace bench::peers {

/// Row-major c = a b, where a is m x k and b is k x n once the transpositions are undone.
struct product {
  int m;
  int k;
  int n;
  bool a_transposed = false;
  bool b_transposed = false;
};

void load_openblas(const std::string& isa, int most_threads);

/// Its version and kernels. Empty if it is not installed.
const std::string& openblas_name();

void openblas_use_threads(int threads);

template <class T>
struct openblas {
  /// gemm, or gemv for one row.
  static void multiply(const product& p, const T* a, const T* b, T* c);
  static T dot(std::span<const T> x, std::span<const T> y);
  /// In place, and column-major: geqrf and orgqr, and potrf.
  static void qr(int m, int n, T* a);
  static void cholesky(int n, T* a);
  /// trsm with the lower triangle, in place and row-major.
  static void solve(int m, int n, const T* a, T* b);
};

}  // namespace bench::peers
