// What a GPU context refuses, and how it reports CUDA's failures.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <samebits/cuda.cuh>

#include "cuda/core/elementwise.cuh"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace cuda_errors {

namespace sb = samebits;
using test::gpu;
using test::message_of;

TEST_CASE("host memory is refused by name") {
  const auto refusal = [](const std::string& call, const std::string& name) {
    return "samebits::" + call + ": " + name +
           " is not in memory that the GPU can reach; use device, managed or page-locked memory, "
           "or a context with a host schedule";
  };
  std::vector<float> values(4);
  const std::span<float> host{values};
  auto device = test::zeros<float>(4);
  CHECK(message_of([&] { return sb::sum(gpu<>, host); }) == refusal("sum", "x"));
  CHECK(message_of([&] { return sb::dot(gpu<>, device, host); }) == refusal("dot", "y"));
  CHECK(message_of([&] { sb::sum_into(gpu<>, device, host.first(1)); }) ==
        refusal("sum_into", "out"));
  CHECK(message_of([&] { sb::generate(gpu<>, gpu<>.rng(), sb::uniform<float>{}, host); }) ==
        refusal("generate", "out"));
  CHECK(message_of([&] { return sb::cuda_workspace{host.data(), 16}; }) ==
        refusal("cuda_workspace", "the memory"));

  const sb::range_view pairs{
      thrust::make_zip_iterator(device.begin(), thrust::make_reverse_iterator(host.data() + 4)), 4};
  CHECK(message_of([&] {
          return sb::transform_reduce(gpu<>, pairs, 0.0F, sb::plus{},
                                      cuda_elementwise::product_of_pair{});
        }) == refusal("transform_reduce", "x"));
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("wrong sizes are refused") {
  auto four = test::zeros<float>(4);
  auto five = test::zeros<float>(5);
  CHECK(message_of([&] { return sb::dot(gpu<>, four, five); }) ==
        "samebits::dot: x has 4 elements but y has 5");
  CHECK(message_of([&] { sb::sum_into(gpu<>, four, five); }) ==
        "samebits::sum_into: out has 5 elements; it must have 1");
  CHECK(message_of([] { return sb::cuda_workspace{-1}; }) ==
        "samebits::cuda_workspace: the size is negative: -1");
}

TEST_CASE("a failure of CUDA is an exception, and later calls work") {
  try {
    const sb::cuda_workspace too_large{std::size_t{1} << 50};
    FAIL("the allocation succeeded");
  } catch (const sb::cuda_error& failure) {
    CHECK(failure.code() == cudaErrorMemoryAllocation);
    CHECK(std::string{failure.what()}.starts_with(
        "samebits::cuda_workspace: allocating device memory failed (cudaErrorMemoryAllocation: "));
  }
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(sb::sum(gpu<>, thrust::device_vector<float>(std::vector<float>{1, 2})) == 3);
}

// These need a process of their own; test/CMakeLists.txt gives them one.

TEST_CASE("without a device" * doctest::skip()) {
  CHECK_FALSE(sb::cuda_available());
  const float value = 1;
  const auto says_so = [](const std::string& call, const std::string& message) {
    CAPTURE(message);
    CHECK(message.starts_with("samebits::" + call + ": there is no usable CUDA device ("));
  };
  says_so("sum", message_of<sb::cuda_error>([&] { return sb::sum(gpu<>, std::span{&value, 1}); }));
  says_so("synchronize", message_of<sb::cuda_error>([] { sb::synchronize(gpu<>); }));
  says_so("cuda_workspace", message_of<sb::cuda_error>([] { return sb::cuda_workspace{}; }));
}

struct stop {
  __device__ void operator()(std::size_t /*i*/) const { __trap(); }
};

TEST_CASE("after a kernel stops" * doctest::skip()) {
  sb::for_each(gpu<>, 1, stop{});
  const std::string message = message_of<sb::cuda_error>([] { sb::synchronize(gpu<>); });
  CAPTURE(message);
  CHECK(message.starts_with("samebits::synchronize: the work on the stream failed (cudaError"));
}

}  // namespace cuda_errors
