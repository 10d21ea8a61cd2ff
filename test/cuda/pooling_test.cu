#include <doctest/doctest.h>

#include "pooling/cases.hpp"
#include "support/device.cuh"
#include "support/device_bytes.cuh"

namespace pooling_test {

TEST_CASE("pooling on the device has the reference's bits, whatever the options and strides") {
  const bool is_slow = test::is_simulated();
  for_random_cases(is_slow ? 60 : 600, is_slow ? 1000 : 50'000,
                   [](const auto& c, axis_order of_x, axis_order of_out) {
                     c.template check<test::device_bytes>(test::gpu<>, of_x, of_out);
                   });
}

TEST_CASE("pooling on the device takes odd shapes and long windows") {
  for (const bool is_maximum : {false, true}) {
    for (const pool_problem& p : odd_problems(is_maximum)) {
      for (std::uint64_t seed = 0; seed < (is_maximum ? 3 : 1); ++seed) {
        pool_case<float>{p, is_maximum, seed}.check<test::device_bytes>(
            test::gpu<>, axis_order(seed), axis_order::row_major);
      }
    }
  }
  check_huge_averages<test::device_bytes>(test::gpu<>);
  check_bad_positions<test::device_bytes>(test::gpu<>);
}

}  // namespace pooling_test
