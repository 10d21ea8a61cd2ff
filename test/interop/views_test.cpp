// The standard's views, as inputs and outputs.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <vector>

#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "reference/tree.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

// Before 16, Clang cannot compile the views themselves.
#if !defined(__clang__) || __clang_major__ >= 16

namespace interop_views_test {

namespace sb = samebits;
using test::bits_of;

namespace {

const sb::context<sb::philox4x32, sb::fixed_tree, sb::shuffled> ctx{0, sb::shuffled{1}};

}  // namespace

TEST_CASE("a standard view has the sum of its elements in its own order") {
  const std::vector<float> x = test::order_sensitive<float>(3001);
  const auto check = [](auto view) {
    std::vector<float> copied;
    for (const float value : view) copied.push_back(value);
    CHECK(bits_of(sb::sum(ctx, view)) == bits_of(reference::tree_sum(copied)));
  };
  check(x | std::views::drop(3) | std::views::take(2000));
  check(x | std::views::reverse);
  check(std::views::iota(std::size_t{0}, std::size_t{1000}) |
        std::views::transform([&x](std::size_t i) { return x[3 * i]; }));
  CHECK(sb::sum(ctx, std::views::iota(std::int64_t{1}, std::int64_t{101})) == 5050);
}

TEST_CASE("a standard view can be written through, and a contiguous one is checked for overlap") {
  struct particle {
    float mass;
    int kind;
  };
  std::vector<particle> particles(3, {0, 7});
  std::vector<float> x{1, 2, 3};
  const auto negated = [](float value) { return -value; };
  sb::transform(ctx, x, particles | std::views::transform(&particle::mass), negated);
  CHECK(bits_of(particles[2].mass) == bits_of(-3.0F));
  CHECK(particles[2].kind == 7);

  CHECK(test::message_of([&] {
          sb::transform(ctx, x | std::views::take(2), x | std::views::drop(1), negated);
        }) ==
        "samebits::transform: out overlaps x at a distance of 4 bytes; it must be the same "
        "elements or apart");
}

}  // namespace interop_views_test

#endif
