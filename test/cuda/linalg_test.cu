#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <cstddef>
#include <vector>

#include "golden/harness.hpp"
#include "linalg/cases.hpp"
#include "support/device.cuh"

namespace linalg_test {
namespace {

using gpu = golden::platform<sb::cuda_grid, thrust::device_vector>;

constexpr auto once = [](const auto& body) { body(test::gpu<>); };

TEST_CASE_TEMPLATE("qr on the device has the reference's bits", T, float, double) {
  for (const shape& s : {shape{2, 3, 0}, {9, 3, 3}, {1, 7, 70}, {2, 35, 34}}) {
    check_qr<T, gpu>(once, s, true, seeded<T>(s, 1));
  }
  for (const shape& s : {shape{2, 66, 3}, {1, 2400, 2}, {1, 36, 70}, {1, 70, 50}}) {
    check_qr<T, gpu>(once, s, false, seeded<T>(s, 1));
  }
  for (const shape& s : {shape{8, 5, 4}, {8, 65, 2}}) check_qr<T, gpu>(once, s, false, hard<T>(s));
  check_orthogonal<T, gpu>(once, 5, 9);
}

TEST_CASE_TEMPLATE("cholesky and solves on the device have the reference's bits", T, float,
                   double) {
  for (const shape& s : {shape{2, 0, 0}, {70, 3, 3}, {2, 34, 34}, {1, 101, 101}}) {
    check_cholesky<T, gpu>(once, s, s.rows == 34, dominant<T>(s.batches, s.rows, 1));
  }
  for (const std::size_t n : {3U, 33U})
    check_cholesky<T, gpu>(once, {5, n, n}, false, indefinite<T>(n));
  for (const bool upper : {false, true}) {
    for (const shape& s : {shape{19, 3, 2}, {2, 70, 1}, {2, 51, 18}, {1, 52, 67}}) {
      check_solve<T, gpu>(once, s, {upper, s.columns == 18});
    }
    check_solve<T, gpu>(once, {9, 3, 4}, {upper}, true);
  }
}

TEST_CASE("factorizations on the device work on 16-bit floats as float") {
  check_16_bits<gpu>(test::gpu<>, 1, 50);
}

TEST_CASE("dirichlet and beta draws on the device have the reference's bits") {
  for (const std::size_t size : {1U, 2U, 3U, 13U, 34U})
    check_dirichlet<float, gpu>(once, 13, size, 7);
  check_dirichlet<double, gpu>(once, 2, 170, 0);
  check_beta<float, gpu>(once, 0.002F, 0.001F, 100, 5);
  check_beta<float, gpu>(once, 3e38F, 2e38F, 10, 5);
  check_bad_concentration<gpu>(test::gpu<>);
}

TEST_CASE("dirichlet on the device has the same bits a few rows at a time") {
  namespace detail = sb::detail;
  stored<float, gpu> whole{{1, 5, 3}, 0, concentrations<float>(15, 0)};
  stored<float, gpu> pieces = whole;
  sb::dirichlet(test::gpu<>, sb::rng<>{3}, whole.view(), whole.view());
  const sb::tensor_view<float> view = pieces.view();
  const detail::erased_tensor x = detail::to_write(view);
  const detail::walk places{detail::walk_order::indices, x.shape, x.strides, x.strides};
  detail::run_dirichlet(detail::cuda_executor{test::gpu<>.schedule(), ""}, sb::rng<>{3},
                        detail::dirichlet_job<float>{5, 3, 0, x.to_read(), x.to_write(), places},
                        6);
  check_same(pieces.values(), whole.values());
}

}  // namespace
}  // namespace linalg_test
