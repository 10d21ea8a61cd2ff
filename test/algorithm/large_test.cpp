// Inputs of more than 2^32 elements, and the memory that reductions take.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/sum.hpp>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace algorithm_large_test {
namespace {

namespace sb = samebits;
using test::bits_of;

/// Element i is steps[i / 2^20].
struct staircase {
  using value_type = float;
  using difference_type = std::int64_t;

  const float* steps;
  std::int64_t position;

  float operator*() const { return steps[position >> 20]; }
  float operator[](std::int64_t i) const { return *(*this + i); }
  staircase operator+(std::int64_t i) const { return {steps, position + i}; }
};

}  // namespace

TEST_CASE("a generated range of more than 2^32 floats" * doctest::test_suite("large")) {
  // The tree of a step is its value times its length, without rounding.
  const auto steps = test::order_sensitive<float>(4096 + 4);
  std::vector<float> subtrees = steps;
  for (float& value : subtrees) value *= 0x1p20F;
  subtrees.back() = steps.back() * 0x1p17F;
  const sb::range_view x{staircase{steps.data(), 0}, (std::int64_t{4096 + 3} << 20) + (1 << 17)};
  CHECK(bits_of(sb::sum(x)) == bits_of(reference::tree_sum(subtrees)));
  CHECK(bits_of(sb::sum(test::alone<sb::exact>, x)) == bits_of(reference::exact_sum(subtrees)));
}

TEST_CASE("an array of more than 2^32 bytes" * doctest::test_suite("large")) {
  constexpr std::size_t n = (std::size_t{1} << 32) + 1001;
  test::guarded_pages pages{n};
  const auto x = pages.all<std::uint8_t>().first(n);
  x[0] = 1;
  x[n / 2] = 2;
  x[std::size_t{1} << 32] = 4;
  x[n - 1] = 8;
  CHECK(sb::sum(test::alone<>, x) == 15);
  CHECK(sb::dot(x, x) == 85);
}

TEST_CASE_TEMPLATE("a sum takes less memory than a thousandth of its input", Reduction,
                   sb::fixed_tree, sb::exact) {
  constexpr std::size_t n = 3'000'000;
  test::guarded_pages pages{n * sizeof(float)};
  const auto x = pages.all<float>().first(n);
  x.back() = 1;
  const auto allocated_by_sum = [&](int threads) {
    const std::size_t before = test::heap_used().bytes;
    CHECK(sb::sum(sb::context<sb::philox4x32, Reduction>{0, sb::threads{threads}}, x) == 1);
    return test::heap_used().bytes - before;
  };
  CHECK(allocated_by_sum(1) == 0);
  for (const int threads : {2, 64}) CHECK(allocated_by_sum(threads) < x.size_bytes() / 1000);
}

TEST_CASE("a tree_accumulator that runs out of memory is as it was") {
  const auto x = test::order_sensitive<float>(7);
  sb::tree_accumulator<float> piece;
  piece.add(x);
  for (const bool merges : {false, true}) {
    for (int allocation = 1; allocation <= 3; ++allocation) {
      sb::tree_accumulator<float> total;
      try {
        {
          const test::failing_allocation failure{allocation};
          merges ? total.merge(piece) : total.add(x);
        }
        CHECK(allocation > 1);
        CHECK(total.next_offset() == 7);
      } catch (const std::bad_alloc&) {
        CHECK(total.next_offset() == 0);
      }
    }
  }
}

}  // namespace algorithm_large_test
