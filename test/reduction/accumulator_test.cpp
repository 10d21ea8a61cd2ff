#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <new>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/accumulate.hpp>

#include "reference/exact.hpp"
#include "reference/tree.hpp"
#include "reference/xxh64.hpp"
#include "support/allocations.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/schedules.hpp"
#include "support/scratch.hpp"

namespace reduction_accumulator_test {
namespace {

namespace sb = samebits;
using namespace std::string_view_literals;
using bytes = std::vector<std::byte>;
using float_tree = sb::tree_accumulator<float>;
using float_exact = sb::exact_accumulator<float>;
using test::bits_of;
using test::message_of;

static_assert(sb::accumulator_of<float_tree, float> && sb::accumulator_of<float_exact, float>);
static_assert(std::is_trivially_copyable_v<sb::exact_accumulator<double>>);

template <class A, class T = typename A::value_type>
T expected_of(const std::vector<T>& x) {
  return std::is_same_v<A, sb::tree_accumulator<T>> ? reference::tree_sum(x)
                                                    : reference::exact_sum(x);
}

/// Cuts [0, n) into pieces of (first, count), some of them empty, in random order.
std::vector<std::pair<std::size_t, std::size_t>> random_pieces(std::size_t n, test::dice& roll) {
  std::vector<std::pair<std::size_t, std::size_t>> pieces;
  for (std::size_t first = 0; first < n;) {
    const std::size_t count = std::min(roll.size(13), n - first);
    pieces.emplace_back(first, count);
    std::swap(pieces.back(), pieces[roll.below(pieces.size())]);
    first += count;
  }
  return pieces;
}

/// `contents` and then their checksum.
bytes sealed(std::string_view contents) {
  bytes all(contents.size() + 8);
  std::memcpy(all.data(), contents.data(), contents.size());
  const std::uint64_t checksum = reference::digest(contents);
  std::memcpy(&all[contents.size()], &checksum, 8);
  return all;
}

std::string subtree(std::uint64_t first, char level, std::uint32_t value = 0) {
  std::string text(13, level);
  std::memcpy(text.data(), &first, 8);
  std::memcpy(&text[9], &value, 4);
  return text;
}

/// A number of elements, and the operator that adds two. It counts how often it is copied or moved.
struct tally {
  static inline std::size_t copies = 0;
  struct counter {
    counter() = default;
    counter(const counter& /*other*/) noexcept { ++copies; }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it has no state
    counter& operator=(const counter& /*other*/) noexcept {
      ++copies;
      return *this;
    }
    ~counter() = default;
  };

  tally operator()(const tally& a, const tally& b) const { return {a.count + b.count, {}}; }

  std::size_t count = 1;
  counter counted;
};

const std::string tree_header{"SBAC\1\0\0\0t+f\x20"sv};
const std::string exact_header{"SBAC\1\0\0\0e+f\x20"sv};

template <class A>
std::string refusal(const bytes& saved) {
  const std::string message = message_of<sb::format_error>([&] { return A::from_bytes(saved); });
  const std::string_view call = "_accumulator::from_bytes: ";
  const std::size_t place = message.find(call);
  return place == std::string::npos ? message : message.substr(place + call.size());
}

struct bracket {
  std::string operator()(const std::string& a, const std::string& b) const {
    if (b == "!") throw std::domain_error{"refused"};
    return "(" + a + b + ")";
  }
};

}  // namespace

TEST_CASE_TEMPLATE("pieces cut anywhere, saved and merged in any order, give one result", A,
                   float_tree, sb::tree_accumulator<double>, sb::tree_accumulator<std::int32_t>,
                   float_exact, sb::exact_accumulator<double>,
                   sb::exact_accumulator<std::int32_t>) {
  using T = typename A::value_type;
  test::dice roll{1};
  for (int trial = 0; trial < 150 / test::thrift; ++trial) {
    CAPTURE(trial);
    const auto x = test::order_sensitive<T>(roll.size(16), roll.next(), roll.below(40));
    std::vector<A> ranks(1 + roll.below(5));
    for (const auto& [first, count] : random_pieces(x.size(), roll)) {
      ranks[roll.below(ranks.size())].add(std::span{x}.subspan(first, count), first);
    }
    A merged;
    for (const A& rank : ranks) merged.merge(A::from_bytes(rank.to_bytes()));
    CHECK(bits_of(merged.result()) == bits_of(expected_of<A>(x)));

    A whole;
    whole.add(x);
    CHECK(test::difference(merged.to_bytes(), whole.to_bytes()) == "");
  }
}

TEST_CASE_TEMPLATE("a stream has the sum of each prefix, in any mode", A, float_tree, float_exact) {
  for (const auto& x : {test::order_sensitive<float>(200), test::tiny<float>(200),
                        std::vector<float>(3, -0.0F), test::edge_values<float>()}) {
    for (const test::fp_mode& mode : test::fp_modes) {
      A stream;
      CHECK(bits_of(stream.result()) == 0);
      std::vector<float> prefix;
      for (const float value : x) {
        prefix.push_back(value);
        const float expected = expected_of<A>(prefix);
        const test::in_mode scope{mode};
        stream.add(value);
        stream = A::from_bytes(stream.to_bytes());
        CHECK(bits_of(stream.result()) == bits_of(expected));
        A at_once;
        at_once.add(prefix);
        CHECK(bits_of(at_once.result()) == bits_of(expected));
      }
    }
  }
}

TEST_CASE_TEMPLATE("accumulate adds any range under any schedule", A, sb::tree_accumulator<double>,
                   sb::exact_accumulator<double>, sb::exact_accumulator<std::int32_t>) {
  using T = typename A::value_type;
  using narrow = std::conditional_t<std::is_integral_v<T>, std::int16_t, float>;
  const auto x = test::order_sensitive<narrow>(200'003, 1, 30);
  const std::vector<T> wide(x.begin(), x.end());
  test::for_each_schedule([&](const auto& ctx) {
    A total;
    sb::accumulate(ctx, std::span{x}.subspan(1001, 100'000), total, 1001);
    sb::accumulate(ctx, std::span{wide}.first(1001), total, 0);
    sb::accumulate(ctx, std::span{wide}.first(0), total);
    sb::accumulate(ctx, std::span{wide}.subspan(101'001), total);
    CHECK(bits_of(total.result()) == bits_of(expected_of<A>(wide)));
  });
}

TEST_CASE_TEMPLATE("exact_accumulator adds unrounded products", T, float, double) {
  const auto x = test::order_sensitive<T>(3000, 1);
  const auto y = test::order_sensitive<T>(3000, 2);
  sb::exact_accumulator<T> total;
  total.add_products(std::span{x}.first(2990), std::span{y}.first(2990));
  for (std::size_t i = 2990; i < x.size(); ++i) total.add_product(x[i], y[i]);
  CHECK(bits_of(total.result()) == bits_of(reference::exact_dot(x, y)));
  CHECK(message_of([&] { total.add_products(x, std::span{y}.first(2)); }) ==
        "samebits::exact_accumulator::add_products: x has 3000 elements but y has 2");
}

TEST_CASE_TEMPLATE("exact_accumulator holds 2^63 of the largest product", T, float, double) {
  const T max = test::from_bits<T>(test::special<T>::max);
  sb::exact_accumulator<T> up;
  sb::exact_accumulator<T> down;
  up.add_product(max, max);
  down.add_product(max, -max);
  for (int i = 0; i < 63; ++i) {
    up.merge(up);
    down.merge(down);
  }
  CHECK(bits_of(-down.result()) == test::special<T>::infinity);
  up.add(test::from_bits<T>(1));
  up.merge(sb::exact_accumulator<T>::from_bytes(down.to_bytes()));
  CHECK(bits_of(up.result()) == 1);
}

TEST_CASE("exact_accumulator of strict values is that of the plain ones") {
  const std::vector<float> x = test::order_sensitive<float>(1000, 1);
  const std::vector<sb::strict<float>> same(x.begin(), x.end());
  const auto filled = []<class T>(const std::vector<T>& values) {
    sb::exact_accumulator<T> total;
    total.add(values);
    total.add(values[0]);
    total.add_product(values[1], values[2]);
    total.add_products(values, values);
    sb::accumulate(sb::context<>{}, values, total);
    return total;
  };
  CHECK(filled(same).to_bytes() == filled(x).to_bytes());
  CHECK(bits_of(filled(same).result()) == bits_of(filled(x).result()));
}

TEST_CASE("tree_accumulator keeps operands in order, for any type") {
  const std::vector<std::string> x{"a", "b", "c", "d", "e", "f", "g"};
  sb::tree_accumulator<std::string, bracket> tree;
  CHECK(message_of([&] { return tree.result(); }) ==
        "samebits::tree_accumulator::result: there are no elements, and only a sum has a value "
        "without any");
  tree.add(std::span{x}.subspan(3), 3);
  tree.add(std::span{x}.first(3), 0);
  CHECK(tree.result() == "(((ab)(cd))((ef)g))");
}

TEST_CASE("an operator that throws leaves a tree_accumulator as it was") {
  const std::vector<std::string> x{"b", "c", "d", "e", "!"};
  sb::tree_accumulator<std::string, bracket> tree;
  tree.add("a");
  sb::tree_accumulator<std::string, bracket> other;
  other.add(std::span{x}.first(4), 1);
  other.add(std::span{x}.last(1), 7);
  sb::tree_accumulator<std::string, bracket> holed = tree;
  holed.add(std::span{x}.first(1), 6);

  CHECK_THROWS_AS(tree.add(x), std::domain_error);
  CHECK(tree.result() == "a");
  CHECK_THROWS_AS(sb::accumulate(test::alone<>, x, tree), std::domain_error);
  CHECK(tree.result() == "a");
  CHECK_THROWS_AS(holed.merge(other), std::domain_error);
  holed.add(std::vector<std::string>(5, "z"), 1);
  CHECK(holed.result() == "(((az)(zz))((zz)b))");
}

TEST_CASE("a piece costs the same however many others wait for their neighbours") {
  // Every other element, from the last down, and then those between them.
  constexpr std::size_t n = 2048;
  sb::tree_accumulator<tally, tally> tree;
  const tally one[1]{};
  tally::copies = 0;
  for (const std::size_t odd : {1U, 0U}) {
    for (std::size_t pair = n / 2; pair-- != 0;) {
      if (pair % 2 == 0) {
        tree.add(one, 2 * pair + odd);
      } else {
        sb::tree_accumulator<tally, tally> piece;
        piece.add(one, 2 * pair + odd);
        tree.merge(piece);
      }
    }
  }
  CHECK(tree.result().count == n);
  CHECK(tally::copies < 64 * n);

  float_tree sums;
  const std::vector<float> x(3);
  const std::size_t before = test::heap_used().bytes;
  for (std::size_t i = n; i-- != 0;) sb::accumulate(test::alone<>, x, sums, 4 * i);
  CHECK(test::heap_used().bytes - before < 1024 * n);
}

TEST_CASE("a merge that runs out of memory leaves a tree_accumulator as it was") {
  const std::vector<float> x = test::order_sensitive<float>(60);
  float_tree halves[2];
  for (std::size_t i = 0; i < 12; ++i) halves[i % 2].add(std::span{x}.subspan(5 * i, 5), 5 * i);
  const bytes before = halves[0].to_bytes();
  int failures = 0;
  for (int nth = 1; failures == nth - 1; ++nth) {
    try {
      const test::failing_allocation failure{nth};
      halves[0].merge(halves[1]);
    } catch (const std::bad_alloc&) {
      ++failures;
      CHECK(test::difference(halves[0].to_bytes(), before) == "");
    }
  }
  CHECK(failures > 1);
  CHECK(bits_of(halves[0].result()) == bits_of(reference::tree_sum(x)));
}

TEST_CASE("accumulators that release 1.0.0 saved open, and go on") {
  // The trees lack elements 40 to 60 of 100, and the exact sums those from 40 on.
  const auto elements = []<class T>(T /*type*/) {
    std::vector<T> x(100);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto step = static_cast<T>(i * 37 % 101);
      x[i] = std::is_integral_v<T> ? step : (step + 1) / 37;
    }
    return x;
  };
  const auto check = [&]<class A>(const std::string& name, A whole) {
    CAPTURE(name);
    using T = typename A::value_type;
    const std::string file = test::contents_of(SAMEBITS_SOURCE_DIR "/test/reduction/saved/" + name);
    const std::span<const std::byte> saved = std::as_bytes(std::span{file});
    A loaded = A::from_bytes(saved);
    CHECK(loaded.to_bytes() == bytes(saved.begin(), saved.end()));
    const std::vector<T> x = elements(T{});
    loaded.add(std::span{x}.subspan(40, name.starts_with("tree") ? 21 : 60), 40);
    whole.add(x);
    CHECK(loaded.to_bytes() == whole.to_bytes());
  };
  check("tree_sum_float32.sbac", float_tree{});
  check("tree_product_float64.sbac", sb::tree_accumulator<double, sb::multiplies>{});
  check("tree_minimum_uint8.sbac", sb::tree_accumulator<std::uint8_t, sb::minimum>{});
  check("tree_maximum_int64.sbac", sb::tree_accumulator<std::int64_t, sb::maximum>{});
  check("exact_float32.sbac", float_exact{});
  check("exact_float64.sbac", sb::exact_accumulator<double>{});
  check("exact_int32.sbac", sb::exact_accumulator<std::int32_t>{});
}

TEST_CASE("a piece at any offset is at most 2 log2(n) subtrees") {
  const std::vector<float> x(65'535, 1);
  for (const std::uint64_t offset : {std::uint64_t{1}, UINT64_MAX / 3, UINT64_MAX - x.size()}) {
    float_tree tree;
    tree.add(x, offset);
    CHECK(tree.next_offset() == offset + x.size());
    CHECK(float_tree::from_bytes(tree.to_bytes()).next_offset() == offset + x.size());
    CHECK(tree.to_bytes().size() <= sealed(tree_header).size() + 32 * subtree(0, 0).size());
  }
}

TEST_CASE("overlaps, gaps and bad offsets are refused, and change nothing") {
  const std::vector<float> x{1, 2, 3};
  float_tree tree;
  tree.add(x, 5);
  const bytes before = tree.to_bytes();
  CHECK(message_of([&] { tree.add(x, 3); }) ==
        "samebits::tree_accumulator::add: element 5 is already there; give each piece its own "
        "offset");
  CHECK(message_of([&] { sb::accumulate(test::alone<>, x, tree, 7); }) ==
        "samebits::accumulate: element 7 is already there; give each piece its own offset");
  CHECK(message_of([&] { tree.merge(tree); }) ==
        "samebits::tree_accumulator::merge: element 5 is already there; give each piece its own "
        "offset");
  CHECK(message_of([&] { return tree.result(); }) ==
        "samebits::tree_accumulator::result: elements 0 to 4 are missing");
  CHECK(message_of([&] { tree.add(x, -1); }) ==
        "samebits::tree_accumulator::add: offset is negative: -1");
  CHECK(message_of([&] { float_exact{}.add(x, -1); }) ==
        "samebits::exact_accumulator::add: offset is negative: -1");
  CHECK(message_of([&] { tree.add(x, UINT64_MAX - 2); }) ==
        "samebits::tree_accumulator::add: offset 18446744073709551613 plus size 3 does not fit in "
        "64 bits");
  CHECK(test::difference(tree.to_bytes(), before) == "");
}

TEST_CASE("the saved bytes are pinned") {
  float_tree tree;
  tree.add(std::vector<float>{1, 2, 3, test::from_bits<float>(0xffc01234)}, 5);
  CHECK(test::difference(tree.to_bytes(),
                         sealed(tree_header + subtree(5, 0, 0x3f800000) +
                                subtree(6, 1, 0x40a00000) + subtree(8, 0, 0x7fc00000))) == "");

  // The flags, and then -1.5 / 2^-298 in 21 words of two's complement.
  float_exact exact;
  exact.add(-1.5F);
  const std::string number = std::string(37, '\0') + '\xfa' + std::string(46, '\xff');
  CHECK(test::difference(exact.to_bytes(),
                         sealed(exact_header + std::string{"\3\0\0\0"sv} + number)) == "");

  // 3 / 2^-2148 in 135 words.
  sb::exact_accumulator<double> wide;
  wide.add(3.0);
  CHECK(test::difference(wide.to_bytes(),
                         sealed(std::string{"SBAC\1\0\0\0e+f\x40\3\0\0\0"sv} +
                                std::string(268, '\0') + '\x30' + std::string(271, '\0'))) == "");

  sb::exact_accumulator<std::int32_t> integer;
  integer.add(-2);
  CHECK(test::difference(integer.to_bytes(), sealed("SBAC\1\0\0\0e+i\x20\xfe\xff\xff\xff"sv)) ==
        "");
}

TEST_CASE_TEMPLATE("every flipped bit and every cut is noticed", A, float_tree, float_exact) {
  A saved;
  saved.add(test::order_sensitive<float>(100));
  const bytes good = saved.to_bytes();
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    bytes damaged = good;
    damaged[bit / 8] ^= std::byte{1} << (bit % 8);
    CHECK_THROWS_AS(static_cast<void>(A::from_bytes(damaged)), sb::format_error);
  }
  for (std::size_t size = 0; size < good.size(); ++size) {
    CHECK_THROWS_AS(static_cast<void>(A::from_bytes(std::span{good}.first(size))),
                    sb::format_error);
  }
}

TEST_CASE("bad bytes are refused with the cause") {
  CHECK(refusal<float_tree>({}) == "only 0 bytes were given, too few for a saved accumulator");
  CHECK(refusal<float_tree>(bytes(40)) ==
        "the bytes are not a saved accumulator: they do not start with SBAC");
  CHECK(refusal<float_tree>(sealed("SBAC\2\0\0\0t+f\x20"sv)) ==
        "the bytes have format version 2, and this release reads version 1");
  bytes longer = sealed(tree_header);
  longer.emplace_back();
  CHECK(refusal<float_tree>(longer) ==
        "the checksum of the 21 bytes is wrong: they are damaged or cut short");
  CHECK(refusal<float_tree>(sb::exact_accumulator<double>{}.to_bytes()) ==
        "the bytes hold an exact float64 sum, not a fixed_tree float32 sum");
  CHECK(refusal<float_tree>(sb::tree_accumulator<std::uint8_t, sb::minimum>{}.to_bytes()) ==
        "the bytes hold a fixed_tree uint8 minimum, not a fixed_tree float32 sum");

  CHECK(refusal<float_tree>(sealed(tree_header + "short")) == "the contents end too soon");
  const auto misplaced = [](const std::string& subtrees) {
    return refusal<float_tree>(sealed(tree_header + subtrees));
  };
  CHECK(misplaced(subtree(0, 64)) == "the subtree of level 64 at element 0 is out of place");
  CHECK(misplaced(subtree(2, 2)) == "the subtree of level 2 at element 2 is out of place");
  CHECK(misplaced(subtree(0, 2) + subtree(3, 0)) ==
        "the subtree of level 0 at element 3 is out of place");
  CHECK(misplaced(subtree(0, 1) + subtree(2, 1)) ==
        "the subtree of level 1 at element 2 is out of place");
  CHECK(misplaced(subtree(UINT64_MAX, 0)) ==
        "the subtree of level 0 at element 18446744073709551615 is out of place");

  CHECK(refusal<float_exact>(sealed(exact_header + '\x20' + std::string(87, '\0'))) ==
        "the flags 32 are unknown");
  CHECK(refusal<float_exact>(sealed(exact_header + std::string(89, '\0'))) ==
        "the contents are too long");
}

TEST_CASE("a lack of memory during assignment leaves a tree_accumulator as it was") {
  sb::tree_accumulator<float> short_runs;
  sb::tree_accumulator<float> long_runs;
  const std::vector<float> x = test::order_sensitive<float>(31);
  for (std::size_t k = 0; k < 8; ++k) {
    short_runs.add(std::span{x}.first(1), 2 * k);
    long_runs.add(x, 64 * (7 - k));
  }
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    sb::tree_accumulator<float> target = short_runs;
    try {
      const test::failing_allocation lack{failures + 1};
      target = long_runs;
      failed = false;
    } catch (const std::bad_alloc&) {
      failed = true;
    }
    CHECK(target.to_bytes() == (failed ? short_runs : long_runs).to_bytes());
  }
  CHECK(failures >= 8);
}

}  // namespace reduction_accumulator_test
