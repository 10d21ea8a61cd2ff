// transform and digest.
#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/strict.hpp>

#include "reference/xxh64.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace algorithm_transform_test {

namespace sb = samebits;
using test::message_of;

TEST_CASE("transform maps one range or two, apart or in place") {
  for (const std::size_t n : test::boundary_sizes(1 << 15)) {
    CAPTURE(n);
    const auto x = test::order_sensitive<float>(n);
    std::vector<double> tripled(n);
    std::vector<double> combined(n);
    std::vector<bool> signs(n);
    for (std::size_t i = 0; i < n; ++i) {
      tripled[i] = 3 * x[i];
      combined[i] = tripled[i] / x[i];
      signs[i] = x[i] < 0;
    }
    test::for_each_schedule([&](const auto& ctx) {
      std::vector<double> out(n);
      sb::transform(ctx, x, out, [](sb::strict<float> a) { return 3 * a; });
      CHECK(test::difference(out, tripled) == "");
      sb::transform(ctx, out, x, out, [](double a, float b) { return a / b; });
      CHECK(test::difference(out, combined) == "");
      std::vector<bool> packed(n);
      sb::transform(ctx, x, packed, [](float a) { return a < 0; });
      CHECK(packed == signs);
    });
  }
}

TEST_CASE("transform copies NaN payloads, and takes any element type") {
  const auto x = test::edge_values<float>();
  std::vector<float> copy(x.size());
  sb::transform(test::alone<>, x, copy, [](float a) { return a; });
  CHECK(test::difference(copy, x) == "");

  std::deque<std::string> words(2);
  sb::transform(test::alone<>, std::array{1, 22}, words, [](int a) { return std::to_string(a); });
  CHECK(words == std::deque<std::string>{"1", "22"});
}

TEST_CASE("transform refuses unequal sizes and shifted overlaps before it writes") {
  std::vector<int> all{1, 2, 3, 4, 5, 6};
  const auto part = [&](std::size_t first, std::size_t n) {
    return std::span{all}.subspan(first, n);
  };
  const auto refusal = [](auto x, auto y, auto out) {
    return message_of([&] { sb::transform(test::alone<>, x, y, out, [](int, int) { return 0; }); });
  };
  CHECK(refusal(part(0, 1), part(0, 2), part(4, 2)) ==
        "samebits::transform: x has 1 elements but out has 2");
  CHECK(refusal(part(0, 2), part(0, 3), part(4, 2)) ==
        "samebits::transform: y has 3 elements but out has 2");
  CHECK(refusal(part(0, 3), part(1, 3), part(1, 3)) ==
        "samebits::transform: out overlaps x at a distance of 4 bytes; it must be the same "
        "elements or apart");
  CHECK(refusal(part(0, 3), part(2, 3), part(0, 3)) ==
        "samebits::transform: out overlaps y at a distance of -8 bytes; it must be the same "
        "elements or apart");
  CHECK(all == std::vector{1, 2, 3, 4, 5, 6});
  CHECK(refusal(part(0, 2), part(4, 2), part(2, 2)) == "nothing was thrown");
}

TEST_CASE("digest gives xxHash 0.8.1's values") {
  const auto check = [](std::string_view text, std::uint64_t expected) {
    CHECK(test::bits_of(sb::digest(text)) == expected);
    CHECK(test::bits_of(reference::digest(text)) == expected);
  };
  check("", 0xef46db3751d8e999);
  check("abc", 0x44bc2cf5ad770999);
  check("The quick brown fox jumps over the lazy dog", 0x0b242d361fda71bc);
  check("the same bits on every run, thread count, instruction set, compiler and release",
        0xbeb808fe84d53778);
}

TEST_CASE_TEMPLATE("digest hashes the bytes of any range", T, std::uint8_t, float, double) {
  test::guarded_pages pages{2000};
  for (std::size_t n = 0; n < 200; ++n) {
    CAPTURE(n);
    const auto x = test::order_sensitive<T>(n, n);
    CHECK(sb::digest(pages.place_last(x)) == reference::digest(x));
    CHECK(sb::digest(test::alone<>, std::deque<T>(x.begin(), x.end())) == reference::digest(x));
  }
}

namespace {

/// Has memory for every other task only.
struct needy_schedule {
  template <class Body>
  void for_each(std::size_t tasks, const Body& body) const {
    for (std::size_t task = 1; task < tasks; task += 2) body(task);
    throw std::bad_alloc{};
  }

  [[nodiscard]] static int concurrency() { return 4; }
};

}  // namespace

TEST_CASE("a call whose schedule runs out of memory is finished, with each task run once") {
  std::vector<int> x(100'000, 1);
  const sb::context<sb::philox4x32, sb::fixed_tree, needy_schedule> ctx;
  sb::transform(ctx, x, x, [](int value) { return value + 1; });
  CHECK(x == std::vector<int>(x.size(), 2));
}

}  // namespace algorithm_transform_test
