#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/losses.hpp>
#include <samebits/algorithm/softmax.hpp>

#include "losses/cases.hpp"
#include "support/allocations.hpp"
#include "support/isas.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace losses_test {

using test::guarded_bytes;

using test::context_on;

const auto alone = context_on(sb::sequential{});

TEST_CASE("the losses have the reference's bits, whatever the options, strides and batch") {
  for_random_cases(240 / test::thrift, 4000, [](const auto& c, axis_order a, axis_order b) {
    test::for_each_isa([&] { c.template check<guarded_bytes>(alone, a, b); });
    const sb::shuffled hostile{1};
    c.template check<guarded_bytes>(context_on(hostile), a, b);
  });
}

TEST_CASE("the losses take no rows, one row, many rows and long rows") {
  const sb::threads three{3};
  const auto check = [&](loss_kind kind, int reduction, std::size_t rows, std::size_t classes) {
    loss_case<float>{
        problem_of<float>(kind, reduction, rows, classes, kind < loss_kind::binary, true, 0)}
        .check<guarded_bytes>(context_on(three), axis_order::row_major, axis_order::row_major);
  };
  for (int i = 0; i < 24; ++i) check(loss_kind(i % 4), i % 3, std::size_t(i / 12), 1);
  check(loss_kind::cross_entropy, 2, 3001 / test::thrift, 10);
  check(loss_kind::cross_entropy, 2, 3, 20'001 / test::thrift);
  check(loss_kind::binary_logits, 2, 20'001 / test::thrift, 1);
}

TEST_CASE_TEMPLATE("the losses agree with PyTorch", T, float, double) {
  for (test::vector_case& line : test::read_vectors("torch_losses.txt")) {
    std::size_t n[7];
    for (std::size_t& number : n) number = line.decimal();
    if (test::thrift != 1 && n[3] > 10) continue;
    const loss_case<T> c{
        problem_of<T>(loss_kind(n[0]), int(n[1]), n[2], n[3], n[4] != 0, n[5] != 0, n[6])};
    c.template check<guarded_bytes>(alone, axis_order::row_major, axis_order::row_major);
    const double limit = sizeof(T) == 4 ? 2e-6 : 1e-14;
    CHECK(test::recorded_error(c.expected.out, line.array<double>()) < limit);
    CHECK(test::recorded_error(c.expected.gradient, line.array<double>()) < limit);
  }
}

TEST_CASE("cross_entropy has the bits of cross_entropy_into, also where sums overflow") {
  for (const int scale : {0, 120, 125}) {
    std::vector<float> x = test::fractions<float>(370, 1, 15, -7);
    std::vector<float> logs(370);
    std::vector<float> out(2);
    for (float& value : x) value = std::ldexp(value * 0.9F, scale);
    const std::vector<int> labels(37, 4);
    const sb::matrix_view logits{x.data(), 37, 10};
    sb::log_softmax(alone, logits, logits.over(logs.data()));
    sb::cross_entropy_into(alone, logits, logits.over(logs.data()), labels,
                           std::span{out.data(), 1});
    sb::cross_entropy(alone, logits, labels, std::span{&out[1], 1});
    CHECK(std::isfinite(out[0]));
    CHECK(test::bits_of(out[0]) == test::bits_of(out[1]));
  }
}

TEST_CASE("the losses are right for masked classes and huge logits") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  using floats = std::vector<float>;
  floats out(1);
  floats slopes(3);
  const floats masked{3, -infinity, 3};
  sb::cross_entropy(alone, masked, floats{0.5, 0, 0.5}, out);
  CHECK(out[0] == float(std::log(2.0)));
  sb::cross_entropy_gradient(alone, masked, floats{1, 0, 0}, floats{1}, slopes);
  CHECK(test::difference(slopes, floats{-0.5, 0, 0.5}) == "");

  const floats huge{0x1p127F, -0x1p127F, 0x1p127F, -0x1p127F};
  sb::cross_entropy(alone, sb::tensor_view{huge, {2, 2}}, std::vector<int>{1, 0}, out,
                    {.weight = floats{3e10F, 1e10F}});
  CHECK(out[0] == doctest::Approx(0x1p126));
  sb::binary_cross_entropy_with_logits(alone, huge, floats{0, 1, 0, 1}, out,
                                       {.pos_weight = floats{2}});
  CHECK(out[0] == 0x1.8p127F);
  sb::binary_cross_entropy_with_logits(alone, floats{infinity, -infinity, 50}, floats{1, 0, 1},
                                       slopes, {.reduction = sb::loss_reduction::none});
  CHECK(test::difference(slopes, floats{0, 0, float(std::exp(-50.0))}) == "");
}

TEST_CASE("cross_entropy keeps no logarithms, and no copy of a very long row") {
  const std::vector<float> x(300'000);
  std::vector<float> slopes(x.size());
  const std::vector<int> labels(64);
  std::vector<float> out(1);
  {
    const test::failing_allocation frees_the_workspace{0};
  }
  const std::size_t before = test::heap_used().bytes;
  sb::cross_entropy(alone, sb::tensor_view{x.data(), {64, 1000}}, labels, out,
                    {.label_smoothing = 0.1});
  sb::cross_entropy(alone, x, x, out, {.weight = x});
  sb::cross_entropy_gradient(alone, x, x, out, slopes, {.weight = x});
  CHECK(test::heap_used().bytes - before < 80'000);
}

TEST_CASE("the losses refuse bad arguments") {
  check_bad_values<guarded_bytes>(alone);

  std::vector<float> memory(20, 7);
  const std::vector<int> labels(2);
  const sb::tensor_view x{memory.data(), {2, 3}};
  const sb::tensor_view one{memory.data() + 10, {1}};
  const auto refusal = [&](const sb::tensor_view<float>& in, const sb::tensor_view<float>& out,
                           const sb::class_loss_options& options = {}) {
    const std::string text =
        test::message_of([&] { sb::nll_loss(alone, in, labels, out, options); });
    return text.substr(text.find(' ') + 1);
  };
  CHECK(refusal(x, one, {.axis = 0}) == "labels is (2) but must be (3)");
  CHECK(refusal(x, one, {.axis = 2}) == "there is no such axis: 2 in rank 2");
  CHECK(refusal(x, one, {.weight = one}) == "weight is (1) but must be (3)");
  CHECK(refusal(x, one, {.weight = std::vector<double>(3)}).starts_with("weight must hold double"));
  CHECK(refusal(x, one, {.label_smoothing = 2}).starts_with("label_smoothing must be from 0 to 1"));
  CHECK(refusal(x, one, {.label_smoothing = 1}) == "label_smoothing is only for cross_entropy");
  CHECK(refusal(x, one, {.reduction = sb::loss_reduction::none}) == "out is (1) but must be (2)");
  CHECK(refusal(x, x) == "out is (2, 3), but a sum or mean has one element");
  CHECK(refusal(x, {x.data(), {}}).find("overlap") != std::string::npos);
  CHECK(refusal(x.slice(1, 0, 0), one) == "there are no classes on axis 1 of (2, 0)");
  CHECK(test::message_of([&] {
          sb::binary_cross_entropy(alone, x, x, one, {.pos_weight = one});
        }).ends_with("pos_weight is only for binary_cross_entropy_with_logits"));
  CHECK(test::message_of([&] {
          sb::binary_cross_entropy(alone, x, x, one, {.weight = x.transposed()});
        }).ends_with("weight is (3, 2), which does not broadcast to the targets' (2, 3)"));
  CHECK(test::difference(memory, std::vector<float>(20, 7)) == "");
}

}  // namespace losses_test
