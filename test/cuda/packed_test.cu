#include <cuda_bf16.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "matmul/packed_cases.hpp"
#include "matmul/products.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace packed_test {
namespace {

namespace sb = samebits;
using test::difference;
using test::message_of;
using test::product_sizes;

template <class B>
auto packed(const test::placed_matrix<B>& b, bool transposed = false) {
  thrust::device_vector<B> copy{b.memory};
  const sb::matrix_view<B> view = b.over(copy.data().get(), 1).first();
  return sb::packed_matrix{test::gpu<>, transposed ? view.transposed() : view};
}

template <class A, class B, class C>
void check_product(const test::product<A, B, C>& p) {
  const std::string sizes = p.sizes.text();
  CAPTURE(sizes);
  thrust::device_vector<A> a{p.a.memory};
  thrust::device_vector<C> c{p.blank()};
  const auto w = packed(p.b);
  sb::matmul(test::gpu<>, p.a.over(a.data().get(), p.sizes.batches), w,
             p.c.over(c.data().get(), p.sizes.batches));
  CHECK(difference(test::read(c), p.c.memory) == "");
}

/// Sizes for each span of runs, for several spans, and for the plain product's kernels.
template <class A, class B, class C>
void check_products() {
  for (const product_sizes& s : std::vector<product_sizes>{{3, 0, 5, "NNt"},
                                                           {1, 13, 37, "NTN"},
                                                           {2, 300, 19, "TNs", 2},
                                                           {1, 577, 11, "ntn"},
                                                           {1, 1536, 5, "NTN"},
                                                           {1, 6201, 5, "sTs"},
                                                           {9, 270, 35, "NTN"},
                                                           {1, 65'600, 1}}) {
    check_product(test::product<A, B, C>{test::with_one_b(s)});
  }
}

}  // namespace

TEST_CASE("a packed_matrix gives the bits of matmul") {
  check_products<float, __nv_bfloat16, float>();
  check_products<float, float, float>();
  check_products<double, double, double>();
  for (const auto& p : test::edge_products<float>({1, 701, 30})) check_product(p);
}

TEST_CASE("gather_columns gives the rows of the weight, and raises a bad index when it waits") {
  const test::picked_rows<__nv_bfloat16, float> p{9, 75, 'n', 'T'};
  const auto w = packed(p.weight, true);
  thrust::device_vector<float> out{p.blank()};
  const auto look_up = [&](const std::vector<int>& index) {
    const thrust::device_vector<int> picks{index};
    sb::gather_columns(test::gpu<>, picks, w, p.out.over(out.data().get(), 1).first());
    sb::synchronize(test::gpu<>);
  };
  std::vector<int> bad = p.index;
  bad[4] = 9;
  CHECK(message_of([&] { look_up(bad); }) ==
        "samebits::gather_columns: index[4] is 9, but there are 9 columns");
  CHECK(difference(test::read(out), p.blank()) == "");
  look_up(p.index);
  CHECK(difference(test::read(out), p.out.memory) == "");
}

TEST_CASE("a packed_matrix serves only the side that made it") {
  std::vector<float> host(8);
  thrust::device_vector<float> device = test::zeros<float>(8);
  const sb::matrix_view here{host.data(), 2, 2};
  const sb::matrix_view there{device.data(), 2, 2};
  const sb::context<> ctx;
  const sb::packed_matrix for_host{ctx, here};
  const sb::packed_matrix for_gpu{test::gpu<>, there};
  CHECK(message_of([&] { sb::matmul(ctx, here, for_gpu, here.over(host.data() + 4)); }) ==
        "samebits::matmul: b was packed for the GPU, but the context runs on the host; make a "
        "packed_matrix with this context");
  CHECK(message_of([&] {
          sb::matmul(test::gpu<>, there, for_host, there.over(there.data() + 4));
        }).starts_with("samebits::matmul: b was packed for the host, but the context runs on the"));
  CHECK(message_of([&] {
          return sb::packed_matrix{test::gpu<>, here};
        }).starts_with("samebits::packed_matrix: b is not in memory that the GPU can reach"));
  CHECK(message_of([&] {
          return sb::packed_matrix{ctx, there};
        }).starts_with("samebits::packed_matrix: b is in device memory"));
}

}  // namespace packed_test
