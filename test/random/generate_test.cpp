#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <samebits/algorithm/generate.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/bits.hpp>
#include <samebits/random/uniform.hpp>

#include "reference/rng.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace random_generate_test {
namespace {

namespace sb = samebits;
using test::message_of;

template <class Engine, class Reference>
struct engines {
  using library = Engine;
  using plain = Reference;
};

/// Single draws, and `generate` everywhere, give `expected` from `offset` on.
template <class Engine, class Dist, class T>
void check_elements(const sb::rng<Engine>& stream, const Dist& dist, std::uint64_t offset,
                    const std::vector<T>& expected) {
  const std::size_t n = expected.size();
  CAPTURE(n);
  CAPTURE(offset);
  const auto singly =
      reference::tabulate(n, offset, [&](std::uint64_t i) { return dist(stream, i); });
  CHECK(test::difference(singly, expected) == "");
  test::for_each_isa([&] {
    test::for_each_schedule([&](const auto& ctx) {
      std::vector<T> out(n);
      sb::generate(ctx, stream, dist, out, offset);
      CHECK(test::difference(out, expected) == "");
    });
  });
}

template <class T, class Engines>
void check_bits(std::uint64_t offset, std::size_t n) {
  const auto plain = reference::stream<typename Engines::plain>::of_seed(n);
  check_elements(
      sb::rng<typename Engines::library>{n}, sb::bits<T>{}, offset,
      reference::tabulate(n, offset, [&](std::uint64_t i) { return plain.template bits<T>(i); }));
}

template <class T>
std::vector<T> check_uniform(T low, T high, std::uint64_t offset, std::size_t n) {
  CAPTURE(low);
  CAPTURE(high);
  const auto plain = reference::stream<>::of_seed(n);
  auto values =
      reference::tabulate(n, offset, [&](std::uint64_t i) { return plain.uniform(i, low, high); });
  check_elements(sb::rng<>{n}, sb::uniform<T>{low, high}, offset, values);
  CHECK(std::all_of(values.begin(), values.end(), [&](T x) { return low <= x && x < high; }));
  return values;
}

/// A user's engine, whose blocks have all bits set or none.
template <std::uint64_t Word>
struct constant_engine {
  using key_type = sb::words<std::uint64_t, 1>;
  using counter_type = sb::words<std::uint64_t, 1>;
  static counter_type block(key_type /*key*/, counter_type /*counter*/) { return {Word}; }
};

/// A user's engine that looks like a built-in one, for which there is a vector kernel.
struct inverted_philox : sb::philox4x32 {
  static counter_type block(key_type key, counter_type counter) {
    counter_type bits = sb::philox4x32::block(key, counter);
    for (std::uint32_t& word : bits.word) word = ~word;
    return bits;
  }
};

/// A user's distribution.
struct coin {
  using result_type = bool;
  bool operator()(const sb::rng<>& stream, std::uint64_t i) const {
    return sb::bits<std::int8_t>{}(stream, i) < 0;
  }
};

static_assert(sb::engine<inverted_philox> && sb::distribution<coin>);
static_assert(!sb::engine<coin> && !sb::distribution<inverted_philox>);

}  // namespace

static_assert(std::is_same_v<decltype(sb::uniform{0, 1.0}), sb::uniform<double>> &&
              std::is_same_v<decltype(sb::uniform{-0.5, 1}), sb::uniform<double>> &&
              std::is_same_v<decltype(sb::uniform{0, 1}), sb::uniform<float>>);

TEST_CASE_TEMPLATE("raw bits at any size and offset", Engines,
                   engines<sb::philox4x32, reference::philox4x32>,
                   engines<sb::philox4x64, reference::philox4x64>,
                   engines<sb::threefry4x32, reference::threefry4x32>,
                   engines<sb::threefry4x64, reference::threefry4x64>) {
  for (const std::size_t n : test::boundary_sizes(2048)) check_bits<std::uint32_t, Engines>(0, n);
  check_bits<std::uint32_t, Engines>(3, 70'001 / test::thrift);
  test::dice roll{1};
  for (int trial = 0; trial < 20 / test::thrift; ++trial) {
    check_bits<std::int8_t, Engines>(roll.size(62), roll.size(14));
    check_bits<std::uint64_t, Engines>(roll.size(62), roll.size(12));
  }
  constexpr std::uint64_t words = sizeof(typename Engines::plain::block_type) / 4;
  for (const std::uint64_t before : {1U, 5U, 64U, 777U}) {
    check_bits<std::uint32_t, Engines>((words << 32) - before, 1500);  // the counter's word carries
    check_bits<std::uint64_t, Engines>(UINT64_MAX - before, before);
  }
}

TEST_CASE_TEMPLATE("uniform at any size and offset", T, float, double) {
  for (const std::size_t n : test::boundary_sizes(1 << 16)) check_uniform<T>(0, 1, 0, n);
  test::dice roll{2};
  for (int trial = 0; trial < 100 / test::thrift; ++trial) {
    auto bounds = test::order_sensitive<T>(2, roll.next(), roll.below(100));
    std::sort(bounds.begin(), bounds.end());
    check_uniform(bounds[0], bounds[1], roll.size(62), roll.size(12));
  }
}

TEST_CASE_TEMPLATE("uniform never reaches high", T, float, double) {
  using limits = std::numeric_limits<T>;
  const T least = limits::denorm_min();
  const std::vector<std::pair<T, T>> ranges{{0, 1},
                                            {1, 2},
                                            {-1, 0},
                                            {1, 1 + limits::epsilon()},
                                            {1 / limits::epsilon(), 1 / limits::epsilon() + 2},
                                            {0, least},
                                            {-least, 0},
                                            {-least, -T{0}},
                                            {-5 * least, 9 * least},
                                            {0, limits::max()},
                                            {-limits::max() / 2, limits::max() / 2}};
  for (const auto& [low, high] : ranges) {
    check_uniform(low, high, 0, 1000);
    const sb::uniform<T> dist{low, high};
    const sb::rng<constant_engine<UINT64_MAX>> ones{0};
    CHECK(dist(ones, 0) < high);
    check_elements(ones, dist, 0, std::vector<T>(100, dist(ones, 0)));
    check_elements(sb::rng<constant_engine<0>>{0}, dist, 0, std::vector<T>(100, low));
  }
  CHECK(sb::uniform<T>{}(sb::rng<constant_engine<UINT64_MAX>>{0}, 0) == 1 - limits::epsilon() / 2);
}

TEST_CASE_TEMPLATE("the default uniform fills [0, 1) evenly", T, float, double) {
  std::vector<T> x(1 << 18);
  sb::generate(test::alone<>, sb::rng<>{5}, sb::uniform<T>{}, x);
  std::vector<double> counts(256);
  for (const T value : x) ++counts.at(static_cast<std::size_t>(value * 256));
  double chi_square = 0;
  for (const double count : counts) chi_square += (count - 1024) * (count - 1024) / 1024;
  CHECK(std::fabs(chi_square - 255) < 4 * std::sqrt(2 * 255));
}

TEST_CASE_TEMPLATE("generate writes its output and nothing else", T, float, double) {
  test::guarded_pages pages{3000 * sizeof(T)};
  const auto plain = reference::stream<>::of_seed(1);
  const auto check = [&](std::span<T> out, std::uint64_t offset) {
    sb::generate(test::alone<>, sb::rng<>{1}, sb::uniform<T>{}, out, offset);
    const auto expected = reference::tabulate(out.size(), offset,
                                              [&](std::uint64_t i) { return plain.uniform<T>(i); });
    CHECK(test::difference(out, expected) == "");
    const std::span<T> all = pages.all<T>();  // NaN where nothing was written
    CHECK(std::count_if(all.begin(), all.end(), [](T x) { return x == x; }) == std::ssize(out));
  };
  test::for_each_isa([&] {
    for (std::size_t shift = 0; shift <= 64 / sizeof(T); ++shift) {
      check(pages.place(std::vector<T>(2500), shift), shift / 2);
    }
    for (std::size_t n = 0; n < 150; ++n) check(pages.place_last(std::vector<T>(n)), n % 5);
  });
}

TEST_CASE("generate fills any range, from a user's engine or distribution too") {
  const std::size_t n = 70'001 / test::thrift;
  const auto plain = reference::stream<>::of_seed(42);
  const auto floats = reference::tabulate(n, 9, [&](auto i) { return plain.uniform<float>(i); });
  const auto flips =
      reference::tabulate(n, 9, [&](auto i) { return plain.bits<std::int8_t>(i) < 0; });
  test::for_each_schedule([&](const auto& ctx) {
    std::deque<sb::strict<float>> scattered(n);
    sb::generate(ctx, ctx.rng(), sb::uniform<float>{}, scattered, 9);
    CHECK(test::difference(scattered, floats) == "");
    std::vector<bool> packed(n);
    sb::generate(ctx, ctx.rng(), coin{}, packed, 9);
    CHECK(packed == flips);
  });
  check_elements(sb::context<inverted_philox>{42}.rng(), sb::bits<>{}, 9,
                 reference::tabulate(n, 9, [&](auto i) { return ~plain.bits<std::uint32_t>(i); }));
}

TEST_CASE("bad bounds and positions are refused before anything is written") {
  const auto refusal = [](auto low, auto high) {
    return message_of([&] { return sb::uniform<float>{low, high}; });
  };
  CHECK(refusal(2, 2) ==
        "samebits::uniform: the range is empty, since low is not below high: low = 2, high = 2");
  CHECK(refusal(-0.0, 0.0) ==
        "samebits::uniform: the range is empty, since low is not below high: low = -0, high = 0");
  CHECK(refusal(NAN, 1) == "samebits::uniform: low is not finite: low = nan, high = 1");
  CHECK(refusal(0, 1e300) == "samebits::uniform: high is not finite: low = 0, high = inf");
  CHECK(refusal(-0x1p127, 0x1p127) ==
        "samebits::uniform: high - low overflows: low = -1.70141183e+38, high = 1.70141183e+38");

  const sb::rng<> stream{1};
  std::vector<float> out(3, 7);
  const auto from = [&](auto offset) {
    return message_of([&] { sb::generate(test::alone<>, stream, sb::uniform<>{}, out, offset); });
  };
  CHECK(from(-1) == "samebits::generate: offset is negative: -1");
  CHECK(from(UINT64_MAX) ==
        "samebits::generate: offset 18446744073709551615 plus size 3 does not fit in 64 bits");
  CHECK(out == std::vector<float>(3, 7));
  CHECK(message_of([&] { return sb::uniform<>{}(stream, -4); }) ==
        "samebits::draw: the index is negative: -4");
}

}  // namespace random_generate_test
