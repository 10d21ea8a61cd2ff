#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "normalization/cases.hpp"
#include "support/device.cuh"
#include "support/device_bytes.cuh"
#include "support/errors.hpp"

namespace normalization_test {
namespace {

template <class Large, class Small = Large, class T>
void check_bits(problem<T> p, const manner& how) {
  CAPTURE(how.seed);
  const std::vector<T> expected = expected_for<Large, Small>(p).all();
  CHECK(test::difference(results_of<Large, Small, test::device_bytes>(test::gpu<>, p, how).all(),
                         expected) == "");
}

TEST_CASE("the norms on the device have the reference's bits, whatever the options and strides") {
  const std::size_t effort = test::is_simulated() ? 1 : 32;
  for (std::uint64_t seed = 0; seed < 84 * effort; ++seed) {
    const manner how = some_manner(seed);
    if (seed % 3 == 0) check_bits<float>(some_problem<float>(seed, 1000 * effort), how);
    if (seed % 3 == 1) check_bits<double>(some_problem<double>(seed, 1000 * effort), how);
    if (seed % 3 == 2) {
      check_bits<sb::bfloat16, sb::half>(some_problem<float>(seed, 1000 * effort), how);
    }
  }
}

TEST_CASE("the norms on the device cut long planes into pieces") {
  check_bits<float>(ordinary<float>(kind::batch, {2, 2, 1, 2100}), {storage::channels_last});
  check_bits<float>(ordinary<float>(kind::group, {1, 2, 1, 2100}), {storage::row_major, false});
  check_bits<float>(ordinary<float>(kind::layer, {1, 1, 2, 4100}), {});
  check_bits<float>(ordinary<float>(kind::rms, {1, 1, 2100, 3}), {});
}

TEST_CASE("the norms on the device take many short planes in blocks") {
  check_bits<float>(ordinary<float>(kind::batch, {2, 4100, 1, 1}), {});
  check_bits<float>(ordinary<float>(kind::group, {2, 4101, 1, 1}, 1367), {});
  check_bits<float>(ordinary<float>(kind::group, {70, 60, 1, 1}, 20), {storage::row_major, false});
  check_bits<float>(ordinary<float>(kind::layer, {1, 1, 4100, 2}), {});
  check_bits<float>(ordinary<float>(kind::softmax, {2, 3, 700, 2}), {storage::channels_last});
}

TEST_CASE("the norms on the device refuse an option in host memory") {
  auto data = test::zeros<float>(6);
  const std::vector<float> weight(3);
  const sb::tensor_view x{data, {2, 3}};
  CHECK(test::message_of([&] {
          sb::group_norm(test::gpu<>, x, 1, x, {.weight = weight});
        }).starts_with("samebits::group_norm: weight"));
}

}  // namespace
}  // namespace normalization_test
