#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <vector>

#include "golden/harness.hpp"
#include "resampling/cases.hpp"
#include "resampling/problems.hpp"
#include "support/device.cuh"

namespace resampling_test {
namespace {

using gpu = golden::platform<sb::cuda_grid, thrust::device_vector>;

TEST_CASE("resampling on the device has the reference's bits, whatever the options and strides") {
  check_random(gpu{}, 0, test::is_simulated() ? 36 : 1000);
}

TEST_CASE("resampling on the device takes long sums and empty tensors") { check_odd(gpu{}); }

TEST_CASE("resampling on the device does without tables, and sorts a few samples at a time") {
  if (test::is_simulated()) return;
  using mode = sb::interpolation;
  check_odd(gpu{}, {{operation::resample, {1, 1, 40'000}, {1, 1, 70'000}, {.mode = mode::cubic}},
                    sampling({3, 1, 50, 50}, {3, 1, 400, 400}, {mode::cubic})});
}

}  // namespace
}  // namespace resampling_test
