// The statistics have the reference's bits on the device.
#include <doctest/doctest.h>
#include <thrust/device_vector.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <samebits/cuda.cuh>

#include "statistics/cases.hpp"
#include "statistics/extreme_cases.hpp"
#include "support/device.cuh"
#include "support/errors.hpp"

namespace statistics_test {

template <class T>
class device_copy {
 public:
  explicit device_copy(const std::vector<T>& values) : values_(values) {}

  [[nodiscard]] std::span<T> span() { return test::span_of(values_); }
  [[nodiscard]] std::vector<T> read() const { return test::read(values_); }

 private:
  thrust::device_vector<T> values_;
};

template <class Reduction>
void on_device(const row_call<float>& call) {
  call.run(test::gpu<Reduction>);
}

template <class Reduction>
void check_shapes(const std::vector<std::pair<std::size_t, std::size_t>>& shapes) {
  test::dice roll{1};
  for (const auto& [rows, columns] : shapes) {
    const row_case<float> given{rows, columns, std::same_as<Reduction, sb::exact>, columns};
    const auto check = [&](std::size_t height, layout from, layout to) {
      check_rows<device_copy, float>(on_device<Reduction>, given, height, from, to);
    };
    check(rows, layout::row_major, layout::row_major);
    check(rows, layout::column_major, layout::column_major);
    check(roll.below(rows), static_cast<layout>(roll.below(5)), static_cast<layout>(roll.below(5)));
  }
}

TEST_CASE("each row has the reference's bits, in every layout and in place") {
  check_shapes<sb::fixed_tree>({{3, 0},
                                {30, 1},
                                {25, 16},
                                {130, 17},
                                {27, 100},
                                {25, 512},
                                {9, 513},
                                {6, 1025},
                                {3, 4096},
                                {3, 4097},
                                {1, 20'001}});
  check_shapes<sb::exact>({{3, 0}, {75, 10}, {24, 300}, {3, 4097}});
  check_shapes<sb::fast_atomic>({{24, 40}});
}

TEST_CASE("a row is the same alone and in batches, row-major or column-major") {
  const row_case<float> given{4096, 10, false};
  for (const std::size_t rows : {1U, 3U, 255U, 256U, 4096U}) {
    for (const layout order : {layout::row_major, layout::column_major}) {
      check_rows<device_copy, float>(on_device<sb::fixed_tree>, given, rows, order, order);
    }
  }
}

TEST_CASE("doubles, in one kernel and in several") {
  const runner<double> run = [](const row_call<double>& call) {
    if (call.function == 2) sb::row_norms(test::gpu<>, call.x, call.results);
    if (call.function == 1) sb::row_variances(test::gpu<>, call.x, call.results, 1);
    if (call.function == 5) sb::log_softmax(test::gpu<>, call.x, call.out);
  };
  for (const auto& [rows, columns] : {std::pair{48U, 37U}, {12U, 1100U}}) {
    const row_case<double> given{rows, columns, false};
    for (const layout order : {layout::row_major, layout::column_major}) {
      check_rows<device_copy>(run, given, rows, order, order, 1U << 1 | 1U << 2 | 1U << 5);
    }
  }
}

TEST_CASE_TEMPLATE("a range has the reference's bits", Reduction, sb::fixed_tree, sb::exact) {
  const reference::statistics<float> of{std::same_as<Reduction, sb::exact>};
  const auto& gpu = test::gpu<Reduction>;
  for (const std::size_t n : {0U, 1U, 10U, 4096U, 4099U, 20'001U}) {
    CAPTURE(n);
    const std::vector<float> rows = mixed_rows<float>(3, n, n);
    for (const std::size_t i : {0U, 2U}) {
      const std::vector<float> x(rows.data() + i * n, rows.data() + (i + 1) * n);
      const thrust::device_vector<float> there(x);
      CHECK(test::difference(
                std::array{sb::mean(gpu, there), sb::variance(gpu, there, 1), sb::norm(gpu, there),
                           sb::logsumexp(gpu, there)},
                std::array{of.mean(x), of.variance(x, 1), of.norm(x), of.logsumexp(x)}) == "");
    }
  }
}

TEST_CASE("under fast_atomic the value is right") {
  std::vector<float> steps(1 << 15);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = i % 2 == 0 ? 1 : 5;
  CHECK(sb::variance(test::gpu<sb::fast_atomic>, thrust::device_vector<float>(steps)) == 4);
}

template <class T>
void check_on_device(const std::vector<T>& x) {
  check_extremes(test::gpu<sb::exact>, thrust::device_vector<T>(x), x);
}

TEST_CASE("the extremes, with ties, and +0, -0 and NaN in each position") {
  for (const std::size_t n : {1U, 33U, 4096U, 4097U, 300'001U}) {
    check_on_device(with_ties<float>(n, n));
    if (n < 5000) check_on_device(with_ties<std::int64_t>(n, n));
  }
  for (std::size_t i = 0; i < 5; ++i) with_zeros_and_nans<float>(5, i, check_on_device<float>);
  for (const std::size_t i : {31U, 1024U, 4095U, 4096U, 8999U}) {
    with_zeros_and_nans<float>(9000, i, check_on_device<float>);
  }
}

TEST_CASE("the forms with an output do not wait, and so can be captured") {
  const test::own_stream stream;
  sb::cuda_workspace workspace;
  const test::gpu_context<> gpu{0, sb::cuda_grid{stream.get(), workspace}};
  const reference::statistics<float> of;
  const std::vector<float> x = test::order_sensitive<float>(5000, 1, 3);
  const thrust::device_vector<float> there(x);
  auto values = test::zeros<float>(6);
  auto positions = test::zeros<int>(2);
  auto shares = test::zeros<float>(x.size());
  const auto slot = [](auto& array, std::size_t i) { return test::span_of(array).subspan(i, 1); };
  const test::captured_graph graph{stream.get(), [&] {
                                     sb::mean_into(gpu, there, slot(values, 0));
                                     sb::variance_into(gpu, there, slot(values, 1));
                                     sb::norm_into(gpu, there, slot(values, 2));
                                     sb::logsumexp_into(gpu, there, slot(values, 3));
                                     sb::min_into(gpu, there, slot(values, 4));
                                     sb::max_into(gpu, there, slot(values, 5));
                                     sb::argmin_into(gpu, there, slot(positions, 0));
                                     sb::argmax_into(gpu, there, slot(positions, 1));
                                     sb::softmax(gpu, there, shares);
                                   }};
  graph.launch();
  const std::size_t least = reference::position_of<reference::minimum>(x);
  const std::size_t greatest = reference::position_of<reference::maximum>(x);
  CHECK(test::difference(test::read(values), std::array{of.mean(x), of.variance(x), of.norm(x),
                                                        of.logsumexp(x), x[least], x[greatest]}) ==
        "");
  CHECK(test::difference(test::read(positions), std::array{least, greatest}) == "");
  CHECK(test::difference(test::read(shares), of.softmax(x)) == "");
}

TEST_CASE("host memory and empty ranges are refused") {
  std::vector<float> here(6);
  auto there = test::zeros<float>(6);
  const sb::matrix_view x{there.data(), 2, 3};
  CHECK(test::message_of([&] {
          sb::softmax(test::gpu<>, x, x.over(here.data()));
        }).starts_with("samebits::softmax: out is not in memory that the GPU can reach"));
  CHECK(test::message_of([&] {
          sb::rms_norm(test::gpu<>, x, std::span{here}.first(3), x);
        }).starts_with("samebits::rms_norm: weight is not in memory that the GPU can reach"));
  CHECK(test::message_of([&] { return sb::max(test::gpu<>, test::zeros<float>(0)); }) ==
        "samebits::max: x is empty");
}

}  // namespace statistics_test
