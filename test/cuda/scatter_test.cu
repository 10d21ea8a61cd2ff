#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <samebits/cuda.cuh>

#include "scatter/cases.hpp"
#include "scatter/cell_cases.hpp"
#include "scatter/sort_cases.hpp"
#include "support/device.cuh"

namespace scatter_test {
namespace {

using test::message_of;
using device_platform = golden::platform<sb::cuda_grid, thrust::device_vector>;

const device_platform device{};

TEST_CASE("many values go into one, a thousand or as many cells") {
  const std::size_t count = test::is_simulated() ? 20'000 : 1'000'000;
  for (const std::size_t cells : {std::size_t{1}, std::size_t{1000}, count}) {
    for (const law kind : {law::uniform, law::zipf}) {
      if (cells == 1 && kind == law::zipf) continue;
      CAPTURE(cells);
      check_floats(problem_of<float>(indices(count, cells, kind), cells), device);
    }
  }
  check_floats(problem_of<float>(indices(500, 100'000), 100'000), device);
}

TEST_CASE("cells with few values have their trees, up to and past the longest chain") {
  for (const std::size_t most : {15U, 16U, 17U}) {
    CAPTURE(most);
    std::vector<std::size_t> sizes(300, 1);
    for (std::size_t size = 0; size <= most; ++size) sizes[299 - 17 * size] = size;
    auto p = problem_of<float>(groups_of(sizes), sizes.size());
    const std::vector<float> edges = test::edge_values<float>();
    for (std::size_t k = 0; k < edges.size(); ++k) p.values[k * 37 % 200] = p.out[k] = edges[k];
    CHECK(difference(added<sb::fixed_tree>(device, p), expected<sb::fixed_tree>(p)) == "");
  }
  for (const std::size_t cells : {199U, 200U, 900U, 901U}) {  // where chains start and end
    const auto p = problem_of<float>(indices(600, cells), cells);
    CHECK(difference(added<sb::fixed_tree>(device, p), expected<sb::fixed_tree>(p)) == "");
  }
  const std::vector<double> x{0.1, 2, 0.9, 0.2, -1};
  auto out = device.array(std::vector<float>{7, 7, 7});
  sb::histogram(test::gpu<>, device.array(x), sb::even_bins{0, 1},
                device.array(std::vector<float>{1, 2, 4, 8, 16}), out);
  CHECK(test::read(out) == std::vector<float>{9, 0, 4});
}

TEST_CASE("chains take no more items or cells than one launch has threads") {
  using sb::detail::item_chains;
  constexpr std::size_t most = std::size_t{1} << 30;
  CHECK(item_chains::suit(most - 1, most));
  CHECK(!item_chains::suit(most - 1, most + 1));
  CHECK(!item_chains::suit(most + 1, most));
}

/// Sorts a vector on the device, with at most so many blocks.
struct device_sort {
  std::size_t most_blocks;

  template <class Entry>
  void operator()(std::vector<Entry>& x, int low, int bits) const {
    const sb::cuda_grid grid;
    const sb::detail::cuda_executor on{grid, "sort"};
    const sb::detail::scratch<std::byte> memory{on, sb::detail::sort_bytes<Entry>(on, x.size())};
    auto arrays = sb::detail::sort_arrays_at<Entry>(memory.data(), x.size());
    REQUIRE(cudaMemcpy(arrays.entries, x.data(), x.size() * sizeof(Entry), cudaMemcpyDefault) ==
            cudaSuccess);
    radix_sort(on, arrays, x.size(), low, bits, most_blocks);
    on.fetch(arrays.entries, x.size(), x.data());
  }
};

TEST_CASE("the sort is stable, also with several tiles for a block") {
  if (!test::is_simulated()) check_scatter(device, 5'000'000, 70'000);
  test::check_sorts(device_sort{2}, 9001, 3000);
  test::check_sort<std::uint64_t>(device_sort{sb::detail::most_radix_blocks}, 4097, 7, 3, 9);
}

TEST_CASE("rows of 128 go into 399 rows, and then all into row 0") {
  const std::size_t count = test::is_simulated() ? 1200 : 40'960;
  check_floats(problem_of<float>(indices(count, 399), 399, 128), device);
  check_floats(problem_of<float>(indices(count, 1), 399, 128), device);
}

TEST_CASE("groups of every size have their own trees, in rows of any width") {
  const std::vector<std::size_t> sizes = test::boundary_sizes(256);
  check_floats(problem_of<float>(groups_of(sizes), sizes.size(), 3), device);
  check_floats(problem_of<float>(groups_of({4097, 16, 17, 4096, 1, 4095, 272}), 7), device);
  check_floats(problem_of<float>(groups_of({3, 20}), 2, 1100), device);
  for (const std::size_t count : {1U, 16U, 17U, 256U, 257U}) {
    check_floats(problem_of<float>(indices(count, 1), 2), device);
  }
  const auto p = problem_of<double>(groups_of(sizes), sizes.size());
  CHECK(difference(added<sb::exact>(device, p), expected<sb::exact>(p)) == "");
}

TEST_CASE("zeros, subnormals, infinities and NaN follow the definitions") {
  check_edge_values<sb::fixed_tree, float>(device, 1);
  check_edge_values<sb::exact, float>(device, 2);
  check_edge_values<sb::exact, double>(device, 1);
  check_edge_values<sb::fast_atomic, float>(device, 1);
  check_cancellation<float>(device, 3);
  check_cancellation<double>(device, 1);
}

TEST_CASE("fast_atomic adds every value, and takes the tree on request") {
  check_fast_atomic(device, 5000, 50, 1);
  check_fast_atomic(device, 500, 50, 20);
  problem<std::int32_t, float> specks{indices(300, 2), {}, std::vector<float>(2)};
  for (std::uint64_t i = 0; i < 300; ++i) specks.values.push_back(test::from_bits<float>(i));
  CHECK(difference(added<sb::fast_atomic>(device, specks), expected<sb::exact>(specks)) == "");

  const auto p = problem_of<float>(indices(500, 7), 7);
  sb::enable_determinism();
  CHECK(difference(added<sb::fast_atomic>(device, p), expected<sb::fixed_tree>(p)) == "");
  sb::enable_determinism(false);
}

TEST_CASE("CUDA's 16-bit floats are added as float, and rounded once") {
  check_16_bits<sb::fixed_tree, __nv_bfloat16, __nv_bfloat16>(device, 5);
  check_16_bits<sb::exact, __nv_bfloat16, __nv_bfloat16>(device, 1);
  check_16_bits<sb::fixed_tree, __half, float>(device, 1);
  check_bfloat16_rounds_once<__nv_bfloat16>(device, 2);
}

TEST_CASE("integers are added in out's type, also one that has no atomic addition") {
  auto out = device.array(std::vector<std::int16_t>{7, 7});
  sb::scatter_add(test::gpu<>, device.array(std::vector<std::int32_t>(300, 1)),
                  device.array(std::vector<std::int8_t>(300, -100)), out);
  CHECK(test::read(out) == std::vector<std::int16_t>{7, -29'993});
}

TEST_CASE("integers wrap, and an index may be computed") {
  const problem<std::uint8_t, std::int64_t> p{indices<std::uint8_t>(900, 256, law::zipf),
                                              order_sensitive<std::int64_t>(900 * 3),
                                              order_sensitive<std::int64_t>(256 * 3, 2), 3};
  CHECK(difference(added<sb::exact>(device, p), expected<sb::exact>(p)) == "");

  auto out = device.array(std::vector<float>{1, 1, 1});
  sb::scatter_add(test::gpu<>, sb::range_view{thrust::make_counting_iterator(1), 2},
                  device.array(std::vector<float>{2, 3}), out);
  CHECK(test::read(out) == std::vector<float>{1, 3, 4});
}

TEST_CASE("matrices may have any strides") { check_strides<sb::fixed_tree>(device); }

TEST_CASE("in scatter the last value wins") {
  for (const std::size_t cells : {1U, 100U, 70'000U}) check_scatter(device, 3000, cells);
}

TEST_CASE("a histogram adds the weights of each bin, or counts") {
  check_histograms<sb::fixed_tree>(device, 300);
  check_histograms<sb::exact>(device, 30);
  auto counts = device.array(std::vector<std::int64_t>{9, 9});
  sb::histogram(test::gpu<>, device.array(std::vector<double>{0, 0.5, 1, 1.5}), sb::even_bins{0, 1},
                counts);
  CHECK(test::read(counts) == std::vector<std::int64_t>{1, 2});
}

TEST_CASE("empty input changes nothing") { check_empty_input(device); }

TEST_CASE("the first bad index or edge is named, and nothing is written") {
  check_bad_indices<sb::exact>(device);
  check_bad_indices<sb::fast_atomic>(device);
  check_bad_edges(device);

  std::vector<float> host(2);
  auto out = test::zeros<float>(2);
  CHECK(message_of([&] {
          sb::scatter_add(test::gpu<>, test::zeros<std::int32_t>(1),
                          sb::matrix_view{host.data(), 1, 2}, sb::matrix_view{out.data(), 1, 2});
        }).starts_with("samebits::scatter_add: values is not in memory that the GPU can reach"));
}

TEST_CASE("the first error waits for its own context, through later calls and graph launches") {
  const test::own_stream stream;
  const test::own_stream other_stream;
  sb::cuda_workspace workspace;
  for (const sb::cuda_grid& grid : {sb::cuda_grid{stream.get()}, {stream.get(), workspace}}) {
    const test::gpu_context<> ctx{0, grid};
    const auto good = device.array(std::vector<std::int32_t>{1, 0});
    const auto bad = device.array(std::vector<std::int32_t>{0, 5});
    const auto worse = device.array(std::vector<std::int32_t>{-3, 0});
    const auto values = device.array(std::vector<float>{1, 2});
    auto out = test::zeros<float>(2);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    const test::captured_graph graph{stream.get(), [&] {
                                       sb::scatter_add(ctx, bad, values, out);
                                       sb::scatter_add(ctx, good, values, out);
                                       sb::scatter(ctx, worse, values, out);
                                     }};
    const std::string first = "samebits::scatter_add: index[1] is 5, but out has 2 elements";
    graph.launch();
    CHECK(test::read(out) == std::vector<float>{2, 1});
    CHECK_NOTHROW(sb::synchronize(test::gpu_context<>{0, sb::cuda_grid{other_stream.get()}}));
    CHECK(message_of([&] { sb::synchronize(ctx); }) == first);
    CHECK_NOTHROW(sb::synchronize(ctx));
    graph.launch();
    CHECK(message_of([&] { return sb::digest(ctx, out); }) == first);
    CHECK_NOTHROW(sb::synchronize(ctx));
  }
}

TEST_CASE("the documented workspace is enough, and a smaller one is refused") {
  for (const std::size_t width : {1U, 9U}) {
    for (const std::size_t count : {1U, 17U, 4100U}) {
      sb::cuda_workspace workspace{8192 + 18 * count + 4 * (count + 16) * width};
      const auto p = problem_of<double>(indices(count, 3), 3, width);
      CHECK(difference(added<sb::exact>(device_platform{sb::cuda_grid{workspace}}, p),
                       expected<sb::exact>(p)) == "");
    }
  }
  sb::cuda_workspace small{1000};
  auto out = device.array(std::vector<float>{7});
  CHECK(message_of([&] {
          sb::histogram(test::gpu_context<>{0, sb::cuda_grid{small}}, test::zeros<double>(100),
                        sb::even_bins{0, 1}, test::zeros<float>(100), out);
        }).starts_with("samebits::histogram: the workspace has 1000 bytes"));
  CHECK(test::read(out) == std::vector<float>{7});
}

TEST_CASE_TEMPLATE("atomic cells have the reference's totals and statuses", T, float, double) {
  check_cell_totals<T>(device, 30'000);
  check_cell_edges<T>(device);
}

TEST_CASE("totals names the first cell that is not finite") { check_totals_refuse(device); }

__global__ void sum_in_shared_memory(const float* values, unsigned count, float* out) {
  using cells = sb::atomic_exact<float>;
  __shared__ std::uint64_t words[cells::words_per_cell];
  if (threadIdx.x < cells::words_per_cell) words[threadIdx.x] = 0;
  __syncthreads();
  const cells sum{words, cells::words_for(1)};
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) sum.add(0, values[i]);
  __syncthreads();
  if (threadIdx.x == 0) *out = sum.total(0);
}

TEST_CASE("cells in shared memory give one sum for any block size") {
  const std::vector<float> values = order_sensitive<float>(3000, 1, 30);
  const auto x = device.array(values);
  auto out = test::zeros<float>(1);
  for (const unsigned threads : {32U, 100U, 1024U}) {
    sum_in_shared_memory<<<1, threads>>>(x.data().get(), 3000, out.data().get());
    CHECK(test::bits_of(test::read(out)[0]) == test::bits_of(reference::exact_sum(values)));
  }
}

}  // namespace
}  // namespace scatter_test
