// OpenBLAS on one thread, with the kernels of the instruction set that the library uses.
#pragma once

#include <string>

namespace peers {

/// Row-major c = a b, where a is m x k and b is k x n once the transpositions are undone.
struct product {
  int m;
  int k;
  int n;
  bool a_transposed;
  bool b_transposed;
};

/// Loads OpenBLAS, and gives its version and kernels. Empty if it is not installed.
const std::string& openblas_name();

/// gemm, or gemv for one row.
void openblas_multiply(const product& p, const float* a, const float* b, float* c);
void openblas_multiply(const product& p, const double* a, const double* b, double* c);

}  // namespace peers
