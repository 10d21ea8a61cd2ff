#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <vector>

#include "convolution/cases.hpp"
#include "support/device.cuh"

namespace convolution_test {
namespace {

template <class Stored>
struct device_memory {
  std::array<thrust::device_vector<Stored>, roles> arrays;

  Stored* put(std::size_t i, const std::vector<Stored>& values) {
    arrays[i] = thrust::device_vector<Stored>(values);
    return arrays[i].data().get();
  }

  [[nodiscard]] std::vector<Stored> get(std::size_t i) const { return test::read(arrays[i]); }
};

template <class Stored>
void check_on_gpu(trial<Stored> one, std::size_t number) {
  CAPTURE(number);
  device_memory<Stored> memory;
  one.check(test::gpu<>, static_cast<storage>(number % 3), memory);
}

TEST_CASE("convolution on the GPU: chosen shapes have the bits of the definition") {
  std::size_t number = 0;
  for (const problem& p : chosen_problems()) {
    ++number;
    check_on_gpu(trial<float>{p, number, number % 2 == 1}, number);
  }
}

TEST_CASE("convolution on the GPU: random shapes and special values, in each type") {
  test::dice roll{2};
  for (std::size_t number = 0; number < (test::is_simulated() ? 12U : 300U); ++number) {
    const problem p = some_problem(roll, 20000);
    if (number % 4 == 0) {
      check_on_gpu(trial<double>{p, number, true, true}, number);
    } else if (number % 4 == 1) {
      check_on_gpu(trial<sb::bfloat16>{p, number}, number);
    } else {
      check_on_gpu(trial<float>{p, number, false, true}, number);
    }
  }
}

TEST_CASE("convolution on the GPU: enough rows and columns for the large tiles") {
  // They are used only if there is one for each multiprocessor.
  const std::size_t samples = test::is_simulated() ? 1 : 100;
  check_on_gpu(trial<float>{{samples, 1, 29, 130, {{12, 3, 1, 1, 1}, {11, 3, 1, 1, 1}}}, 1}, 0);
}

}  // namespace
}  // namespace convolution_test
