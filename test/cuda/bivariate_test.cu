// pow, hypot and atan2 on the device. The golden cases have the bulk calls on two ranges.
#include <doctest/doctest.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <vector>

#include <samebits/algorithm/bivariate.hpp>
#include <samebits/cuda.cuh>

#include "math/bivariate_pairs.hpp"
#include "support/bits.hpp"

namespace bivariate_test {

namespace sb = samebits;

template <class T>
std::vector<T> read(const thrust::device_vector<T>& values) {
  std::vector<T> copied(values.size());
  thrust::copy(values.begin(), values.end(), copied.begin());
  return copied;
}

/// Calls whose results meet in shapes that a compiler would fuse or fold.
template <class T>
SAMEBITS_HOST_DEVICE T formula(T first, T y) {
  const sb::strict<T> x = first;
  return (pow(x, 2) - pow(x, T{0.5}) * atan2(y, x) + pow(2, hypot(x, y))).value();
}

template <class T>
__global__ void formula_kernel(T* x, const T* y, std::size_t count) {
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) x[i] = formula(x[i], y[i]);
}

TEST_CASE_TEMPLATE("calls on two scalars in a user's kernel have the host's bits", T, float,
                   double) {
  const pairs<T> all = arguments<T>(2001, 8);
  thrust::device_vector<T> x(all.first);
  const thrust::device_vector<T> y(all.second);
  formula_kernel<<<1, 128>>>(x.data().get(), y.data().get(), x.size());
  CHECK(test::difference(read(x), all.map(formula<T>)) == "");
}

TEST_CASE("one number stands for either range on the device") {
  const sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid> gpu;
  const pairs<float> all = arguments<float>(2001, 7);
  thrust::device_vector<float> x(all.first);
  sb::pow(gpu, x, 3, x);
  sb::hypot(gpu, 1.5F, x, x);
  const auto both = [](float a, float /*b*/) { return sb::hypot(1.5F, sb::pow(a, 3)); };
  CHECK(test::difference(read(x), all.map(both)) == "");
}

}  // namespace bivariate_test
