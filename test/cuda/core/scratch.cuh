// Scratch memory: the library's pool, a GPU without pools, and what the host fetches of it.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/cuda.cuh>

#include "reference/tree.hpp"
#include "reference/xxh64.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"
#include "support/no_memory_pools.hpp"

namespace cuda_scratch {

namespace sb = samebits;
using test::bits_of;
using test::gpu_context;

inline std::uint64_t bytes_of(cudaMemPool_t pool, cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  REQUIRE(cudaMemPoolGetAttribute(pool, which, &bytes) == cudaSuccess);
  return bytes;
}

TEST_CASE("scratch memory outlasts a wait, up to a bound, and not in the user's pool") {
  cudaMemPool_t users = nullptr;
  REQUIRE(cudaDeviceGetDefaultMemPool(&users, 0) == cudaSuccess);
  const std::uint64_t users_peak = bytes_of(users, cudaMemPoolAttrReservedMemHigh);
  cudaMemPool_t own = sb::detail::memory_pool("test");
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaMemPoolTrimTo(own, 0) == cudaSuccess);

  const thrust::device_vector<float> ones(std::vector<float>(20'001, 1));
  CHECK(sb::sum(test::gpu<>, ones) == 20'001);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(bytes_of(own, cudaMemPoolAttrUsedMemCurrent) == 0);
  CHECK(bytes_of(own, cudaMemPoolAttrReservedMemCurrent) > 0);

  std::size_t available = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&available, &total) == cudaSuccess);
  constexpr std::size_t chunk = 32 << 20;  // a driver gives back whole ones
  const sb::detail::cuda_executor on{test::gpu<>.schedule(), "test"};
  static_cast<void>(sb::detail::scratch<char>{on, total / 32 + 2 * chunk});
  on.synchronize();
  CHECK(bytes_of(own, cudaMemPoolAttrReservedMemCurrent) <= total / 32 + chunk);
  CHECK(bytes_of(users, cudaMemPoolAttrReservedMemHigh) == users_peak);
  CHECK(bytes_of(users, cudaMemPoolAttrReleaseThreshold) == 0);
}

TEST_CASE("the pool can be made during a capture") {
  const test::own_stream stream;
  cudaMemPool_t pool = nullptr;
  const test::captured_graph graph{stream.get(),
                                   [&] { pool = sb::detail::make_memory_pool("test", 0); }};
  CHECK(cudaMemPoolDestroy(pool) == cudaSuccess);
}

TEST_CASE("the pool and the buffer of digest serve after a reset of the device") {
  const std::vector<float> x = test::order_sensitive<float>(20'001);
  for (int round = 0; round < 2; ++round) {
    if (round != 0) REQUIRE(cudaDeviceReset() == cudaSuccess);
    const thrust::device_vector<float> values(x);
    CHECK(bits_of(sb::sum(test::gpu<>, values)) == bits_of(reference::tree_sum(x)));
    CHECK(sb::digest(test::gpu<>, values) == reference::digest(x));
    CHECK(sb::detail::device_reaches("test", sb::program_state::idle_fetch_buffers));
  }
}

TEST_CASE("a GPU without memory pools gives the same bits, and gets its memory back") {
  const std::vector<float> x = test::order_sensitive<float>(20'001);
  const thrust::device_vector<float> values(x);
  auto total = test::zeros<float>(1);
  const test::own_stream stream;
  const gpu_context<> ctx{0, sb::cuda_grid{stream.get()}};
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  test::no_memory_pools device;
  CHECK(bits_of(sb::sum(ctx, values)) == bits_of(reference::tree_sum(x)));
  sb::sum_into(ctx, values, total);
  CHECK(device.allocations > 0);
  CHECK(device.frees == device.allocations);
  CHECK(bits_of(test::read(total)[0]) == bits_of(reference::tree_sum(x)));
}

TEST_CASE("a graph on a GPU without memory pools needs a workspace") {
  const thrust::device_vector<float> ones(std::vector<float>(20'001, 1));
  auto total = test::zeros<float>(1);
  const test::own_stream stream;
  sb::cuda_workspace workspace;
  const gpu_context<> without{0, sb::cuda_grid{stream.get()}};
  const gpu_context<> with{0, sb::cuda_grid{stream.get(), workspace}};
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  test::no_memory_pools device;
  const test::captured_graph graph{
      stream.get(), [&] {
        CHECK(test::message_of([&] { sb::sum_into(without, ones, total); }) ==
              "samebits::sum_into: this GPU has no memory pools, so a graph cannot allocate the "
              "call's scratch memory; give cuda_grid a cuda_workspace");
        sb::sum_into(with, ones, total);
      }};
  graph.launch();
  CHECK(test::read(total)[0] == 20'001);
}

/// It has four bytes of padding.
struct counted_sum {
  float sum;
  std::uint64_t count;
};

struct add_counted {
  SAMEBITS_HOST_DEVICE counted_sum operator()(counted_sum a, counted_sum b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
};

struct count_once {
  SAMEBITS_HOST_DEVICE counted_sum operator()(float value) const { return {value, 1}; }
  SAMEBITS_HOST_DEVICE counted_sum operator()(std::size_t i, sb::rng<> /*stream*/) const {
    return {1, i};
  }
};

TEST_CASE("every byte of a result is written before the host fetches it") {
  constexpr unsigned char unwritten = 0xa5;
  thrust::device_vector<unsigned char> memory(std::vector<unsigned char>(256, unwritten));
  sb::cuda_workspace workspace{memory.data().get(), memory.size()};
  const gpu_context<> ctx{0, sb::cuda_grid{workspace}};
  const thrust::device_vector<float> x(std::vector<float>{1, 4, 2});

  std::ptrdiff_t fetched = sizeof(counted_sum);  // from the start of the workspace
  SUBCASE("a position and its key") { CHECK(sb::argmax(ctx, x) == 1); }
  SUBCASE("a user's value") {
    CHECK(sb::transform_reduce(ctx, x, counted_sum{}, add_counted{}, count_once{}).count == 3);
  }
  SUBCASE("the results of a loop's work") {
    float trips = 0;
    sb::while_loop(
        ctx, ctx.rng(), [](float /*so_far*/) { return true; }, count_once{},
        [](float& so_far, counted_sum one, std::size_t /*i*/) { so_far += one.sum; }, trips,
        {.max_iterations = 3, .parallel_iterations = 3});
    CHECK(trips == 3);
    fetched *= 3;
  }
  const std::vector<unsigned char> bytes = test::read(memory);
  CHECK(std::count(bytes.begin(), bytes.begin() + fetched, unwritten) == 0);
}

}  // namespace cuda_scratch
