// The sorts and sample_tokens have the reference's bits on the device.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include <samebits/cuda.cuh>

#include "sorting/sort_cases.hpp"
#include "sorting/token_cases.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace sorting_test {

namespace sb = samebits;
using namespace test::sorting;
using context = test::gpu_context<>;

void on_device(const buffer& given, const buffer& expected,
               const std::function<void(const context&, std::uint64_t*)>& run) {
  thrust::device_vector<std::uint64_t> memory(given);
  run(test::gpu<>, memory.data().get());
  CHECK(test::difference(test::read(memory), expected) == "");
}

TEST_CASE("sorting rows has the reference's bits on the device") {
  const auto types = sorted_types<context>();
  check_sorts(on_device, types, 0, 3, 2, 1);
  check_sorts(on_device, types, 3, 1, 1, 3);
  check_sorts(on_device, types, 70, 5, 3, 8);
  check_sorts(on_device, types, 3, 100, 9, 16);
  check_sorts(on_device, types, 1, 2048, 50, 2);
  check_sorts(on_device, types, 2, 2049, 50, 8);
  test::dice roll{1};
  for (std::size_t t = 0; t < 14; ++t) {
    check_sort(on_device, types[t % types.size()], roll, call::top_k, 1, 2500, 1 + 9 * t,
               t % kinds_of_keys);
  }
  check_sort(on_device, types[2], roll, call::top_k, 2, 2500, 2049, 0);
  if (test::is_simulated()) return;
  check_sorts(on_device, types, 70, 250'001, 2048, 5);
  check_sorts(on_device, types, 1, 1'000'003, 50, 10);
}

TEST_CASE("sampled tokens are the reference's on the device") {
  check_tokens(on_device, logits_of<float, context>(), 3, 1, 2);
  check_tokens(on_device, logits_of<float, context>(), 3, 300, 18);
  check_tokens(on_device, logits_of<float, context>(), 2, 4099, 3);
  check_tokens(on_device, logits_of<double, context>(), 2, 203, 8);
  check_tokens(on_device, logits_of<sb::half, context>(), 2, 203, 2);
  check_resolution<context>(on_device);
  check_recorded_filters<context>(on_device, test::is_simulated() ? 1000 : 50'000);
}

TEST_CASE("sampling goes into a graph, and a bad row is reported at the next wait") {
  const test::own_stream stream;
  const context ctx{sb::cuda_grid{stream.get()}};
  thrust::device_vector<float> logits(std::vector<float>{1, 9, 3, 90, 2, 4});
  const thrust::device_vector<sb::rng<>> streams(std::vector(2, sb::rng<>{1}));
  const auto positions = test::zeros<int>(2);
  auto tokens = test::zeros<int>(2);
  const test::captured_graph graph{stream.get(), [&] {
                                     sb::sample_tokens(ctx, sb::tensor_view{logits, {2, 3}},
                                                       streams, positions, tokens, {.top_k = 1});
                                   }};
  graph.launch();
  CHECK(test::read(tokens) == std::vector{1, 0});
  logits = std::vector<float>{9, 1, 3, 90, std::numeric_limits<float>::quiet_NaN(), 4};
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  graph.launch();
  CHECK(test::message_of([&] { sb::synchronize(ctx); }) ==
        "samebits::sample_tokens: row 1 of logits has a NaN, at token 1");
  CHECK(test::read(tokens) == std::vector{1, 0});
}

}  // namespace sorting_test
