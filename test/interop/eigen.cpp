// Eigen's vectors and matrices. .ci/checks/interop.cmake builds this file.
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "reference/matmul.hpp"
#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace interop_eigen_test {

namespace sb = samebits;
using test::bits_of;
using test::difference;

/// Shaped like thrust::device_ptr<float>, which gives proxies.
struct device_pointer {
  struct proxy {
    device_pointer operator&() const;
  };

  float* address;

  [[nodiscard]] float* get() const { return address; }
  proxy operator*() const;
  device_pointer operator+(int steps) const;
};

namespace {

using row_major = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using strided_map = Eigen::Map<Eigen::VectorXf, 0, Eigen::InnerStride<>>;

const sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled> ctx{0, sb::shuffled{1}};

Eigen::MatrixXf sensitive_matrix(int rows, int columns, std::uint64_t seed = 1) {
  const auto values = test::order_sensitive<float>(sb::detail::to_uint64(rows * columns), seed);
  return Eigen::Map<const Eigen::MatrixXf>(values.data(), rows, columns);
}

/// The elements, row after row.
template <class Dense>
std::vector<float> listed(const Dense& dense) {
  std::vector<float> elements;
  for (Eigen::Index i = 0; i < dense.rows(); ++i) {
    for (Eigen::Index j = 0; j < dense.cols(); ++j) elements.push_back(dense(i, j));
  }
  return elements;
}

// Contiguous elements reach the kernels as they are.
static_assert(std::same_as<sb::detail::begin_t<Eigen::VectorXf>, float*>);
static_assert(std::same_as<sb::detail::begin_t<Eigen::Map<const Eigen::ArrayXd>>, const double*>);
static_assert(std::same_as<sb::detail::begin_t<Eigen::MatrixXf::ColXpr>, float*>);
static_assert(sb::writable_range<Eigen::Ref<Eigen::VectorXf>>);
static_assert(!sb::writable_range<const Eigen::VectorXf>);
static_assert(!sb::indexed_range<Eigen::MatrixXf> && sb::any_matrix<Eigen::MatrixXf>);

}  // namespace

TEST_CASE("Eigen's vectors, maps, rows and expressions have the sum of their elements") {
  Eigen::MatrixXf m = sensitive_matrix(41, 1100);
  const auto check = [](auto&& x) {
    CHECK(bits_of(sb::sum(ctx, x)) == bits_of(reference::tree_sum(listed(x))));
  };
  check(Eigen::VectorXf{m.row(1)});
  check(Eigen::VectorXf{});
  check(m.col(5));
  check(m.row(7));
  check(m.diagonal());
  check(m.reshaped());
  check(strided_map(m.data() + 1, 5000, Eigen::InnerStride<>{3}));
  check(strided_map(m.data() + 9000, 3000, Eigen::InnerStride<>{-2}));
  check(m.row(2).cwiseAbs());
}

TEST_CASE("a strided output gets the bits of a contiguous one, and its gaps stay") {
  const Eigen::MatrixXf before = sensitive_matrix(3, 700);
  const auto check = [&](const auto& call) {
    Eigen::MatrixXf m = before;
    Eigen::MatrixXf expected = before;
    std::vector<float> x = listed(m.row(1));
    call(x);
    expected.row(1) = Eigen::Map<Eigen::RowVectorXf>(x.data(), m.cols());
    call(m.row(1));
    CHECK(difference(listed(m), listed(expected)) == "");
    CHECK(difference(listed(m), listed(before)) != "");
  };
  check([](auto&& x) { sb::generate(ctx, ctx.rng(), sb::uniform<float>{}, x); });
  check([](auto&& x) { sb::inclusive_scan(ctx, x, x); });
  check([](auto&& x) { sb::shuffle(ctx, ctx.rng(), x, x); });
  check([](auto&& x) { sb::softmax(ctx, x, x); });
}

TEST_CASE("strided ranges that cross are refused, and interleaved ones are not") {
  Eigen::MatrixXf m = sensitive_matrix(4, 4);
  const auto same = [](float value) { return value; };
  CHECK(test::message_of([&] { sb::transform(ctx, m.row(0), m.col(0), same); }) ==
        "samebits::transform: out overlaps x at a distance of 0 bytes; it must be the same "
        "elements or apart");
  sb::transform(ctx, m.row(0), m.row(1), same);
  CHECK(difference(listed(m.row(1)), listed(m.row(0))) == "");
}

TEST_CASE("Eigen's matrices of either order, blocks and transposes are matrices") {
  Eigen::MatrixXf a = sensitive_matrix(7, 303);
  const row_major b = sensitive_matrix(5, 300, 2);
  Eigen::MatrixXf c = Eigen::MatrixXf::Zero(5, 5);
  const auto left = a.block(2, 1, 4, 300);

  const sb::matrix_view view{a.block(2, 1, 4, 300)};
  CHECK(&view(3, 2) == &a(5, 3));
  static_assert(std::same_as<decltype(sb::matrix_view{b}), sb::matrix_view<const float>>);

  sb::matmul(ctx, left, b.transpose(), c.topRows(4));
  CHECK(difference(listed(c.topRows(4)),
                   reference::matmul(listed(left), listed(b.transpose()), 4, 300, 5)) == "");
  CHECK(c.row(4).isZero(0));

  Eigen::VectorXf sums(7);
  sb::row_sums(ctx, a, sums);
  CHECK(bits_of(sums[3]) == bits_of(reference::tree_sum(listed(a.row(3)))));

  const int targets[] = {4, 3, 2, 1, 0};
  Eigen::MatrixXf flipped(5, 300);
  sb::scatter(ctx, targets, b, flipped);
  CHECK(difference(listed(flipped), listed(b.colwise().reverse())) == "");
}

TEST_CASE("a host context refuses a matrix that was made from a pointer to device memory") {
  float elements[4] = {};
  Eigen::MatrixXf m = Eigen::MatrixXf::Zero(2, 2);
  const sb::matrix_view device{device_pointer{elements}, 2, 2};
  const int targets[] = {0, 1};
  const auto refuses = [](const std::string& who, const auto& call) {
    CHECK(test::message_of(call) ==
          "samebits::" + who +
              " is in device memory, but the context runs on the host; use a context with "
              "samebits::cuda_grid, or copy the matrix to the host");
  };
  refuses("column_sums: x", [&] { sb::column_sums(ctx, device, m.col(0)); });
  refuses("softmax: out", [&] { sb::softmax(ctx, m, device); });
  refuses("scatter: values", [&] { sb::scatter(ctx, targets, device, m); });
  refuses("matmul: c", [&] { sb::matmul(ctx, m, m, sb::matrix_batch{device, 1}); });
}

TEST_CASE("a row-major sparse matrix is a csr_view") {
  Eigen::SparseMatrix<float, Eigen::RowMajor> a(2, 3);
  a.insert(0, 2) = 2;
  a.insert(1, 0) = 3;
  a.insert(1, 1) = 5;
  CHECK(test::message_of([&] { return sb::csr_view{a}; }) ==
        "samebits::csr_view: the matrix has gaps between its rows; call its makeCompressed()");
  a.makeCompressed();
  const Eigen::Vector3f x{1, 10, 100};
  Eigen::Matrix2f out = Eigen::Matrix2f::Zero();
  sb::matmul(ctx, sb::csr_view{a}, x, out.row(1));
  CHECK(listed(out) == std::vector<float>{0, 0, 200, 53});
  sb::matmul(ctx, sb::csr_view{a.middleRows(1, 1)}, x, out.row(0).head(1));
  CHECK(out(0, 0) == 53);
}

}  // namespace interop_eigen_test
