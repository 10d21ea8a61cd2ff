// The user's stream, the workspace and graph capture.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <future>
#include <span>
#include <string>
#include <vector>

#include <samebits/cuda.cuh>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace cuda_streams {

namespace sb = samebits;
using test::bits_of;
using test::gpu_context;

/// Captures a draw and its reductions, and replays them over two different inputs.
inline void check_graph(const sb::cuda_grid& grid) {
  constexpr std::size_t n = 20'001;
  const gpu_context<> tree{1, grid};
  const gpu_context<sb::exact> exact{1, grid};
  const gpu_context<sb::fast_atomic> atomic{1, grid};
  std::vector<float> draws(n);
  sb::generate(sb::context<>{}, tree.rng(), sb::uniform<float>{-1, 1}, draws);

  auto x = test::zeros<float>(n);
  auto y = test::zeros<float>(n);
  auto results = test::zeros<float>(5);
  const thrust::device_vector<float> ones(std::vector<float>(n, 1));
  const auto cell = [&](std::size_t i) { return test::span_of(results).subspan(i, 1); };
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  const test::captured_graph graph{
      grid.stream(), [&] {
        sb::generate(tree, tree.rng(), sb::uniform<float>{-1, 1}, x);
        sb::sum_into(tree, x, cell(0));
        sb::dot_into(tree, x, y, cell(1));
        sb::dot_into(exact, x, y, cell(2));
        sb::reduce_into(atomic, ones, 2.0F, sb::plus{}, cell(3));
        sb::sum_into(exact, std::span<const float>{}, cell(4));
        CHECK(test::message_of([&] { return sb::sum(tree, x); }) ==
              "samebits::sum: the stream is being captured in a graph, and this call waits for it; "
              "use a call that does not, such as sum_into");
      }};
  CHECK(test::difference(test::read(results), std::vector<float>(5)) == "");  // nothing ran yet

  for (const std::uint64_t seed : {1U, 2U}) {
    const std::vector<float> weights = test::order_sensitive<float>(n, seed);
    y = weights;
    results = std::vector<float>(5, 7);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    graph.launch();
    const std::vector<float> expected{reference::tree_sum(draws),
                                      reference::tree_dot(draws, weights),
                                      reference::exact_dot(draws, weights), n + 2, 0};
    CHECK(test::difference(test::read(results), expected) == "");
  }
}

TEST_CASE("the calls that do not wait can be captured in a graph") {
  const test::own_stream stream;
  SUBCASE("without a workspace") { check_graph(sb::cuda_grid{stream.get()}); }
  SUBCASE("with one") {
    sb::cuda_workspace workspace;
    check_graph(sb::cuda_grid{stream.get(), workspace});
  }
  SUBCASE("with the caller's memory, misaligned and used before") {
    thrust::device_vector<unsigned char> memory(std::vector<unsigned char>(301, 0xff));
    sb::cuda_workspace workspace{memory.data().get() + 1, 300};
    check_graph(sb::cuda_grid{stream.get(), workspace});
    CHECK(test::read(memory) != std::vector<unsigned char>(301, 0xff));
  }
}

TEST_CASE("calls run in order on the user's stream") {
  const test::own_stream stream;
  const gpu_context<> ctx{3, sb::cuda_grid{stream.get()}};
  std::vector<double> draws(10'000);
  sb::generate(sb::context<>{}, ctx.rng(), sb::uniform<double>{}, draws);
  auto x = test::zeros<double>(draws.size());
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  sb::generate(ctx, ctx.rng(), sb::uniform<double>{}, x);
  sb::sum_into(ctx, x, test::span_of(x).first(1));
  draws[0] = reference::tree_sum(draws);
  CHECK(bits_of(sb::sum(ctx, x)) == bits_of(reference::tree_sum(draws)));
}

TEST_CASE("a call may be a new thread's first use of CUDA") {
  thrust::device_vector<float> x(std::vector<float>(100, 1));
  const auto rest = test::span_of(x).subspan(1);
  CHECK(std::async(std::launch::async, [&] { return sb::sum(test::gpu<>, rest); }).get() == 99);
}

TEST_CASE("a workspace that is too small is an error, and nothing is written") {
  sb::cuda_workspace workspace{8};
  const gpu_context<> ctx{0, sb::cuda_grid{workspace}};
  const thrust::device_vector<float> x(std::vector<float>(3 * 8192, 1));
  auto out = test::zeros<float>(1);
  CHECK(test::message_of([&] { sb::sum_into(ctx, x, out); }) ==
        "samebits::sum_into: the workspace has 8 bytes, and the call needs at least 12");
  CHECK(test::read(out)[0] == 0);
}

}  // namespace cuda_streams
