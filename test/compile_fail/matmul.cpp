// Mistakes that must not compile, each with the start of its message.
#include <cstddef>
#include <utility>
#include <vector>

#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/packed_matrix.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/sums.hpp>

namespace sb = samebits;

void products(sb::matrix_view<float> x, sb::matrix_view<double> y, sb::matrix_view<int> z,
              sb::matrix_view<const float> fixed) {
  // error: matmul has one order of its own
  sb::matmul(sb::context<sb::philox4x32, sb::exact>{}, x, x, x);
  // error: matmul takes three matrices of double, or any mixture of float, half and bfloat16
  sb::matmul(x, y, y);
  // error: matmul takes three matrices of double, or any mixture of float, half and bfloat16
  sb::matmul(z, z, z);
  // error: matmul writes to c, whose elements are const
  sb::matmul(x, x, fixed);
}

void packed_products(const sb::context<>& ctx, sb::matrix_view<float> x, sb::matrix_view<double> y,
                     const sb::packed_matrix<float>& w, std::vector<int>& index) {
  // error: a packed_matrix keeps the type of its elements
  const sb::packed_matrix<sb::half> narrow{ctx, x};
  // error: matmul takes three matrices of double, or any mixture of float, half and bfloat16
  sb::matmul(y, w, y);
  // error: out must be writable, and hold the type of the packed_matrix
  sb::gather_columns(ctx, index, w, y);
}

void sparse_products(std::vector<int>& whole, std::vector<float>& x, std::vector<double>& y) {
  // error: a sparse matrix and its two vectors are all of float or all of double
  sb::matmul(sb::csr_view{whole, whole, x, 1}, y, y);
  // error: row starts and columns are integers
  static_cast<void>(sb::csr_view{x, whole, y, 1});
}

void sums(std::vector<double>& x, std::vector<sb::half>& out) {
  // error: out must have the result's type
  sb::sum_into(sb::context<>{}, x, out);
  // error: out must have the result's type, which for integers has 64 bits
  sb::sums_into(sb::context<>{}, 1, [](std::size_t) { return 1; }, x);
  // error: the callable must return a number, a complex number, or a std::array of either
  static_cast<void>(sb::sums(1, [](std::size_t) { return std::pair{1.0, 2.0}; }));
}
