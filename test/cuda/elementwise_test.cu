// Element-wise calls on the device.
#include <doctest/doctest.h>

#include "elementwise/cases.hpp"
#include "support/device.cuh"
#include "support/device_bytes.cuh"

namespace elementwise_test {

using test::device_bytes;

TEST_CASE("element-wise formulas and conversions on the device") {
  check_formulas<device_bytes, float>(test::gpu<>);
  check_formulas<device_bytes, double>(test::gpu<>);
  check_conversions<device_bytes>(test::gpu<>);
}

TEST_CASE("element-wise calls take any strides and storage on the device") {
  check_layouts<device_bytes, double, double>(test::gpu<>, 1, 40, 1500);
  check_layouts<device_bytes, sb::bfloat16, sb::half>(test::gpu<>, 2, 40, 1500);
}

}  // namespace elementwise_test
