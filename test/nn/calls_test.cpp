#include <doctest/doctest.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "nn/call_cases.hpp"
#include "nn/contexts.hpp"
#include "support/isas.hpp"

namespace nn_calls_test {

namespace sb = samebits;

TEST_CASE_TEMPLATE("nn: its public calls have the reference's bits", T, float, double) {
  test::for_each_isa([] {
    for (const std::size_t seed : {1U, 2U}) test::nn::check_calls<T>(test::nn::hostile(seed), 40);
    test::nn::check_calls<T>(test::nn::serial(), 1600 / test::thrift);
  });
}

TEST_CASE("nn: the cells write only the canonical NaN") {
  const auto& ctx = test::nn::serial();
  const float odd = test::from_bits<float>(test::special<float>::odd_nan);
  const std::vector<float> in(4, odd);
  const std::span<const float> one{in.data(), 1};
  const std::span<const float> three{in.data(), 3};
  const auto check = [&](const auto& call) {
    std::vector<float> out(10, odd);
    const auto at = [&](std::size_t first, std::size_t n) {
      return std::span{out}.subspan(first, n);
    };
    for (const std::size_t written : call(at))
      CHECK(test::bits_of(out[written]) == test::special<float>::nan);
  };
  using places = std::vector<std::size_t>;
  test::for_each_isa([&] {
    check([&](const auto& at) {
      sb::lstm_cell(ctx, in, in, one, at(0, 4), at(4, 4), at(8, 1), at(9, 1), {1});
      return places{4, 5, 6, 7, 8, 9};
    });
    check([&](const auto& at) {
      sb::gru_cell(ctx, three, three, one, at(0, 3), at(3, 3), at(6, 1), {1});
      return places{2, 3, 4, 5, 6};
    });
    check([&](const auto& at) {
      sb::lstm_cell_gradient(ctx, one, one, one, one, at(0, 4), at(4, 1), {1});
      return places{0, 1, 2, 3, 4};
    });
    check([&](const auto& at) {
      sb::gru_cell_gradient(ctx, one, one, one, at(0, 3), at(3, 3), at(6, 1), {1});
      return places{0, 1, 2, 3, 4, 5, 6};
    });
  });
}

TEST_CASE("nn: a bias's gradient follows the order of arrival under fast_atomic") {
  constexpr std::size_t columns = 300;
  const std::vector<float> x = test::order_sensitive<float>(70 * columns);
  const auto sums = [&](const auto& ctx) {
    std::vector<float> out(columns, 5);
    sb::bias_gradient(ctx, sb::matrix_view{x.data(), 70, columns}, out);
    return out;
  };
  const std::vector<float> ordered = sums(test::nn::serial());
  const std::vector<float> arrived = sums(test::nn::hostile<sb::fast_atomic>(1));
  CHECK(arrived != ordered);
  for (std::size_t j = 0; j < columns; ++j)
    CHECK(arrived[j] == doctest::Approx(ordered[j]).epsilon(1e-3));
}

TEST_CASE("nn: its public calls name bad arguments, and write nothing") {
  struct refused_call {
    void (*call)(const sb::context<>& ctx, std::span<float> x);
    const char* message;
  };
#define REFUSED(expression, message) \
  {[](const sb::context<>& ctx, std::span<float> x) { sb::expression; }, message}
#define AT(first, count) x.subspan(first, count)
#define ROWS(first, rows, columns) \
  sb::matrix_view { x.data() + (first), rows, columns }
  // clang-format off
  const refused_call calls[] = {
      REFUSED(add(ctx, AT(0, 4), AT(4, 3), AT(8, 4)), "add: b is (3), which does not broadcast to out's (4)"),
      REFUSED(relu(ctx, AT(0, 4), AT(1, 4)), "relu: out overlaps x at a distance of 4 bytes; it must be the same elements or apart"),
      REFUSED(tanh_gradient(ctx, AT(0, 1), 1, AT(0, 4)), "tanh_gradient: out overlaps dy at a distance of 0 bytes; it must be the same elements or apart"),
      REFUSED(divide(ctx, 1, 2, sb::tensor_view{x.data(), {2}, {0}}), "divide: elements of out share memory: it is (2) with strides (0)"),
      REFUSED(copy(ctx, ROWS(0, 2, 3), ROWS(8, 3, 2)), "copy: x is (2, 3), which does not broadcast to out's (3, 2)"),
      REFUSED(gather(ctx, std::vector{0}, ROWS(0, 2, 3), ROWS(8, 2, 3)), "gather: out is 2 x 3 but must be 1 x 3"),
      REFUSED(gather(ctx, std::vector{0}, ROWS(0, 2, 3), ROWS(3, 1, 3)), "gather: out overlaps x at a distance of 12 bytes; they must be apart"),
      REFUSED(bias_gradient(ctx, ROWS(0, 2, 3), AT(8, 2)), "bias_gradient: out has 2 elements but must have 3"),
      REFUSED(gru_cell(ctx, AT(0, 3), AT(0, 3), AT(0, 1), AT(3, 3), AT(6, 3), AT(9, 1), {0}), "gru_cell: a state of 1 elements has no rows of 0 units"),
      REFUSED(gru_cell(ctx, AT(0, 3), AT(0, 3), AT(0, 1), AT(3, 3), AT(6, 3), AT(0, 1), {1}), "gru_cell: new_hidden overlaps input_bias at a distance of 0 bytes; they must be apart"),
      REFUSED(lstm_cell_gradient(ctx, AT(0, 1), AT(0, 1), AT(0, 2), AT(0, 1), AT(4, 4), AT(8, 1), {1}), "lstm_cell_gradient: dy has 2 elements but must have 1"),
      REFUSED(sgd_step(ctx, AT(0, 2), AT(2, 2), AT(4, 2), {.momentum = 1}), "sgd_step: the momentum must be from 0 to below 1, but is 1"),
      REFUSED(adam_step(ctx, 0, AT(0, 2), AT(2, 2), AT(4, 2), AT(6, 2)), "adam_step: the step must be at least 1, but is 0"),
      REFUSED(adam_step(ctx, 1, AT(0, 2), AT(2, 2), AT(4, 2), AT(5, 2)), "adam_step: second_moment overlaps first_moment at a distance of 4 bytes; they must be apart"),
      REFUSED(joint_norm_into(ctx, std::vector{AT(0, 2)}, AT(2, 2)), "joint_norm_into: out has 2 elements; it must have 1"),
      REFUSED(joint_norm_into(ctx, std::vector{AT(0, 2)}, AT(1, 1)), "joint_norm_into: out overlaps a part at a distance of 4 bytes; they must be apart"),
      REFUSED(cross_entropy_into(ctx, ROWS(0, 1, 3), ROWS(3, 1, 3), std::vector{0}, AT(3, 1)), "cross_entropy_into: out overlaps logs at a distance of 0 bytes; they must be apart"),
      REFUSED(clip_joint_norm(ctx, std::vector{AT(0, 2)}, -1), "clip_joint_norm: the limit must be positive, but is -1"),
      REFUSED(mean_square_into(ctx, AT(0, 2), AT(2, 0)), "mean_square_into: out has 0 elements but must have 1"),
      REFUSED(cross_entropy_into(ctx, ROWS(0, 1, 3), ROWS(0, 1, 2), std::vector{0}, AT(8, 1)), "cross_entropy_into: logs is 1 x 2 but must be 1 x 3"),
      REFUSED(cross_entropy_gradient(ctx, std::vector{0}, ROWS(0, 2, 3)), "cross_entropy_gradient: shares has 2 rows but there are 1 labels"),
  };
  // clang-format on
#undef ROWS
#undef AT
#undef REFUSED
  const std::vector<float> before = test::order_sensitive<float>(16);
  for (const refused_call& refused : calls) {
    std::vector<float> x = before;
    CHECK(test::message_of([&] { refused.call(test::nn::serial(), x); }) ==
          std::string{"samebits::"} + refused.message);
    CHECK(x == before);
  }
}

}  // namespace nn_calls_test
