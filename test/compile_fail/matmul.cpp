// Mistakes that must not compile, each with the start of its message.
#include <vector>

#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/sum.hpp>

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

void sums(std::vector<double>& x, std::vector<sb::half>& out) {
  // error: out must have the result's type
  sb::sum_into(sb::context<>{}, x, out);
}
