// The plain while_loop, and shape invariants.

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <samebits/algorithm/while_loop.hpp>
#include <samebits/nn/tensor.hpp>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"

namespace loop_plain_test {
namespace {

namespace sb = samebits;
using test::message_of;

constexpr sb::context<> ctx;

/// Another library's tensor, as far as the loop looks at it.
struct foreign {
  std::vector<int> sizes;

  [[nodiscard]] std::span<const int> shape() const { return sizes; }
};

TEST_CASE("the plain loop runs while its condition holds, up to its maximum") {
  std::size_t asked = 0;
  const auto collatz = [&](std::uint64_t x, const sb::loop_options& options) {
    asked = 0;
    const auto goes_on = [&](std::uint64_t value, std::size_t i) {
      CHECK(i == asked++);
      return value != 1;
    };
    const auto step = [](std::uint64_t& v) { v = v % 2 == 0 ? v / 2 : 3 * v + 1; };
    const std::size_t trips = sb::while_loop(ctx, goes_on, step, x, options);
    return std::array<std::uint64_t, 3>{trips, x, asked};
  };
  using outcome = std::array<std::uint64_t, 3>;
  CHECK(collatz(27, {}) == outcome{111, 1, 112});
  CHECK(collatz(1, {}) == outcome{0, 1, 1});
  CHECK(collatz(27, {.max_iterations = std::int8_t{3}}) == outcome{3, 124, 3});
  CHECK(collatz(27, {.max_iterations = 0}) == outcome{0, 27, 0});
  CHECK(message_of([&] { collatz(27, {.max_iterations = -1}); }) ==
        "samebits::while_loop: a count or size is negative: -1");
}

TEST_CASE("the plain loop runs in the default floating-point mode") {
  const test::in_mode scope{test::fp_modes[3]};
  test::fp_mode seen = test::fp_modes[3];
  sb::while_loop(
      ctx, [](const test::fp_mode&, std::size_t i) { return i == 0; },
      [](test::fp_mode& mode) { mode = test::current_mode(); }, seen);
  CHECK(seen == test::fp_modes[0]);
  CHECK(test::current_mode() == test::fp_modes[3]);
}

/// Three tensors, two of them nested, in a loop whose iterations each give one of them a shape.
struct tensors {
  foreign h{{2, 3}};
  std::pair<int, std::array<foreign, 2>> nested{0, {foreign{{0, 3}}, foreign{}}};
  foreign& list = nested.second[0];
  foreign& scalar = nested.second[1];

  std::size_t run(foreign& target, const std::vector<std::vector<int>>& shapes,
                  const sb::loop_options& options = {}) {
    return sb::while_loop(
        ctx, [&](const auto&, std::size_t i) { return i < shapes.size(); },
        [&](auto&, std::size_t i) { target.sizes = shapes[i]; }, std::tie(h, nested), options);
  }
};

TEST_CASE("a tensor that changes shape is named by its place in the state") {
  tensors s;
  CHECK(s.run(s.h, {{2, 3}, {2, 3}}) == 2);
  CHECK(message_of([&] { s.run(s.h, {{2, 3}, {2, 3}, {3, 2}, {2, 3}}); }) ==
        "samebits::while_loop: iteration 2 changed the shape of state[0] from (2, 3) to (3, 2); to "
        "allow that, declare the dimension dynamic in shape_invariants");
  CHECK(message_of([&] { s.run(s.scalar, {{1}}); }) ==
        "samebits::while_loop: iteration 0 changed the shape of state[1][1][1] from () to (1); to "
        "allow that, declare the dimension dynamic in shape_invariants");
  CHECK(message_of([&] { s.run(s.h, {std::vector<int>(17)}); }) ==
        "samebits::while_loop: a shape has more than 16 dimensions");
}

TEST_CASE("a declared tensor may change only its dynamic dimensions") {
  tensors s;
  const int three = 3;
  const sb::loop_options options{
      .shape_invariants = {{"h", s.h}, {"list", s.list, {sb::dynamic_size, three}}}};
  CHECK(s.run(s.list, {{1, 3}, {5, 3}, {2, 3}}, options) == 3);
  CHECK(message_of([&] { s.run(s.list, {{7, 3}, {8, 4}}, options); }) ==
        "samebits::while_loop: iteration 1 changed the shape of \"list\" from (7, 3) to (8, 4), "
        "but its invariant is (dynamic, 3)");
  CHECK(message_of([&] { s.run(s.list, {}, options); }) ==
        "samebits::while_loop: \"list\" enters the loop with shape (8, 4), but its invariant is "
        "(dynamic, 3)");
  s.list.sizes = {0, 3};
  CHECK(message_of([&] { s.run(s.h, {{2, 3, 1}}, options); }) ==
        "samebits::while_loop: iteration 0 changed the shape of \"h\" from (2, 3) to (2, 3, 1), "
        "but its invariant is (2, 3)");
  CHECK(s.run(s.h, {{2, 3, 1}}, options) == 1);  // each loop starts from the shape that it finds
  CHECK(message_of([&] {
          s.run(s.scalar, {{4}}, options);
        }).find("state[1][1][1] from () to (4)") != std::string::npos);
}

TEST_CASE("the plain loop allocates nothing") {
  tensors s;
  const sb::loop_options options{.shape_invariants = {{"list", s.list, {sb::dynamic_size, 3}}}};
  const std::vector<std::vector<int>> shapes{{1, 3}, {2, 3}, {3, 3}};
  CHECK(test::allocations_in([&] { s.run(s.list, shapes, options); }) == 0);
}

TEST_CASE("a tensor grows by concatenation in linear time, along a dynamic dimension") {
  constexpr std::size_t trips = 4096;
  sb::nn::tensor<int> row{ctx, {1, 2}};
  sb::nn::tensor<int> rows{ctx, {0, 2}};
  const auto grow = [&](const sb::loop_options& options) {
    const auto body = [&](auto&, std::size_t i) {
      row.values()[1] = static_cast<int>(i);
      rows.append(row);
    };
    sb::while_loop(ctx, [](const auto&) { return true; }, body, std::tie(row, rows), options);
  };
  const sb::loop_options options{.max_iterations = trips,
                                 .shape_invariants = {{"rows", rows, {sb::dynamic_size, 2}}}};
  const test::heap_use before = test::heap_used();
  grow(options);
  const test::heap_use after = test::heap_used();
  // Only what was allocated can have been copied.
  CHECK(after.bytes - before.bytes <= 4 * rows.size() * sizeof(int));
  CHECK(after.calls - before.calls <= 16);
  std::vector<int> expected(2 * trips);
  for (std::size_t i = 0; i < trips; ++i) expected[2 * i + 1] = static_cast<int>(i);
  CHECK(rows.to_vector() == expected);
  CHECK(message_of([&] { grow({}); })
            .starts_with("samebits::while_loop: iteration 0 changed the shape of state[1] from "
                         "(4096, 2) to (4097, 2)"));
}

}  // namespace
}  // namespace loop_plain_test
