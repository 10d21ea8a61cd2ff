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

TEST_CASE("resampling on the device has the same bits in slabs, bands and pieces") {
  namespace detail = sb::detail;
  using mode = sb::interpolation;
  const detail::cuda_executor on{test::gpu<>.schedule(), ""};
  for (const problem& p :
       {problem{operation::resample, {1, 1, 8, 5, 6}, {1, 1, 7, 4, 2}, {.mode = mode::cubic}},
        problem{operation::resample, {1, 5, 8, 5}, {1, 5, 7, 2}, {.mode = mode::linear}},
        sampling({2, 3, 2, 3}, {2, 3, 9, 13}, {mode::cubic}),
        sampling({2, 5, 2, 3}, {2, 5, 9, 13}, {mode::cubic, sb::grid_padding::border})}) {
    const inputs<float> in = seeded<float>(p);
    const bool samples = p.op == operation::grid_sample;
    const auto x = gpu::array(in.of[0]);
    const auto g = gpu::array(in.of[1]);
    const auto grid = gpu::array(in.of[2]);
    auto result = gpu::zeros<float>(samples ? x.size() : g.size());
    const auto from = [&](const auto& array, std::size_t which) {
      const sb::tensor_view<const float> view{array.data(), p.shape(which)};
      return detail::to_read(view);
    };
    const sb::tensor_view<float> view{result.data(), samples ? p.x : p.out};
    const auto to = detail::to_write(view);
    if (samples) {
      detail::resampling::scatter_taps<float>(
          on, detail::checked_grid(on, {{}, from(grid, 2), {}, from(g, 1), to, {}}, p.sample), 0,
          800);
    } else {
      detail::run_taps<float>(on, {detail::resample_job(on, from(x, 0), to, p.resample, false)}, 0);
    }
    const std::vector<float> all = expected(p, in);
    const float* const wanted = all.data() + (samples ? g.size() : 0);
    CHECK(test::difference(gpu::read(result), std::vector(wanted, wanted + result.size())) == "");
  }
}

TEST_CASE("resampling on the device does without tables, and sorts millions of taps") {
  if (test::is_simulated()) return;
  using mode = sb::interpolation;
  check_odd(gpu{}, {{operation::resample, {1, 1, 40'000}, {1, 1, 70'000}, {.mode = mode::cubic}},
                    sampling({3, 1, 50, 50}, {3, 1, 400, 400}, {mode::cubic})});
}

}  // namespace
}  // namespace resampling_test
