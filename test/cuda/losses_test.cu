#include <doctest/doctest.h>

#include "losses/cases.hpp"
#include "support/device.cuh"
#include "support/device_bytes.cuh"

namespace losses_test {

TEST_CASE("the losses on the device have the reference's bits, whatever the options and strides") {
  const bool is_slow = test::is_simulated();
  for_random_cases(is_slow ? 80 : 800, is_slow ? 1500 : 100'000,
                   [](const auto& c, axis_order order, axis_order of_out) {
                     c.template check<test::device_bytes>(test::gpu<>, order, of_out);
                   });
}

TEST_CASE("the losses on the device take no rows, many rows and long rows") {
  const auto check = [](loss_kind kind, int reduction, std::size_t rows, std::size_t classes,
                        std::size_t tenths = 0) {
    loss_case<float>{
        problem_of<float>(kind, reduction, rows, classes, kind < loss_kind::binary, true, tenths)}
        .check<test::device_bytes>(test::gpu<>, axis_order::row_major, axis_order::row_major);
  };
  for (int i = 0; i < 12; ++i) check(loss_kind(i % 4), i % 3, 0, 1);
  check(loss_kind::cross_entropy, 2, 2100, 2);
  check(loss_kind::cross_entropy, 2, 4, 2500, 1);
  check(loss_kind::binary_logits, 2, 1300, 1);
}

TEST_CASE("the losses on the device refuse bad labels and probabilities") {
  check_bad_values<test::device_bytes>(test::gpu<>);
}

}  // namespace losses_test
