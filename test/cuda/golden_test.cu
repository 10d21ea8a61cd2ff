// The pinned answers on the device. This file is also built with --use_fast_math.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <samebits/cuda.cuh>

#include "golden/all.hpp"

namespace golden_test {

TEST_CASE("the device gives the pinned answers") {
  golden::platform<samebits::cuda_grid, thrust::device_vector> on;
  golden::run_all(on);
  CHECK(on.checks() > 0);
  CHECK(on.failures() == "");
}

}  // namespace golden_test
