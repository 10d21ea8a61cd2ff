// The bulk calls with each kind of range and schedule. They share this code, so exp stands for all.
#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include <samebits/algorithm/elementary.hpp>
#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "math/arguments.hpp"
#include "support/bits.hpp"
#include "support/errors.hpp"

namespace math_ranges_test {
namespace {

namespace sb = samebits;
using test::difference;

TEST_CASE_TEMPLATE("any range and schedule gives the scalar call's bits", Schedule, sb::threads,
                   sb::shuffled) {
  const sb::context<sb::philox4x32, sb::fixed_tree, Schedule> ctx{0, Schedule{3}};
  const std::vector<float> x = math_test::arguments<float>(70'001, 6);
  std::vector<float> expected = x;
  for (float& value : expected) value = sb::exp(value);

  std::vector<float> array(x.size());
  sb::exp(ctx, x, array);
  CHECK(difference(array, expected) == "");

  std::deque<float> pieces(x.begin(), x.end());
  array.assign(x.size(), 0);
  sb::exp(ctx, pieces, array);
  CHECK(difference(array, expected) == "");
  sb::exp(ctx, pieces, pieces);
  CHECK(difference(pieces, expected) == "");

  std::vector<sb::strict<float>> strict(x.size());
  sb::exp(ctx, x, strict);
  CHECK(difference(strict, expected) == "");
  strict.assign(x.begin(), x.end());
  sb::exp(ctx, strict, strict);
  CHECK(difference(strict, expected) == "");
}

TEST_CASE("wrong sizes and overlaps are refused before anything is written") {
  const sb::context<> ctx;
  std::array<float, 5> values{1, 2, 3, 4, 5};
  const std::span all{values};
  CHECK(test::message_of([&] { sb::exp(ctx, all.first(2), all.last(3)); }) ==
        "samebits::exp: x has 2 elements but out has 3");
  CHECK(test::message_of([&] { sb::sqrt(ctx, all.first(4), all.last(4)); }) ==
        "samebits::sqrt: out overlaps x at a distance of 4 bytes; it must be the same elements or "
        "apart");
  CHECK(values == std::array<float, 5>{1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace math_ranges_test
