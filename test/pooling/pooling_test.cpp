#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/algorithm/pooling.hpp>

#include "pooling/cases.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/recorded.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace pooling_test {

using test::guarded_bytes;

using test::context_on;

const auto alone = context_on(sb::sequential{});

template <class Case>
void check_everywhere(const Case& c, axis_order of_x, axis_order of_out) {
  test::for_each_isa([&] { c.template check<guarded_bytes>(alone, of_x, of_out); });
  const sb::shuffled hostile{1};
  c.template check<guarded_bytes>(context_on(hostile), of_x, of_out);
}

TEST_CASE("pooling has the reference's bits, whatever the options, strides and batch") {
  for_random_cases(240 / test::thrift, 6000, [](const auto& c, axis_order of_x, axis_order of_out) {
    check_everywhere(c, of_x, of_out);
  });
}

TEST_CASE("pooling takes odd shapes, and arrays of many tiles") {
  const sb::threads three{3};
  for (const bool is_maximum : {false, true}) {
    for (const axis_order order : {axis_order::row_major, axis_order::channels_last}) {
      for (const pool_problem& p : odd_problems(is_maximum)) {
        check_everywhere(pool_case<float>{p, is_maximum, 0}, order, order);
        check_everywhere(pool_case<float, float, std::int32_t>{p, is_maximum, 2}, order, order);
      }
      if (test::thrift != 1) continue;
      for (const pool_problem& p :
           {pool_problem{1, 41, {{45, 23, 3, 2, 1}, {40, 20, 3, 2, 1}}},
            pool_problem{2, 270, {{11, 1}, {12, 1}}}, pool_problem{1, 1, {{70'000, 2, 69'999}}}}) {
        pool_case<float>{p, is_maximum, 0}.check<guarded_bytes>(context_on(three), order, order);
      }
    }
  }
}

TEST_CASE("max_pool_gradient passes over positions that are not in their windows") {
  test::for_each_isa([] { check_bad_positions<guarded_bytes>(alone); });
}

TEST_CASE("a pooled average is finite where only its sum overflows") {
  test::for_each_isa([] { check_huge_averages<guarded_bytes>(alone); });
}

TEST_CASE("max_pool needs no positions, and its stride is by default its size") {
  const std::vector<float> x{1, 5, 2, 7, 3, 0};
  std::vector<float> out(3);
  sb::max_pool(alone, sb::tensor_view{x, {1, 1, 6}}, sb::tensor_view{out, {1, 1, 3}},
               {.size = {2}});
  CHECK(test::difference(out, std::vector<float>{5, 7, 3}) == "");
  sb::adaptive_max_pool(alone, sb::tensor_view{x, {1, 3, 2}}.transposed(),
                        sb::tensor_view{out.data(), {1, 2, 1}});
  CHECK(test::difference(out, std::vector<float>{3, 7, 3}) == "");
}

TEST_CASE("pooling agrees with PyTorch") {
  for (test::vector_case& line : test::read_vectors("torch_pooling.txt")) {
    const bool is_maximum = line.decimal() != 0;
    pool_problem p{2, 3, {}, line.decimal() != 0, line.decimal() != 0, line.signed_decimal()};
    for (std::size_t rank = line.decimal(); rank != 0; --rank) {
      p.axes.push_back({line.signed_decimal(), line.signed_decimal(), line.signed_decimal(),
                        line.signed_decimal(), line.signed_decimal(), line.signed_decimal()});
    }
    if (p.axes[0].size != 0) {
      CHECK((sb::pool_shape(shape_of(p, false), options_of(p)) == shape_of(p, true)));
    }
    pool_case<double> c{p, is_maximum, 0};
    c.x = test::fractions<double>(c.x.size(), 1, 8);
    for (double& value : c.x) value = is_maximum ? std::floor(value) : value;
    c.d = test::fractions<double>(c.d.size(), 2);
    c.expected = reference::pool(p, is_maximum, c.x, c.d);
    c.check<guarded_bytes>(alone, axis_order::row_major, axis_order::row_major);
    CHECK(test::recorded_error(c.expected.out, line.array<double>()) < 1e-14);
    CHECK(test::recorded_error(c.expected.gradient, line.array<double>()) < 1e-14);
    if (is_maximum) CHECK(test::recorded_error(c.expected.positions, line.array<double>()) < 1e-14);
  }
}

TEST_CASE("pooling's memory does not grow with the planes") {
  const auto bytes_for = [](std::size_t n) {
    std::vector<float> x(n * 200);
    std::vector<float> out(n * 50);
    const sb::tensor_view whole{x, {1, 2, n, 100}};
    const sb::tensor_view small{out, {1, 2, n / 2, 50}};
    {
      const test::failing_allocation frees_the_workspace{0};
    }
    const std::size_t before = test::heap_used().bytes;
    sb::max_pool(alone, whole, small, {.size = {2}});
    sb::average_pool_gradient(alone, small, whole, {.size = {2}});
    return test::heap_used().bytes - before;
  };
  CHECK(bytes_for(512) < 400'000);
  CHECK(bytes_for(1024) == bytes_for(512));
}

TEST_CASE("pooling refuses bad arguments") {
  std::vector<float> memory(100, 7);
  std::vector<int> positions(5);
  const sb::tensor_view x{memory.data(), {1, 2, 4, 4}};
  const sb::tensor_view out{memory.data() + 50, {1, 2, 2, 2}};
  const auto refusal = [&](const sb::tensor_view<float>& in, const sb::pool_options& options) {
    const std::string message =
        test::message_of([&] { sb::average_pool(alone, in, out, options); });
    return message.substr(message.find(' ') + 1);
  };
  CHECK(refusal(x, {}) == "the options give no size for the window");
  CHECK(refusal(x, {.size = {2, 2, 2}}).starts_with("size is (2, 2, 2), but needs one value"));
  CHECK(refusal(x, {.size = {2}, .stride = {0}}).starts_with("stride is (0), but must be from 1"));
  CHECK(refusal(x, {.size = {3}, .padding = {2}}) ==
        "padding is (2, 2), which is more than half of size (3, 3)");
  CHECK(refusal(x, {.size = {2}, .dilation = {2}}) ==
        "dilation is (2, 2), but an average has none");
  CHECK(
      refusal(x, {.size = {5}}).starts_with("x is (1, 2, 4, 4), which with padding (0, 0) is too"));
  CHECK(refusal(x, {.size = {65536}}).starts_with("size is (65536, 65536), but a plane or window"));
  CHECK(refusal(x, {.size = {3}}) == "out is (1, 2, 2, 2) but must be (1, 2, 1, 1)");
  CHECK(refusal(x.slice(2, 0, 0), {.size = {2}}) == "x is (1, 2, 0, 4), whose planes are empty");
  CHECK(refusal(x.reshaped({8, 4}), {.size = {2}}).starts_with("x is (8, 4) but needs a batch"));
  CHECK(refusal(out, {.size = {1}}).find("overlap") != std::string::npos);
  CHECK(test::message_of([&] { sb::adaptive_max_pool(alone, x, out, positions); }) ==
        "samebits::adaptive_max_pool: positions is (5) but must be (1, 2, 2, 2)");
  CHECK(test::message_of([&] { sb::adaptive_average_pool_gradient(alone, out.select(0, 0), x); }) ==
        "samebits::adaptive_average_pool_gradient: x_gradient is (1, 2, 4, 4) but out_gradient is "
        "(2, 2, 2)");
  CHECK(test::difference(memory, std::vector<float>(100, 7)) == "");
}

}  // namespace pooling_test
