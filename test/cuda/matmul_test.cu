#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "matmul/narrow_sums.hpp"
#include "matmul/products.hpp"
#include "reference/xxh64.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace matmul_test {
namespace {

namespace sb = samebits;
using test::difference;
using test::product_sizes;

template <class A, class B, class C>
struct device_product {
  const test::product<A, B, C>& p;
  thrust::device_vector<A> a{p.a.memory};
  thrust::device_vector<B> b{p.b.memory};
  thrust::device_vector<C> c{p.blank()};

  void enqueue(const test::gpu_context<>& ctx) {
    const std::size_t count = p.sizes.batches;
    sb::matmul(ctx, p.a.over(a.data().get(), count), p.b.over(b.data().get(), count),
               p.c.over(c.data().get(), count));
  }

  [[nodiscard]] std::string fault() const { return difference(test::read(c), p.c.memory); }
};

template <class A, class B, class C>
void check_product(const test::product<A, B, C>& p, const test::gpu_context<>& ctx = test::gpu<>) {
  const std::string sizes = p.sizes.text();
  CAPTURE(sizes);
  device_product<A, B, C> copy{p};
  copy.enqueue(ctx);
  CHECK(copy.fault() == "");
}

/// Sizes for each kernel, with k whole and in parts, and then random ones.
template <class A, class B, class C>
void check_products(int random_cases) {
  for (const product_sizes& s : std::vector<product_sizes>{{1, 1, 1},
                                                           {30, 0, 50, "NNt"},
                                                           {70, 37, 67, "TTT"},
                                                           {68, 276, 72, "NNN"},
                                                           {68, 36, 72, "TTT"},
                                                           {69, 49, 65, "ntn"},
                                                           {20, 1300, 30, "nsN"},
                                                           {17, 770, 19, "NTs", 8},
                                                           {1, 2600, 70, "NTN"},
                                                           {40, 600, 3, "TNN"},
                                                           {1, 140'001, 1, "Nss"},
                                                           {3, 9000, 5},
                                                           {4, 9, 6, "NNN", 300}}) {
    check_product(test::product<A, B, C>{s});
  }
  test::dice roll{sizeof(A)};
  for (int i = 0; i < random_cases; ++i)
    check_product(test::product<A, B, C>{test::random_sizes(roll, 40'000)});
}

template <class T, class Reduction>
void check_sums() {
  for (const std::vector<T>& values : test::narrow_inputs<T>(20'001)) {
    const std::vector<T> others = test::stored_values<T>(values.size(), 9);
    thrust::device_vector<T> x{values};
    thrust::device_vector<T> y{others};
    thrust::device_vector<T> out = test::zeros<T>(1);
    // Long arrays are also read from an address that does not suit wide loads.
    for (std::size_t skip = 0; skip <= (values.size() > 8000 ? 1U : 0U); ++skip) {
      const auto rest = [&](const std::vector<T>& all) {
        return test::values_of(std::vector<T>(all.data() + skip, all.data() + all.size()));
      };
      test::check_narrow_sums<T>(test::gpu<Reduction>, test::span_of(x).subspan(skip),
                                 test::span_of(y).subspan(skip), rest(values), rest(others),
                                 [&](const auto& write) {
                                   write(test::span_of(out));
                                   return test::read(out)[0];
                                 });
    }
  }
}

}  // namespace

TEST_CASE("matmul has the reference's bits") {
  check_products<float, float, float>(30);
  check_products<double, double, double>(10);
  check_products<__half, __nv_bfloat16, __half>(10);
}

TEST_CASE("matmul has the reference's bits in its largest tiles") {
  // Those must fill the multiprocessors as evenly as the small ones would.
  const std::size_t batches = test::is_simulated() ? 2 : test::multiprocessors();
  check_product(test::product<float, float, float>{{130, 790, 66, "NNN", batches}});
  check_product(test::product<float, float, float>{{66, 21, 131, "ttT", batches}});
  // Strides that allow 16-byte accesses, with lines and steps that end among four neighbours.
  check_product(test::product<float, float, float>{{132, 268, 68, "NNN", batches}});
  check_product(test::product<float, float, float>{{69, 21, 133, "ttn", batches}});
  check_product(test::product<float, float, float>{{69, 21, 133, "nnn", batches}});
  check_product(test::product<__half, __nv_bfloat16, __half>{{132, 268, 68, "NNN", batches}});
  check_product(test::product<__half, __nv_bfloat16, __half>{{69, 21, 133, "ttn", batches}});
}

TEST_CASE("matmul joins any number of parts of k") {
  // With enough multiprocessors, each run is a part. 33 are too many for one thread.
  for (const std::size_t runs : {2U, 7U, 8U, 9U, 16U, 17U, 31U, 32U, 33U}) {
    const std::size_t k = 256 * runs - 3;
    check_product(test::product<float, float, float>{{17, k, 18, "NTs"}});
  }
  for (const auto& p : test::edge_products<float>({17, 600, 18})) check_product(p);
  check_product(test::product<double, double, double>{{17, 600, 18, "NNT", 3}});
}

TEST_CASE("matmul keeps subnormals and signed zeros, and has one NaN") {
  for (const product_sizes& s : std::vector<product_sizes>{{10, 261, 30}, {1, 700, 30}}) {
    for (const auto& p : test::edge_products<float>(s)) check_product(p);
    for (const auto& p : test::edge_products<double>(s)) check_product(p);
  }
}

TEST_CASE("a row's product is the same alone and in any batch") {
  constexpr std::size_t k = 270;
  constexpr std::size_t n = 6;
  const std::vector<float> row = test::order_sensitive<float>(k, 1);
  const std::vector<float> b = test::order_sensitive<float>(k * n, 2);
  const thrust::device_vector<float> device_b{b};
  for (const std::size_t m : {1U, 3U, 255U, 256U, test::is_simulated() ? 600U : 4096U}) {
    for (const bool by_columns : {false, true}) {
      CAPTURE(m);
      std::vector<float> rows = test::order_sensitive<float>(m * k, 3);
      for (std::size_t p = 0; p < k; ++p) rows[by_columns ? p * m + m / 2 : m / 2 * k + p] = row[p];
      thrust::device_vector<float> a{rows};
      thrust::device_vector<float> c = test::zeros<float>(m * n);
      sb::matmul(test::gpu<>,
                 by_columns ? sb::matrix_view{a.data(), k, m}.transposed()
                            : sb::matrix_view{a.data(), m, k},
                 sb::matrix_view{device_b.data(), k, n}, sb::matrix_view{c.data(), m, n});
      const std::vector<float> all = test::read(c);
      CHECK(difference(std::span{all}.subspan(m / 2 * n, n), reference::matmul(row, b, 1, k, n)) ==
            "");
    }
  }
}

TEST_CASE("matmul makes do with any workspace, and can be captured") {
  const test::own_stream stream;
  for (const product_sizes& s : std::vector<product_sizes>{{17, 1800, 18}, {2, 80'000, 2}}) {
    const test::product<float, float, float> p{s};
    for (const int bytes : {0, 60, 2500, 100'000}) {
      CAPTURE(bytes);
      sb::cuda_workspace workspace{bytes};
      device_product<float, float, float> copy{p};
      REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
      const test::captured_graph graph{
          stream.get(),
          [&] { copy.enqueue(test::gpu_context<>{0, sb::cuda_grid{stream.get(), workspace}}); }};
      graph.launch();
      CHECK(copy.fault() == "");
    }
  }
}

TEST_CASE("matmul refuses host memory") {
  std::vector<float> host(4);
  thrust::device_vector<float> device = test::zeros<float>(8);
  const std::string message = test::message_of([&] {
    sb::matmul(test::gpu<>, sb::matrix_view{device.data(), 2, 2},
               sb::matrix_view{host.data(), 2, 2}, sb::matrix_view{device.data() + 4, 2, 2});
  });
  CHECK(message.starts_with("samebits::matmul: b is not in memory that the GPU can reach"));
}

TEST_CASE("sums of CUDA's 16-bit floats have the reference's bits") {
  check_sums<__half, sb::fixed_tree>();
  check_sums<__nv_bfloat16, sb::exact>();
}

TEST_CASE("16-bit floats under fast_atomic, reduce and digest") {
  const std::vector<__nv_bfloat16> ones(20'480, __nv_bfloat16{1.0F});
  thrust::device_vector<__nv_bfloat16> x{ones};
  CHECK(sb::sum(test::gpu<sb::fast_atomic>, test::span_of(x).first(512)) == 512);
  CHECK(sb::sum(test::gpu<sb::fast_atomic>, x) == 20'480);
  CHECK(sb::digest(test::gpu<>, x) == reference::digest(ones));

  // Just above a tie of two bfloat16s, by less than a float can hold.
  const thrust::device_vector<__nv_bfloat16> close{
      test::stored_as<__nv_bfloat16>({1, 0x1p-8F, 0x1p-40F})};
  CHECK(test::bits_of(sb::reduce(test::gpu<sb::exact>, close, __nv_bfloat16{0.0F}, sb::plus{})) ==
        0x3f81);
  CHECK(test::bits_of(sb::reduce(test::gpu<>, close, __nv_bfloat16{0.0F}, sb::plus{})) == 0x3f80);

  const std::vector<float> wide = test::order_sensitive<float>(300);
  const std::vector<float> rounded = test::values_of(test::stored_as<__half>(wide));
  CHECK(test::bits_of(sb::reduce(test::gpu<>, thrust::device_vector<float>{wide}, __half{3.0F},
                                 sb::plus{})) ==
        reference::half.rounded(reference::tree_reduce(rounded, 3.0F, reference::plus{})));
}

}  // namespace matmul_test
