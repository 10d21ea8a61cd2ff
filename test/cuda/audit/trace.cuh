// Traces and manifests on cuda_grid.
#pragma once

#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>

#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include <samebits/audit.cuh>

#include "support/data.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"
#include "trace/files.hpp"

TEST_CASE("a trace of device memory is that of host memory") {
  // More than one of the pieces in which the host fetches it.
  const std::vector<float> large = test::order_sensitive<float>((std::size_t{1} << 20U) + 3);
  const std::vector<float> edges = test::edge_values<float>();
  std::vector<int> counted(1000);
  std::iota(counted.begin(), counted.end(), -5);

  const test::scratch_file host;
  samebits::audit::trace on_host{host.path(), {}, {.keep_data_up_to = 1000}};
  on_host.record(0, "large", large);
  on_host.record(0, "edges", edges, {.shape = {2, 12}});
  on_host.record(1, "counted", counted);
  on_host.record(1, "loss", 0.5f);
  on_host.close();

  const auto& gpu = test::gpu<>;
  const test::scratch_file device;
  samebits::audit::trace on_device{device.path(), {}, {.keep_data_up_to = 1000}};
  on_device.record(gpu, 0, "large", thrust::device_vector<float>(large));
  on_device.record(gpu, 0, "edges", thrust::device_vector<float>(edges), {.shape = {2, 12}});
  CHECK(
      test::message_of([&] {
        on_device.record(gpu, 0, "host", samebits::range_view{edges.data(), 2});
      }).starts_with("samebits::audit::trace::record: x is not in memory that the GPU can reach"));
  on_device.record(gpu, 1, "counted", samebits::range_view{thrust::counting_iterator{-5}, 1000});
  on_device.record(gpu, 1, "loss", 0.5f);
  on_device.close();
  CHECK(device.text() == host.text());
}

TEST_CASE("a manifest names the CUDA runtime, driver and device") {
  const samebits::audit::manifest run = samebits::audit::manifest_of(test::gpu<>);
  cudaDeviceProp facts{};
  REQUIRE(cudaGetDeviceProperties(&facts, 0) == cudaSuccess);
  CHECK(run.get("schedule") == "cuda_grid");
  CHECK(run.get("cuda.device") == facts.name);
  CHECK(run.get("cuda.runtime").value_or("").starts_with(std::to_string(CUDART_VERSION / 1000)));
  CHECK(run.get("cuda.driver").value_or("none") != "none");
}
