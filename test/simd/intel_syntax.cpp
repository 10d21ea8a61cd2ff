// For -masm=intel: whole and partial vectors of each element size.
#include <cstddef>
#include <cstdio>
#include <exception>
#include <vector>

#include <samebits/samebits.hpp>

namespace {

namespace sb = samebits;

template <class T>
bool squares_ones() {
  constexpr std::size_t n = 19;
  const std::vector<T> ones(n * n, T{1});
  std::vector<T> product(n * n);
  const sb::matrix_view a{ones.data(), n, n};
  sb::matmul(a, a, sb::matrix_view{product.data(), n, n});
  return static_cast<float>(product.front()) == n && static_cast<float>(product.back()) == n &&
         static_cast<float>(sb::sum(sb::range_view{ones.data(), n})) == n;
}

}  // namespace

int main() try {
  return squares_ones<sb::half>() && squares_ones<sb::bfloat16>() && squares_ones<double>() ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
