// The reductions' interface: ranges, conversions, users' operators and users' policies.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <numeric>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/reduce.hpp>
#include <samebits/algorithm/sum.hpp>
#include <samebits/algorithm/synchronize.hpp>
#include <samebits/algorithm/transform_reduce.hpp>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "support/data.hpp"
#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/schedules.hpp"

namespace algorithm_reduce_test {
namespace {

namespace sb = samebits;
using test::bits_of;
using test::message_of;

/// Neither commutative nor associative.
std::uint64_t mingle(std::uint64_t a, std::uint64_t b) { return (a ^ (a >> 31)) * 31 + b; }

/// A user's schedule: a thread of its own takes the odd tasks, and both go backwards.
struct backwards {
  std::atomic<int>* calls = nullptr;

  template <class Body>
  void for_each(std::size_t tasks, const Body& body) const {
    ++*calls;
    const auto run = [&](std::size_t parity) {
      for (std::size_t i = tasks; i-- != 0;) {
        if (i % 2 == parity) body(i);
      }
    };
    std::thread helper{run, 1};
    run(0);
    helper.join();
  }

  [[nodiscard]] static int concurrency() { return 2; }
};

/// A user's reduction, which adds from left to right in a wider type and checks its offsets.
struct widened {
  static constexpr bool reproducible = true;

  template <class T>
  struct accumulator {
    double total = 0;
    std::uint64_t first = 0;
    std::uint64_t count = 0;

    void add(std::span<const T> values, std::uint64_t offset) {
      merge({std::accumulate(values.begin(), values.end(), 0.0), offset, values.size()});
    }
    void merge(const accumulator& other) {
      if (count == 0) first = other.first;
      if (other.first != first + count) throw std::logic_error{"a piece is out of order"};
      total += other.total;
      count += other.count;
    }
    [[nodiscard]] T result() const { return static_cast<T>(total); }
  };
};

/// A user's reduction that takes any operator.
struct borrowed_tree {
  static constexpr bool reproducible = false;

  template <class T, class Op = sb::plus>
  using accumulator = sb::tree_accumulator<T, Op>;
};

static_assert(sb::reproducible<sb::context<sb::philox4x32, widened, backwards>>);
static_assert(!sb::reproducible<sb::context<sb::philox4x32, borrowed_tree>>);

/// The results of one fast_atomic sum under many orders of arrival.
std::set<std::uint64_t> fast_atomic_results(const std::vector<float>& x) {
  std::set<std::uint64_t> results;
  for (int seed = 0; seed < 20; ++seed) {
    const sb::context<sb::philox4x32, sb::fast_atomic, sb::shuffled> ctx{0, sb::shuffled{seed}};
    results.insert(bits_of(sb::sum(ctx, x)).bits);
  }
  return results;
}

bool fast_atomic_takes_the_tree() {
  const auto x = test::order_sensitive<float>(10'000);
  return fast_atomic_results(x) == std::set{bits_of(reference::tree_sum(x)).bits};
}

}  // namespace

TEST_CASE("reduce is op(init, tree(x)), with operands in order") {
  const auto bracket = [](const std::string& a, const std::string& b) { return "(" + a + b + ")"; };
  const std::array<const char*, 7> letters{"a", "b", "c", "d", "e", "f", "g"};
  test::for_each_schedule([&](const auto& ctx) {
    CHECK(sb::reduce(ctx, letters, std::string{"0"}, bracket) == "(0(((ab)(cd))((ef)g)))");
    CHECK(sb::reduce(ctx, letters, std::string{"0"}, std::plus<>{}) == "0abcdefg");
    for (const std::size_t n : test::boundary_sizes(1 << 16)) {
      CAPTURE(n);
      const auto x = test::order_sensitive<std::uint64_t>(n);
      CHECK(sb::reduce(ctx, x, std::uint64_t{5}, mingle) ==
            reference::tree_reduce(x, std::uint64_t{5}, mingle));
    }
  });
}

TEST_CASE("init's type decides the arithmetic") {
  for (const std::size_t n : {1U, 15U, 1023U, 1025U, 70'001U}) {
    CAPTURE(n);
    auto x = test::order_sensitive<float>(n, n, 40);
    std::vector<double> with_init(x.begin(), x.end());
    with_init.push_back(0.1);
    test::for_each_isa([&] {
      test::for_each_schedule([&](const auto& ctx) {
        CHECK(bits_of(sb::reduce(ctx, x, 0.1, std::plus<>{})) ==
              bits_of(reference::tree_reduce(x, 0.1, reference::plus{})));
      });
      CHECK(bits_of(sb::reduce(test::alone<sb::exact>, x, 0.1, std::plus<>{})) ==
            bits_of(reference::exact_sum(with_init)));
    });
  }
  const std::vector<std::uint8_t> bytes(1000, 255);
  CHECK(sb::sum(bytes) == 255'000);
  CHECK(sb::reduce(bytes, 0, sb::plus{}) == 255'000);
  CHECK(sb::reduce(std::vector<bool>(1000, true), 0, sb::plus{}) == 1000);
  const auto is_large = [](double value) { return value > 2; };
  CHECK(sb::transform_reduce(std::array{1.9, -1e30, 2.9}, 0, sb::plus{}, is_large) == 1);
}

TEST_CASE_TEMPLATE("an empty range gives +0 or init, and zeros keep their sign", Reduction,
                   sb::fixed_tree, sb::exact, sb::fast_atomic) {
  const auto& ctx = test::alone<Reduction>;
  const std::vector<float> none;
  const std::vector<float> zeros(3, -0.0F);
  const auto odd_nan = test::from_bits<float>(test::special<float>::odd_nan);
  CHECK(bits_of(sb::sum(ctx, none)) == 0);
  CHECK(bits_of(sb::dot(ctx, none, none)) == 0);
  CHECK(bits_of(sb::reduce(ctx, none, odd_nan, sb::plus{})) == bits_of(odd_nan));
  CHECK(bits_of(sb::reduce(ctx, zeros, odd_nan, sb::plus{})) == test::special<float>::nan);
  CHECK(bits_of(sb::sum(ctx, zeros)) == 0x80000000);
  CHECK(bits_of(sb::reduce(ctx, zeros, -0.0F, sb::plus{})) == 0x80000000);
  CHECK(bits_of(sb::reduce(ctx, zeros, 0.0F, sb::plus{})) == 0);
}

TEST_CASE("any sized random-access range gives the bits of an array") {
  const auto x = test::order_sensitive<float>(70'001, 1);
  const auto y = test::order_sensitive<float>(70'001, 2);
  const std::deque<float> scattered(x.begin(), x.end());
  const std::vector<sb::strict<float>> wrapped(y.begin(), y.end());
  test::for_each_schedule([&](const auto& ctx) {
    CHECK(bits_of(sb::sum(ctx, scattered)) == bits_of(reference::tree_sum(x)));
    CHECK(bits_of(sb::dot(ctx, wrapped, scattered)) == bits_of(reference::tree_dot(y, x)));
  });
  const sb::context<sb::philox4x32, sb::exact> exact;
  CHECK(bits_of(sb::sum(exact, scattered)) == bits_of(reference::exact_sum(x)));
  CHECK(bits_of(sb::dot(exact, wrapped, scattered)) == bits_of(reference::exact_dot(y, x)));

  const float plain[]{1, 2, 3};
  CHECK(sb::sum(plain) == 6);
  CHECK(sb::dot(plain, std::array<float, 3>{4, 5, 6}) == 32);
}

TEST_CASE("transform_reduce calls the function once for each element") {
  const auto x = test::order_sensitive<float>(70'001);
  std::vector<float> mapped = x;
  for (float& value : mapped) value = value * value - 1;
  std::atomic<std::size_t> calls = 0;
  const auto map = [&](float value) {
    calls.fetch_add(1, std::memory_order_relaxed);
    return sb::strict{value} * value - 1;
  };
  test::for_each_schedule([&](const auto& ctx) {
    calls = 0;
    CHECK(bits_of(sb::transform_reduce(ctx, x, 2.0F, sb::plus{}, map)) ==
          bits_of(2 + reference::tree_sum(mapped)));
    CHECK(calls == x.size());
  });
  mapped.push_back(2);
  CHECK(bits_of(sb::transform_reduce(test::alone<sb::exact>, x, 2.0F, sb::plus{}, map)) ==
        bits_of(reference::exact_sum(mapped)));
}

TEST_CASE("the first element's exception reaches the caller, and out is untouched") {
  std::vector<int> x(100'000);
  std::iota(x.begin(), x.end(), 0);
  const auto picky = [](int value) {
    if (value >= 30'000 && value % 7 == 0) throw std::range_error{std::to_string(value)};
    return value;
  };
  test::for_each_schedule([&](const auto& ctx) {
    std::array<int, 1> out{7};
    CHECK(message_of<std::range_error>(
              [&] { sb::transform_reduce_into(ctx, x, 0, sb::plus{}, picky, out); }) == "30002");
    CHECK(out[0] == 7);
  });
}

TEST_CASE("the _into calls write one element, which may be part of the input") {
  const sb::context<> ctx;
  std::vector<float> x{1, 2, 3};
  const std::span<float> out{x.data(), 1};
  sb::sum_into(ctx, x, out);
  CHECK(x[0] == 6);
  sb::dot_into(ctx, x, x, out);
  CHECK(x[0] == 49);
  sb::reduce_into(ctx, x, 10.0F, sb::plus{}, out);
  sb::synchronize(ctx);
  CHECK(x == std::vector<float>{64, 2, 3});

  CHECK(message_of([&] { sb::sum_into(ctx, x, x); }) ==
        "samebits::sum_into: out has 3 elements; it must have 1");
  CHECK(message_of([&] { sb::reduce_into(ctx, x, 0.0F, sb::plus{}, out.first(0)); }) ==
        "samebits::reduce_into: out has 0 elements; it must have 1");
  CHECK(message_of([&] { sb::dot_into(ctx, out, x, out); }) ==
        "samebits::dot_into: x has 1 elements but y has 3");
  CHECK(message_of([&] { return sb::dot(x, out); }) ==
        "samebits::dot: x has 3 elements but y has 1");
  CHECK(x == std::vector<float>{64, 2, 3});
}

TEST_CASE("a user's schedule gives the same bits") {
  const auto x = test::order_sensitive<float>(200'003);
  std::atomic<int> calls = 0;
  const sb::context<sb::philox4x32, sb::fixed_tree, backwards> tree{0, {&calls}};
  const sb::context<sb::philox4x32, sb::exact, backwards> exact{0, {&calls}};
  CHECK(bits_of(sb::sum(tree, x)) == bits_of(reference::tree_sum(x)));
  CHECK(bits_of(sb::sum(exact, x)) == bits_of(reference::exact_sum(x)));
  CHECK(calls == 2);
}

TEST_CASE("a user's reduction gives one result under every schedule") {
  std::vector<float> small(100'001, 1);
  small[0] = 0x1p40F;
  small.back() = -0x1p40F;
  const auto x = test::order_sensitive<double>(200'003);
  const double once = sb::sum(test::alone<widened>, x);
  CHECK(once == doctest::Approx(reference::exact_sum(x)));
  test::for_each_schedule<widened>([&](const auto& ctx) {
    CHECK(sb::sum(ctx, small) == 99'999);
    CHECK(bits_of(sb::sum(ctx, x)) == bits_of(once));
  });

  const auto words = test::order_sensitive<std::uint64_t>(70'001);
  const sb::context<sb::philox4x32, borrowed_tree> ctx;
  CHECK(sb::reduce(ctx, words, std::uint64_t{5}, mingle) ==
        reference::tree_reduce(words, std::uint64_t{5}, mingle));
  CHECK(sb::reduce(ctx, std::array{"a", "b"}, std::string{}, std::plus<>{}) == "ab");
}

TEST_CASE("fast_atomic is right where order cannot matter") {
  const auto integers = test::order_sensitive<std::int32_t>(200'003);
  std::vector<float> whole(integers.size());
  std::transform(integers.begin(), integers.end(), whole.begin(),
                 [](std::int32_t value) { return static_cast<float>(value % 8); });
  test::for_each_schedule<sb::fast_atomic>([&](const auto& ctx) {
    CHECK(sb::sum(ctx, integers) == reference::tree_sum(reference::addends(integers)));
    CHECK(sb::sum(ctx, whole) == reference::exact_sum(whole));
    CHECK(sb::dot(ctx, whole, whole) == reference::exact_dot(whole, whole));
    CHECK(sb::reduce(ctx, integers, 1, std::bit_xor<>{}) ==
          reference::tree_reduce(integers, 1, std::bit_xor<>{}));
  });
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_DETERMINISTIC=0") {
  CHECK(!sb::determinism_enabled());
  CHECK(fast_atomic_results(test::order_sensitive<float>(10'000)).size() > 3);
  sb::enable_determinism();
  CHECK(sb::determinism_enabled());
  CHECK(fast_atomic_takes_the_tree());
  sb::enable_determinism(false);
  CHECK(!fast_atomic_takes_the_tree());
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_DETERMINISTIC=1") {
  sb::enable_determinism(false);
  CHECK(sb::determinism_enabled());
  CHECK(fast_atomic_takes_the_tree());
}

TEST_CASE_WITH_ENVIRONMENT("SAMEBITS_DETERMINISTIC=yes") {
  CHECK(message_of(fast_atomic_takes_the_tree) ==
        "samebits::determinism_enabled: SAMEBITS_DETERMINISTIC is \"yes\"; use 1 or 0");
}

}  // namespace algorithm_reduce_test
