// Other libraries' views of memory, on the device and on the host.
#include <doctest/doctest.h>
#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/universal_ptr.h>

#include <concepts>
#include <cstddef>
#include <ranges>
#include <vector>

#include <cuda/std/mdspan>
#include <cuda/std/span>

#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/matrix_view.hpp>
#include <samebits/cuda/cuda_grid.cuh>
#include <samebits/detail/prim/elementwise.cuh>
#include <samebits/detail/prim/fold/device.cuh>
#include <samebits/schedule/sequential.hpp>

#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace interop_test {

namespace sb = samebits;
using test::bits_of;

namespace {

using line = cuda::std::dextents<int, 1>;
using strided_mdspan = cuda::std::mdspan<float, line, cuda::std::layout_stride>;
using by_columns = cuda::std::mdspan<float, cuda::std::dextents<int, 2>, cuda::std::layout_left>;

constexpr int rows = 3;
constexpr int columns = 1500;
const sb::context<sb::philox4x32, sb::fixed_tree, sb::sequential> host;
const sb::context<sb::philox4x32, sb::fixed_tree, sb::cuda_grid> gpu;

/// A row of a matrix that is stored by columns.
strided_mdspan row_at(float* first) { return {first, {line{columns}, cuda::std::array{rows}}}; }

struct times_rows {
  __host__ __device__ int operator()(int i) const { return rows * i; }
};

struct negated {
  __host__ __device__ float operator()(float value) const { return -value; }
};

// Contiguous elements reach the kernels as they are.
static_assert(std::same_as<sb::detail::begin_t<cuda::std::mdspan<float, line>>, float*>);
static_assert(std::same_as<sb::detail::begin_t<cuda::std::span<float>>, float*>);

}  // namespace

TEST_CASE("mdspans, views and fancy iterators have the sum of their elements") {
  std::vector<float> x = test::order_sensitive<float>(std::size_t{rows} * columns);
  std::vector<float> row;
  for (std::size_t i = 0; i < x.size(); i += rows) row.push_back(x[i]);
  const std::size_t bytes = x.size() * sizeof(float);
  float* device = nullptr;
  REQUIRE(cudaMalloc(&device, bytes) == cudaSuccess);
  REQUIRE(cudaMemcpy(device, x.data(), bytes, cudaMemcpyDefault) == cudaSuccess);

  const auto whole = bits_of(reference::tree_sum(x));
  CHECK(bits_of(sb::sum(gpu, cuda::std::mdspan{device, x.size()})) == whole);
  CHECK(bits_of(sb::sum(gpu, std::views::counted(device, std::ssize(x)))) == whole);

  const auto expected = bits_of(reference::tree_sum(row));
  CHECK(bits_of(sb::sum(gpu, row_at(device))) == expected);
  CHECK(bits_of(sb::sum(host, row_at(x.data()))) == expected);

  const auto picked = [](float* first) {
    const auto places = thrust::make_transform_iterator(thrust::counting_iterator{0}, times_rows{});
    return sb::range_view{thrust::make_permutation_iterator(first, places), columns};
  };
  CHECK(bits_of(sb::sum(gpu, picked(device))) == expected);
  CHECK(bits_of(sb::sum(host, picked(x.data()))) == expected);

  CHECK(test::message_of([&] {
          return sb::sum(gpu, row_at(x.data()));
        }).starts_with("samebits::sum: x is not in memory that the GPU can reach"));

  sb::transform(gpu, row_at(device), row_at(device + 1), negated{});
  for (std::size_t i = 0; i < x.size(); i += rows) x[i + 1] = -x[i];
  std::vector<float> written(x.size());
  REQUIRE(cudaMemcpy(written.data(), device, bytes, cudaMemcpyDefault) == cudaSuccess);
  CHECK(test::difference(written, x) == "");
  CHECK(cudaFree(device) == cudaSuccess);
}

TEST_CASE("an mdspan of rank 2 is a matrix") {
  float x[6] = {};
  const sb::matrix_view view{by_columns{x, 2, 3}};
  CHECK(view.rows() == 2);
  CHECK(view.columns() == 3);
  CHECK(&view(1, 2) == &x[5]);
  CHECK(&sb::matrix_view{cuda::std::mdspan{x, 2, 3}}(1, 0) == &x[3]);
}

TEST_CASE("a matrix remembers that Thrust's pointer was to device memory") {
  float x[6] = {};
  const sb::matrix_view<const float> view = sb::matrix_view{thrust::device_ptr<float>{x}, 2, 3};
  CHECK(view.transposed().row_slice(1, 2).is_device_only());
  CHECK(!sb::matrix_view{thrust::universal_ptr<float>{x}, 2, 3}.is_device_only());
}

}  // namespace interop_test
