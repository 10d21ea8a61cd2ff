#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "axes/cases.hpp"
#include "golden/harness.hpp"
#include "support/device.cuh"

namespace axes_test {
namespace {

using gpu = golden::platform<sb::cuda_grid, thrust::device_vector>;

std::vector<problem> device_problems() {
  return test::is_simulated() ? problems(8, 3000) : problems(400, 300'000);
}

TEST_CASE("reductions over axes on the device have the reference's bits") {
  const gpu on;
  std::uint64_t seed = 0;
  for (const problem& p : device_problems()) {
    const trial<float, gpu> t{on, p, ++seed};
    check_statistics(t);
    check_extremes(t);
    if (seed % 3 == 0) {
      check_norms(t);
    } else if (seed % 3 == 1) {
      check_product(t);
      check_exact(t);
    } else {
      check_statistics(trial<sb::bfloat16, gpu>{on, p, seed});
      check_integers(trial<std::int64_t, gpu>{on, p, seed});
    }
  }
}

TEST_CASE("the device takes many short lines in slabs") {
  const gpu on;
  const problem p{{2, 2100, 2}, {2}, {}, 1};
  check_statistics(trial<float, gpu>{on, p, 4});
}

TEST_CASE("scans along an axis on the device have the reference's bits") {
  const gpu on;
  std::uint64_t seed = 0;
  std::vector<problem> all = for_scans(device_problems());
  all.push_back({{400, 33}, {0}});
  for (const problem& p : all) {
    if (++seed % 3 != 0 || &p == &all.back()) {
      check_scans<sb::plus, reference::plus>(trial<float, gpu>{on, p, seed});
    } else {
      check_scans<sb::minimum, reference::minimum>(trial<std::int64_t, gpu>{on, p, seed});
    }
  }
}

TEST_CASE("the mean of integers comes back from the device") {
  const std::int64_t most = sb::detail::highest<std::int64_t>;
  CHECK(sb::mean(test::gpu<>,
                 gpu::array(std::vector<std::int64_t>{most, most, -most, 3, -most, 3})) == 1.0);
}

}  // namespace
}  // namespace axes_test
