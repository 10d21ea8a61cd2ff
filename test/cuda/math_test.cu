// The elementary functions give the host's bits on the device.
#include <doctest/doctest.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <vector>

#include <samebits/cuda.cuh>

#include "math/arguments.hpp"
#include "math/functions.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"

namespace math_test {

namespace sb = samebits;
using test::difference;

using gpu_context = sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid>;

template <class T>
std::vector<T> read(const thrust::device_vector<T>& values) {
  std::vector<T> copied(values.size());
  thrust::copy(values.begin(), values.end(), copied.begin());
  return copied;
}

/// Calls whose results meet in shapes that a compiler would fuse, approximate or fold.
template <class T>
SAMEBITS_HOST_DEVICE T formula(T plain) {
  const sb::strict<T> x = plain;
  return (exp(x) * sin(x) + fma(x, x, -(x * x)) * rsqrt(x) - sb::log(T{3})).value();
}

template <class T>
__global__ void formula_kernel(T* values, std::size_t count) {
  for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) values[i] = formula(values[i]);
}

TEST_CASE_TEMPLATE("each bulk call has the host's bits", T, float, double) {
  const gpu_context gpu;
  const std::vector<T> x = wider_arguments<T>(20'001, 7);
  const thrust::device_vector<T> input(x);
  thrust::device_vector<T> out(x);
  const auto check = [&](const char* name, T (*one)(T)) {
    INFO(doctest::String{name});
    std::vector<T> expected = x;
    for (T& value : expected) value = one(value);
    CHECK(difference(read(out), expected) == "");
  };
#define SAMEBITS_CHECK(name) \
  sb::name(gpu, input, out); \
  check(#name, [](T value) { return sb::name(value); });
  SAMEBITS_EACH_FUNCTION(SAMEBITS_CHECK)

  out = input;
  sb::exp(gpu, out, out);
  check("exp in place", [](T value) { return sb::exp(value); });
}

TEST_CASE_TEMPLATE("scalar calls in a user's kernel have the host's bits", T, float, double) {
  std::vector<T> x = arguments<T>(2001, 8);
  thrust::device_vector<T> values(x);
  formula_kernel<<<1, 128>>>(values.data().get(), values.size());
  for (T& value : x) value = formula(value);
  CHECK(difference(read(values), x) == "");
}

TEST_CASE("a wrong size is refused") {
  thrust::device_vector<float> x(std::vector<float>(2));
  thrust::device_vector<float> out(std::vector<float>(3));
  CHECK(test::message_of([&] { sb::exp(gpu_context{}, x, out); }) ==
        "samebits::exp: x has 2 elements but out has 3");
}

}  // namespace math_test
