#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <samebits/algorithm/misuse.hpp>
#include <samebits/algorithm/sample_tokens.hpp>
#include <samebits/algorithm/sort.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/exponential.hpp>

#include "sampling/fit.hpp"
#include "sorting/sort_cases.hpp"
#include "sorting/token_cases.hpp"
#include "support/errors.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace sorting_test {
namespace {

namespace sb = samebits;
using namespace test::sorting;
using test::dice;
using test::difference;
using test::message_of;

using context = test::any_host;
const context alone;

void everywhere(const buffer& given, const buffer& expected,
                const std::function<void(const context&, std::uint64_t*)>& run) {
  const auto check = [&](const auto& ctx) {
    buffer actual = given;
    run(context{sb::detail::executor{ctx.schedule(), ""}}, actual.data());
    if (actual != expected) FAIL_CHECK(difference(actual, expected));
  };
  test::for_each_isa([&] { check(test::alone<>); });
  test::for_each_schedule(check);
}

std::size_t some(std::size_t trials) { return (trials + test::thrift - 1) / test::thrift; }

TEST_CASE("sorting rows has the reference's bits") {
  auto types = sorted_types<context>();
  types.push_back(type_of<std::int32_t, std::int32_t, context>());
  types.push_back(type_of<std::uint64_t, std::int32_t, context>());
  for (const std::size_t length : {0U, 1U, 2U, 3U, 8U, 17U, 64U, 65U, 100U}) {
    for (const std::size_t rows : {0U, 1U, 7U, 38U}) {
      check_sorts(everywhere, types, rows, length, 8, some(10));
    }
  }
  for (const std::size_t length : {192U, 193U})
    check_sorts(everywhere, types, 1, length, 60, some(40));
  check_sorts(everywhere, types, 1, 600, 6, some(210));
  check_sorts(everywhere, types, 2201, 3, 2, some(5));
  for (const std::size_t length : {1024U, 1025U})
    check_sorts(everywhere, types, 5, length, 300, some(10));
  check_sorts(everywhere, types, 1, 70'001, 50, some(5));
}

TEST_CASE("top_k keeps none of a row, or all of it") {
  dice roll{1};
  for (const std::size_t length : {5U, 1100U}) {
    for (const std::size_t kept : {std::size_t{0}, length}) {
      check_sort(everywhere, sorted_types<context>()[0], roll, call::top_k, 3, length, kept, 1);
    }
  }
}

// Their keys are loaded as bfloat16, where some of them are signalling NaNs or subnormal.
TEST_CASE("all integers of 16 bits sort") {
  std::vector<std::int16_t> expected(1 << 16);
  std::vector<std::int16_t> x(expected.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    expected[i] = static_cast<std::int16_t>(i + 0x8000);
    x[i] = static_cast<std::int16_t>(i * 40'503);
  }
  test::for_each_isa([&] {
    std::vector<std::int16_t> sorted(x.size());
    sb::sort(alone, x, sorted);
    CHECK(sorted == expected);
  });
}

// Lookup by argument finds both sorts, and the overload that explains a misuse.
static_assert(requires(std::vector<sb::half> x, std::less<> less) {
  { sort(x.begin(), x.end(), less) } -> std::same_as<void>;
  { sort(x.begin(), x.end()) } -> std::same_as<void>;
  { sort(alone, x, x) } -> std::same_as<void>;
});

// It is a list's, as Clang 19 warns inside the std::stable_sort of libstdc++ 12.
TEST_CASE("sort and argsort agree with the standard library's stable sort") {
  std::vector<float> x = test::order_sensitive<float>(3000, 1, 0);
  for (float& each : x) each = std::trunc(each * 40 - 50) / 4;  // ties, and zeros of both signs
  std::list<std::int16_t> expected(x.size());
  std::iota(expected.begin(), expected.end(), std::int16_t{0});
  const auto at = [&](std::int16_t i) { return x[static_cast<std::size_t>(i)]; };
  expected.sort([&](std::int16_t i, std::int16_t j) { return at(i) > at(j); });
  std::vector<std::int16_t> order(x.size());
  sb::argsort(alone, x, order, {.descending = true});
  CHECK(std::equal(order.begin(), order.end(), expected.begin()));
  std::vector<float> sorted;
  sorted.reserve(x.size());
  for (const std::int16_t i : expected) sorted.push_back(at(i));
  sb::sort(alone, x, x, {.descending = true});
  CHECK(difference(x, sorted) == "");
}

template <class T>
void check_recorded_order(test::vector_case& line) {
  std::vector<T> x;
  for (const auto bits : line.array<sb::detail::bits_t<T>>())
    x.push_back(__builtin_bit_cast(T, bits));
  for (const bool descending : {false, true}) {
    std::vector<std::uint8_t> order(x.size());
    sb::argsort(alone, x, order, {.descending = descending});
    CHECK(order == line.array<std::uint8_t>());
  }
}

TEST_CASE("argsort gives PyTorch's stable order") {
  for (test::vector_case& line : test::read_vectors("torch_sort.txt")) {
    const std::string type = line.word();
    CAPTURE(type);
    if (type == "float32") {
      check_recorded_order<float>(line);
    } else if (type == "bfloat16") {
      check_recorded_order<sb::bfloat16>(line);
    } else {
      check_recorded_order<std::int64_t>(line);
    }
  }
}

TEST_CASE("top_k keeps the first of equal elements, and takes matrices and strict") {
  std::array<sb::strict<float>, 4> x{1, 9, 3, 9};
  std::array<sb::strict<float>, 2> values{};
  std::array<int, 2> positions{};
  sb::top_k(alone, x, std::span{values}.first(1), std::span{positions}.first(1));
  CHECK(values[0] == 9);
  CHECK(positions == std::array{1, 0});
  const sb::matrix_view columns = sb::matrix_view{x.data(), 2, 2}.transposed();
  sb::top_k(alone, columns, sb::matrix_view{values.data(), 2, 1},
            sb::matrix_view{positions.data(), 2, 1});
  CHECK(values[0] == 3);
  CHECK(positions == std::array{1, 0});
}

TEST_CASE("sorting and sampling read nothing past a row") {
  test::guarded_pages pages{4096};
  const std::array streams{sb::rng<>{1}};
  const std::array positions{0};
  test::for_each_isa([&] {
    for (const std::size_t count : {1U, 7U, 33U, 79U, 1001U}) {
      const std::span<float> x = pages.place_last(test::some_logits(count, count));
      std::array<int, 1> greedy{-1};
      std::array<int, 1> drawn{-2};
      sb::sample_tokens(alone, x, streams, positions, greedy, {.temperature = 0});
      sb::sample_tokens(alone, x, streams, positions, drawn, {.temperature = 1e-9, .top_p = 0.9});
      CHECK(greedy == drawn);
      const float greatest = x[static_cast<std::size_t>(greedy[0])];
      sb::sort(alone, x, x);
      CHECK(x.back() == greatest);
    }
  });
}

TEST_CASE("bad arguments of the sorts are named, and nothing is written") {
  std::vector<float> x{3, 1, 2, 0, 5, 4};
  const std::vector<float> before = x;
  std::vector<int> order(6, -1);
  const auto floats = [&](std::size_t first, const sb::per_axis<>& shape, std::size_t stride = 1) {
    return shape.size() == 1 ? sb::tensor_view{&x[first], shape, {stride}}
                             : sb::tensor_view{&x[first], shape};
  };
  const auto ints = [&](const sb::per_axis<>& shape) {
    return sb::tensor_view{order.data(), shape};
  };
  CHECK(message_of([&] { sb::sort(alone, floats(0, {3}), floats(3, {2})); }) ==
        "samebits::sort: out is (2) but must be (3)");
  CHECK(message_of([&] { sb::sort(alone, floats(0, {}), floats(3, {})); }) ==
        "samebits::sort: keys has no axis");
  CHECK(message_of([&] { sb::sort(alone, floats(0, {3}), floats(1, {3})); }) ==
        "samebits::sort: out overlaps keys at a distance of 4 bytes; it must be the same elements "
        "or apart");
  CHECK(message_of([&] { sb::sort(alone, floats(0, {3}), floats(3, {3}, 0)); }) ==
        "samebits::sort: elements of out share memory: it is (3) with strides (0)");
  CHECK(message_of([&] { sb::argsort(alone, floats(0, {2, 3}), ints({3, 2})); }) ==
        "samebits::argsort: order is (3, 2) but must be (2, 3)");
  CHECK(message_of([&] { sb::argsort(alone, floats(0, {1ULL << 32}, 0), ints({6})); }) ==
        "samebits::argsort: a row of keys has 4294967296 elements, and the limit is 4294967295");
  CHECK(message_of([&] { sb::argsort(alone, ints({6}), ints({6})); }) ==
        "samebits::argsort: order overlaps keys at a distance of 0 bytes; they must be apart");
  CHECK(message_of([&] { sb::top_k(alone, floats(0, {2}), floats(3, {3}), ints({3})); }) ==
        "samebits::top_k: a row of values has 3 elements, but one of rows has only 2");
  CHECK(message_of([&] { sb::top_k(alone, floats(0, {3}), floats(3, {2}), ints({1})); }) ==
        "samebits::top_k: positions is (1) but must be (2)");
  CHECK(message_of([&] { sb::top_k(alone, floats(0, {3}), floats(0, {2}), ints({2})); }) ==
        "samebits::top_k: values overlaps rows at a distance of 0 bytes; they must be apart");
  std::vector<std::uint8_t> narrow(1);
  CHECK(message_of([&] { sb::top_k(alone, floats(0, {257}, 0), floats(3, {1}), narrow); }) ==
        "samebits::top_k: a row of rows has 257 elements, but positions holds positions only up to "
        "255");
  CHECK(x == before);
  CHECK(order == std::vector<int>(6, -1));
}

TEST_CASE("sampled tokens are the reference's, for each row alone") {
  for (const std::size_t vocabulary : {1U, 2U, 9U, 100U}) {
    check_tokens(everywhere, logits_of<float, context>(), 14, vocabulary, some(30));
  }
  check_tokens(everywhere, logits_of<float, context>(), 4, 1537, some(40));
  check_tokens(everywhere, logits_of<double, context>(), 5, 203, some(40));
  check_tokens(everywhere, logits_of<sb::half, context>(), 3, 203, some(10));
  check_tokens(everywhere, logits_of<sb::bfloat16, context>(), 3, 203, some(10));
}

TEST_CASE("the filters keep what transformers keeps") {
  check_recorded_filters<context>(everywhere, 50'000 / test::thrift);
}

TEST_CASE("the noise resolves chances far below 2^-32, and is finite") {
  check_resolution<context>(everywhere);
}

/// The tokens of one row at positions 0, 1, 2 and so on.
std::vector<std::size_t> draws(const std::vector<float>& logits, std::size_t count,
                               const sb::sampling_options& options) {
  const std::vector streams(count, sb::rng<>{5});
  std::vector<std::uint16_t> positions(count);
  std::iota(positions.begin(), positions.end(), std::uint16_t{0});
  std::vector<std::size_t> tokens(count);
  sb::sample_tokens(alone, sb::tensor_view{logits}.broadcast_to({count, logits.size()}), streams,
                    positions, tokens, options);
  return tokens;
}

TEST_CASE("a token's noise is its element of the stream's child for the position") {
  const std::vector<std::size_t> tokens = draws(std::vector<float>(5), 33'000, {});
  for (const std::size_t position : {0U, 1U, 2U, 32'768U, 32'769U, 32'999U}) {
    const auto wait = [&](std::size_t token) {
      return sb::exponential<double>{}(sb::rng<>{5}.child(position), token);
    };
    for (std::size_t other = 0; other < 5; ++other) CHECK(wait(tokens[position]) <= wait(other));
  }
}

TEST_CASE("subnormal logits and temperatures count, whatever the caller's mode") {
  std::vector<float> whole(40);
  std::vector<float> tiny(whole.size());
  for (std::uint32_t i = 0; i < whole.size(); ++i) {
    whole[i] = static_cast<float>(i * 7 % 40);
    tiny[i] = __builtin_bit_cast(float, i * 7 % 40);  // times 2^-149
  }
  const std::vector<std::size_t> expected = draws(whole, 100, {.temperature = 12, .top_p = 0.8});
  test::for_each_isa([&] {
    for (const test::fp_mode& mode : test::fp_modes) {
      const test::in_mode scope{mode};
      CHECK(draws(tiny, 100, {.temperature = 0x1.8p-146, .top_p = 0.8}) == expected);
    }
  });
}

TEST_CASE("tokens come as often as the softmax of the kept logits says") {
  const std::vector<float> logits = test::some_logits(24, 3);
  for (const sb::sampling_options& options :
       {sb::sampling_options{6}, sb::sampling_options{3, 9}, sb::sampling_options{5, 20, 0.8}}) {
    const std::vector<std::size_t> kept =
        reference::kept_tokens{logits, options.temperature, options.top_k, options.top_p}.tokens();
    const std::vector<std::size_t> tokens = draws(logits, some(40'000), options);
    std::vector<double> counts;
    std::vector<double> chances;
    for (const std::size_t token : kept) {
      counts.push_back(static_cast<double>(std::count(tokens.begin(), tokens.end(), token)));
      chances.push_back(std::exp(logits[token] / options.temperature));
    }
    const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
    for (double& chance : chances) chance /= total;
    CHECK(std::accumulate(counts.begin(), counts.end(), 0.0) == static_cast<double>(tokens.size()));
    CHECK(test::misfit(counts, chances) < test::fit_limit);
  }
}

TEST_CASE("the rare tokens of a large vocabulary get their share") {
  std::vector<float> logits(150'001, -std::log(150'000.0F));
  logits.back() = 0;  // half of the chance
  std::vector<double> counts(4);
  for (const std::size_t token : draws(logits, some(600), {})) ++counts[token / 50'000];
  CHECK(test::misfit(counts, {1 / 6.0, 1 / 6.0, 1 / 6.0, 0.5}) < test::fit_limit);
}

TEST_CASE("bad arguments of sample_tokens are named, and nothing is written") {
  std::vector<float> x{1, 2, 3, 4, 5, 6};
  const std::vector streams(2, sb::rng<>{1});
  std::vector<std::int8_t> positions(2);
  std::vector<std::int8_t> tokens(2, -1);
  const auto message = [&](const sb::per_axis<>& shape, const sb::sampling_options& options = {},
                           std::size_t stride = 1) {
    const sb::tensor_view logits{x.data(), shape, {3 * stride, stride}};
    return message_of(
               [&] { sb::sample_tokens(alone, logits, streams, positions, tokens, options); })
        .substr(std::string{"samebits::sample_tokens: "}.size());
  };
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(message({1, 3}) == "logits has 1 rows but streams has 2 elements");
  CHECK(message({2, 0}) == "the rows of logits are empty");
  CHECK(message({2, 1 << 24}, {}, 0) ==
        "a row of logits has 16777216 elements, and the limit is 16777215");
  CHECK(message({2, 129}, {}, 0) ==
        "a row of logits has 129 elements, but tokens holds positions only up to 127");
  CHECK(message({2, 3}, {.temperature = -1}) == "temperature must not be negative, but is -1");
  CHECK(message({2, 3}, {.temperature = 1e39}) == "temperature must be finite, but is inf");
  CHECK(message({2, 3}, {.top_p = 1.5}) == "top_p must be from 0 to 1, but is 1.5");
  CHECK(message({2, 3}, {.top_p = nan}) == "top_p must be from 0 to 1, but is nan");
  CHECK(message_of([&] {
          sb::sample_tokens(alone, sb::tensor_view{x.data(), {2, 3}}, streams, tokens, tokens);
        }) ==
        "samebits::sample_tokens: tokens overlaps positions at a distance of 0 bytes; they must be "
        "apart");
  x[3] = x[4] = x[5] = -infinite;
  CHECK(message({2, 3}) == "row 1 of logits is all -infinity, so no token can be drawn");
  x[2] = -std::numeric_limits<float>::quiet_NaN();
  CHECK(message({2, 3}, {.temperature = 0}) == "row 0 of logits has a NaN, at token 2");
  CHECK(tokens == std::vector<std::int8_t>(2, -1));
}

}  // namespace
}  // namespace sorting_test
