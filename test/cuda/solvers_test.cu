#include <doctest/doctest.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/reverse_iterator.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <cuda/std/array>
#include <cuda/std/complex>

#include <samebits/cuda.cuh>

#include "solvers/cases.hpp"
#include "support/device.cuh"

namespace solvers_test {

using device_number = thrust::complex<double>;

struct product_with_one {
  const device_number* x;

  __device__ __host__ ::cuda::std::array<device_number, 2> operator()(std::size_t i) const {
    return {sb::multiply(x[2 * i], x[2 * i + 1]), device_number{1, 0}};
  }
};

namespace {

const golden::platform<sb::cuda_grid, thrust::device_vector> gpu{};

TEST_CASE("each row of a sparse product on the GPU is the dot of its entries") {
  check_products<sb::fixed_tree, double, std::int32_t>(gpu);
  check_products<sb::exact, double, std::int32_t>(gpu);
  check_structure_errors<sb::fixed_tree, std::int32_t>(gpu);
  check_structure_errors<sb::exact, std::int32_t>(gpu);
}

TEST_CASE("a plan on the GPU gives the bits of scatter_add") {
  check_plans<sb::fixed_tree, double>(gpu);
  check_plans<sb::exact, float>(gpu);
  check_plan_errors(gpu);
}

TEST_CASE("a plan or a sparse matrix of the other side is refused") {
  const std::vector<std::int32_t> index{0, 1};
  std::vector<double> values{1, 2};
  std::vector<double> out(2);
  const auto device_index = gpu.array(index);
  const auto device_values = gpu.array(values);
  auto device_out = gpu.array(out);
  const sb::context<> host;
  CHECK(message_of([&] {
          sb::scatter_add(host, sb::scatter_plan{gpu.context(), device_index, 2}, values, out);
        }) ==
        "samebits::scatter_add: the plan was made for the GPU, but the context runs on the host; "
        "make a plan with this context");
  CHECK(message_of([&] {
          sb::scatter_add(gpu.context(), sb::scatter_plan{host, index, 2}, device_values,
                          device_out);
        }) ==
        "samebits::scatter_add: the plan was made for the host, but the context runs on the GPU; "
        "make a plan with this context");
  std::vector<double> y(1);
  CHECK(message_of([&] {
          sb::matmul(host, sb::csr_view{device_index, device_index, device_values, 2}, out, y);
        }).starts_with("samebits::matmul: the matrix is in device memory"));
  CHECK(message_of([&] {
          sb::matmul(gpu.context(), sb::csr_view{index, index, values, 2}, device_values,
                     test::span_of(device_out).first(1));
        }).starts_with("samebits::matmul: row_starts is not in memory that the GPU can reach"));
}

TEST_CASE("each of several sums on the GPU has the bits of sum") {
  check_sums_of_sizes<sb::fixed_tree, double, 3>(gpu, {0, 1, 511, 512, 513, 3000});
  check_sums_of_sizes<sb::exact, double, 3>(gpu, {0, 1, 700});
  check_descent(gpu, 5001);
}

TEST_CASE("the parts of complex numbers on the GPU sum apart") {
  check_complex_of_sizes<sb::fixed_tree, device_number, double>(gpu, {0, 1, 1025});
  check_complex_of_sizes<sb::exact, ::cuda::std::complex<double>, double>(gpu, {0, 1, 1025});

  const std::vector<double> parts = test::order_sensitive<double>(4 * 300);
  std::vector<double> terms;
  for (std::size_t i = 0; i < parts.size(); i += 4) {
    const auto z = reference::complex_product(parts[i], parts[i + 1], parts[i + 2], parts[i + 3]);
    terms.insert(terms.end(), {z[0], z[1], 1, 0});
  }
  const auto x = gpu.array(recast<device_number>(parts));
  CHECK(
      difference(numbers_of<double>(sb::sums(gpu.context(), 300, product_with_one{address_of(x)})),
                 reference::sums(terms, 4)) == "");
}

TEST_CASE("a solver's step runs in a graph, within a small workspace") {
  const sparse_problem<double> p{ragged(200, 5), 200};
  const auto starts = gpu.array(p.starts);
  const auto columns = gpu.array(p.columns);
  const auto values = gpu.array(p.values);
  const auto reversed = gpu.array(std::vector<double>(p.x.rbegin(), p.x.rend()));
  const sb::range_view x{thrust::make_reverse_iterator(address_of(reversed) + 200), 200};
  const sb::scatter_plan plan{gpu.context(), columns, 200};
  const std::vector<double> terms = test::order_sensitive<double>(3 * 700);
  const auto table = gpu.array(recast<std::array<double, 3>>(terms));
  auto y = test::zeros<double>(200);
  auto calls = test::zeros<int>(700);
  auto totals = test::zeros<double>(3);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);

  const test::own_stream stream;
  sb::cuda_workspace workspace{8192};  // the exact sums then take several slabs
  const sb::cuda_grid grid{stream.get(), workspace};
  const test::captured_graph step{
      stream.get(), [&] {
        sb::matmul(test::gpu_context<>{grid}, sb::csr_view{starts, columns, values, 200}, x, y);
        sb::scatter_add(test::gpu_context<>{grid}, plan, values, y);
        sb::sums_into(test::gpu_context<sb::exact>{grid}, 700,
                      table_row<double, 3>{address_of(table), address_of(calls)}, totals);
      }};
  step.launch();
  CHECK(difference(test::read(y),
                   reference::tree_scatter_add(
                       p.columns, p.values,
                       reference::sparse_product(p.starts, p.columns, p.values, p.x))) == "");
  CHECK(difference(test::read(totals), reference::sums(terms, 3, true)) == "");
  CHECK(test::read(calls) == std::vector<int>(700, 1));
}

}  // namespace
}  // namespace solvers_test
