// Dropout, permutations and shuffles.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/dropout.hpp>
#include <samebits/algorithm/shuffle.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/permutation.hpp>

#include "reference/sampling.hpp"
#include "sampling/fit.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace sampling_training_test {
namespace {

namespace sb = samebits;
using test::difference;
using test::fit_limit;
using test::message_of;

constexpr auto ctx = test::alone<>;
constexpr sb::rng<> stream{5};
const auto plain = reference::stream<>::of_seed(5);

using order = std::vector<std::uint32_t>;
using order_source = std::function<order(std::size_t size, std::size_t trial)>;

order library_order(std::size_t size, std::size_t trial) {
  order out(size);
  sb::generate(ctx, sb::permutation{stream.child(trial), size}, out);
  return out;
}

order counted(std::size_t size) {
  order out(size);
  std::iota(out.begin(), out.end(), 0U);
  return out;
}

/// The well-known mistake: swap each element with any other.
order naive_order(std::size_t size, std::size_t trial) {
  order out = counted(size);
  test::dice roll{test::dice{trial}.next()};
  for (std::uint32_t& element : out) std::swap(element, out[roll.below(size)]);
  return out;
}

/// Four Feistel rounds with ideal round functions, which only a large grid can do with. The size
/// is 256.
order four_round_order(std::size_t size, std::size_t trial) {
  order out = counted(size);
  test::dice roll{test::dice{trial}.next()};
  for (int round = 0; round < 4; ++round) {
    const std::uint64_t table = roll.next();
    for (std::uint32_t& e : out) {
      e = e % 16 * 16 + (e / 16 ^ static_cast<std::uint32_t>(table >> (e % 16 * 4))) % 16;
    }
  }
  return out;
}

/// How far whole orders are from being equally likely.
double order_misfit(const order_source& source, std::size_t size) {
  std::size_t orders = 1;
  for (std::size_t k = 2; k <= size; ++k) orders *= k;
  std::vector<double> counts(orders);
  for (std::size_t trial = 0; trial < 40'000; ++trial) {
    const order o = source(size, trial);
    std::size_t rank = 0;
    for (auto it = o.begin(); it != o.end(); ++it) {
      const auto below = std::count_if(it, o.end(), [&](std::uint32_t e) { return e < *it; });
      rank = rank * static_cast<std::size_t>(o.end() - it) + static_cast<std::size_t>(below);
    }
    ++counts[rank];
  }
  return test::misfit(counts);
}

/// The worst of: one element, the distance between neighbours in a row and in a column of the
/// network's grid, the parity, and the length of one cycle. All are uniform for a random order.
double feature_misfit(const order_source& source, std::size_t size) {
  std::vector<std::vector<double>> counts;
  for (const std::size_t cells : {size, size - 1, size - 1, std::size_t{2}, size}) {
    counts.emplace_back(cells);
  }
  for (std::size_t trial = 0; trial < 20'000; ++trial) {
    order o = source(size, trial);
    ++counts[0].at(o.back());
    for (std::size_t i = 0; i < 4; ++i) {
      ++counts[1].at((o[2 * i] + size - o[2 * i + 1]) % size - 1);
      ++counts[2].at((o[i] + size - o[i + 16]) % size - 1);
    }
    std::size_t swaps = 0;
    for (std::size_t i = 0; i < size; ++i) {
      for (; o[i] != i; ++swaps) std::swap(o[i], o[o[i]]);
      if (i == 0) ++counts[4][swaps];
    }
    ++counts[3][swaps % 2];
  }
  double worst = 0;
  for (const std::vector<double>& feature : counts) worst = std::max(worst, test::misfit(feature));
  return worst;
}

}  // namespace

TEST_CASE_TEMPLATE("dropout has the reference's bits", T, float, double) {
  std::vector<T> x = test::full_range<T>(3001);
  for (int copy = 0; copy < 4; ++copy) {
    for (const T edge : test::edge_values<T>()) x.push_back(edge);
  }
  test::guarded_pages pages{x.size() * sizeof(T)};
  for (const double rate : {0.0, 0.1, 0.5, 1.0}) {
    for (const std::uint64_t offset : {0ULL, 1021ULL, ~0ULL - x.size()}) {
      INFO(rate, " from ", offset);
      const std::vector<T> expected = reference::dropout(plain, rate, x, offset);
      test::for_each_isa([&] {
        const std::span<T> in_place = pages.place_last(x);
        sb::dropout(ctx, stream, rate, in_place, in_place, offset);
        CHECK(difference(in_place, expected) == "");
      });
    }
  }
}

TEST_CASE("dropout is the same for any schedule and kind of range") {
  const auto x = test::order_sensitive<float>(70'001);
  const std::vector<float> expected = reference::dropout(plain, 0.3, x, 9);
  test::for_each_schedule([&](const auto& on) {
    std::vector<float> out(x.size());
    sb::dropout(on, stream, 0.3, x, out, 9);
    CHECK(difference(out, expected) == "");
  });
  std::deque<sb::strict<float>> scattered(x.begin(), x.end());
  sb::dropout(ctx, stream, 0.3, scattered, scattered, 9);
  CHECK(difference(scattered, expected) == "");
}

TEST_CASE_TEMPLATE("16-bit floats get the mask and the rounded values of float", T, sb::half,
                   sb::bfloat16) {
  auto x = reference::tabulate(
      1 << 16, 0, [](std::uint64_t i) { return T::from_bits(static_cast<std::uint16_t>(i)); });
  const std::vector<float> wide =
      reference::dropout(plain, 0.3, std::vector<float>(x.begin(), x.end()), 9);
  sb::dropout(ctx, stream, 0.3, x, x, 9);
  CHECK(difference(x, std::vector<T>(wide.begin(), wide.end())) == "");
}

TEST_CASE("a shard of a double gradient gets the mask of the float forward pass") {
  std::vector<float> forward(5000, 3);
  sb::dropout(ctx, stream, 0.25, forward, forward);
  std::vector<double> gradient(2000, 3);
  sb::dropout(ctx, stream, 0.25, gradient, gradient, 1234);
  CHECK(gradient == std::vector<double>(&forward[1234], &forward[3234]));
  const sb::bernoulli<> dropped{0.25};
  CHECK(forward == reference::tabulate(
                       5000, 0, [&](std::uint64_t i) { return dropped(stream, i) ? 0.0F : 4.0F; }));
}

TEST_CASE("dropout refuses bad arguments before it writes") {
  std::vector<float> x(4, 1);
  const std::span all{x};
  CHECK(message_of([&] { sb::dropout(ctx, stream, 1.5, x, x); }) ==
        "samebits::dropout: rate must be from 0 to 1, but is 1.5");
  CHECK(message_of([&] { sb::dropout(ctx, stream, 0.5, x, all.first(3)); }) ==
        "samebits::dropout: x has 4 elements but out has 3");
  CHECK(message_of([&] { sb::dropout(ctx, stream, 0.5, x, x, -1); }) ==
        "samebits::dropout: offset is negative: -1");
  CHECK(message_of([&] {
          sb::dropout(ctx, stream, 0.5, all.first(3), all.last(3));
        }).starts_with("samebits::dropout: out overlaps x"));
  CHECK(x == std::vector<float>(4, 1));
}

TEST_CASE("a permutation holds each element once, and position_of inverts it") {
  std::vector<std::size_t> sizes = test::boundary_sizes(1 << 14);
  for (std::size_t size = 10; size < 300; ++size) sizes.push_back(size);
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    const sb::permutation p{stream.child(size), size};
    const order elements = library_order(size, size);
    CHECK(reference::tabulate(size, 0, [&](std::uint64_t i) {
            return static_cast<std::uint32_t>(p.position_of(elements[i]));
          }) == counted(size));
  }
}

TEST_CASE("a permutation of any size has the reference's elements") {
  std::vector<std::uint64_t> sizes{1, 2, 63, 64, 65, 1000, (1ULL << 63) - 1, 1ULL << 63};
  for (int bits = 7; bits < 63; ++bits) sizes.push_back((1ULL << bits) + 1);
  for (const std::uint64_t size : sizes) {
    const sb::permutation p{stream, size};
    const std::size_t n = std::min<std::uint64_t>(size, 600);
    for (const std::uint64_t offset : {(size - n) / 3, size - n}) {
      INFO(size, " from ", offset);
      const auto expected = reference::tabulate(
          n, offset, [&](std::uint64_t i) { return reference::permuted(plain, size, i); });
      CHECK(reference::tabulate(n, offset, [&](std::uint64_t i) { return p[i]; }) == expected);
      CHECK(p.position_of(expected.back()) == offset + n - 1);
      test::for_each_isa([&] {
        std::vector<std::uint64_t> out(n);
        sb::generate(ctx, p, out, offset);
        CHECK(difference(out, expected) == "");
      });
    }
  }
}

TEST_CASE("short permutations are uniform, where naive swapping is not") {
  for (std::size_t size = 2; size <= 6; ++size) {
    CAPTURE(size);
    CHECK(order_misfit(library_order, size) < fit_limit);
  }
  CHECK(order_misfit(naive_order, 5) > 2 * fit_limit);
}

TEST_CASE("small networks look uniform, where four rounds do not" *
          doctest::skip(test::thrift > 1)) {
  for (const std::size_t size : {64U, 65U, 80U, 129U, 256U}) {
    CAPTURE(size);
    CHECK(feature_misfit(library_order, size) < fit_limit);
  }
  CHECK(feature_misfit(four_round_order, 256) > 2 * fit_limit);
}

TEST_CASE("positions a power of two apart go to unrelated places in a long permutation") {
  for (const int bits : {24, 63}) {
    const sb::permutation p{stream, 1ULL << bits};
    for (const int apart : {0, bits / 2, bits - 1}) {
      INFO(bits, " bits, 2^", apart, " apart");
      std::vector<double> high(1024);
      std::vector<double> low(1024);
      for (std::uint64_t k = 0; k < 40'000; ++k) {
        const std::uint64_t i = k % (1ULL << apart) + (k >> apart << apart << 1);
        const std::uint64_t a = p[i];
        const std::uint64_t b = p[i + (1ULL << apart)];
        ++high[(a >> (bits - 5)) * 32 + (b >> (bits - 5))];
        ++low[a % 32 * 32 + b % 32];
      }
      CHECK(test::misfit(high) < fit_limit);
      CHECK(test::misfit(low) < fit_limit);
    }
  }
}

TEST_CASE("shuffle applies the permutation under any schedule") {
  for (const std::size_t n : {0U, 1U, 40U, 20'011U}) {
    CAPTURE(n);
    const auto x = test::order_sensitive<double>(n);
    const std::vector<double> expected = reference::shuffled(plain, x);
    test::for_each_schedule([&](const auto& on) {
      std::vector<double> out(n);
      sb::shuffle(on, stream, x, out);
      CHECK(difference(out, expected) == "");
      out = x;
      sb::shuffle(on, stream, out, out);
      CHECK(difference(out, expected) == "");
    });
  }
}

TEST_CASE("shuffle keeps ranges of any element type in step") {
  std::vector<std::unique_ptr<std::uint32_t>> owned;
  std::deque<std::string> names;
  std::vector<bool> odd;
  for (const std::uint32_t i : counted(100)) {
    owned.push_back(std::make_unique<std::uint32_t>(i));
    names.push_back(std::to_string(i));
    odd.push_back(i % 2 == 1);
  }
  sb::shuffle(ctx, stream, owned);
  sb::shuffle(ctx, stream, names, names);
  sb::shuffle(ctx, stream, odd);
  const order expected = reference::shuffled(plain, counted(100));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK(*owned[i] == expected[i]);
    CHECK(names[i] == std::to_string(expected[i]));
    CHECK(odd[i] == (expected[i] % 2 == 1));
  }
}

TEST_CASE("permutations and shuffles refuse bad arguments") {
  const sb::permutation p{stream, 257};
  order out(4);
  std::array<std::uint8_t, 4> bytes{};
  CHECK(message_of([] { return sb::permutation{stream, -1}; }) ==
        "samebits::permutation: the size is negative: -1");
  CHECK(message_of([] { return sb::permutation{stream, (1ULL << 63) + 1}; }) ==
        "samebits::permutation: the size is above 2^63: 9223372036854775809");
  CHECK(message_of([&] { return p[257]; }) ==
        "samebits::permutation: the position is 257, but the size is 257");
  CHECK(message_of([&] { return p.position_of(-2); }) ==
        "samebits::permutation: the element is negative: -2");
  CHECK(message_of([&] { sb::generate(ctx, p, out, 254); }) ==
        "samebits::generate: offset 254 plus size 4 is past the end of the permutation, whose size "
        "is 257");
  CHECK(message_of([&] { sb::generate(ctx, p, bytes); }) ==
        "samebits::generate: the permutation's elements go up to 256, but out's type only to 255");
  CHECK(message_of([&] { sb::shuffle(ctx, stream, counted(5), out); }) ==
        "samebits::shuffle: x has 5 elements but out has 4");
  CHECK(message_of([&] {
          sb::shuffle(ctx, stream, std::span{out}.first(3), std::span{out}.last(3));
        }).starts_with("samebits::shuffle: out overlaps x"));
}

}  // namespace sampling_training_test
