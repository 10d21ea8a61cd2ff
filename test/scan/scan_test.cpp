// Axis sums, segment sums and scans on the host. They share a file because they share kernels.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "scan/cases.hpp"
#include "support/allocations.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"

namespace scan_test {
namespace {

using test::message_of;

const golden::platform<sb::threads, std::vector> alone{sb::threads{1}};
const golden::platform<sb::threads, std::vector> team{sb::threads{3}};
const golden::platform<sb::shuffled, std::vector> hostile{sb::shuffled{1}};

/// One thread on each instruction set, and then several. Each schedule type costs compile time.
template <bool Hostile>
struct host_places {};
constexpr host_places<false> usual;
constexpr host_places<true> all;

void on_each_isa(const std::function<void()>& body) { test::for_each_isa(body); }

template <bool Hostile, class Check>
void everywhere(const host_places<Hostile>& /*places*/, const Check& check) {
  on_each_isa([&] { check(alone); });
  check(team);
  if constexpr (Hostile) check(hostile);
}

TEST_CASE("row sums have the tree of each row, in every layout") {
  for (const std::size_t columns : test::boundary_sizes(2048)) {
    check_layouts<sb::fixed_tree, float>(all, 37, columns);
    check_layouts<sb::fixed_tree, double>(usual, 19, columns);
  }
  for (const std::size_t rows : {0U, 1U, 2U, 15U, 16U, 17U, 1023U, 1025U, 2100U}) {
    check_layouts<sb::fixed_tree, float>(all, rows, 21);
  }
  check_layouts<sb::fixed_tree, float>(all, 3, 100'003 / test::thrift);
  check_layouts<sb::fixed_tree, double>(usual, 1100, 300 / test::thrift);
  check_layouts<sb::fast_atomic, float>(usual, 40, 3000);
  for (const shape& repeating :
       {shape{20, 50, 0, 1}, shape{20, 50, 1, 0}, shape{20, 50, 0, 0}, shape{20, 50, 1, 1}}) {
    check_rows<sb::fixed_tree, float>(all, values<float>(repeating.extent()), repeating);
  }
}

TEST_CASE("exact row sums are rounded once, in every layout") {
  for (const std::size_t columns : {0U, 1U, 2U, 3U, 9U, 128U, 129U, 2049U}) {
    check_layouts<sb::exact, float>(all, 35, columns);
    check_layouts<sb::exact, double>(usual, 35, columns);
  }
  check_layouts<sb::exact, float>(all, 1030, 5);
  check_layouts<sb::exact, double>(usual, 2, 100'003 / test::thrift);
}

TEST_CASE("row sums keep to the definition at the edges of the number range") {
  for (const std::size_t length : {5U, 100U, 3000U}) {
    check_hard_lines<sb::fixed_tree, float>(all, length);
    check_hard_lines<sb::exact, float>(all, length);
    check_hard_lines<sb::exact, double>(usual, length);
  }
}

/// Terms with one or two bits set often sum to a tie, or to just beside one.
template <class T>
void check_near_ties() {
  using s = test::special<T>;
  test::dice roll{5};
  for (const std::size_t length : {3U, 6U, 20U}) {
    std::vector<T> x =
        test::order_sensitive<T>(length * 2000 / test::thrift, length, 3 * s::fraction_bits / 2);
    for (T& value : x) {
      const std::uint64_t kept =
          s::sign | s::infinity | std::uint64_t{1} << roll.below(s::fraction_bits);
      value = test::from_bits<T>(test::bits_of(value).bits & kept);
    }
    const std::size_t rows = x.size() / length;
    check_rows<sb::exact, T>(usual, x, {rows, length});
    check_rows<sb::exact, T>(usual, x, {rows, length, 1, rows});
  }
}

TEST_CASE("exact row sums round rightly at and beside ties") {
  check_near_ties<float>();
  check_near_ties<double>();
}

TEST_CASE("row sums of integers wrap, and 16-bit floats are added as floats") {
  for (const std::size_t columns : {0U, 1U, 40U, 300U}) {
    check_layouts<sb::exact, std::int32_t>(usual, 70, columns);
    check_layouts<sb::fixed_tree, sb::bfloat16>(usual, 70, columns);
    check_layouts<sb::exact, sb::half>(usual, 70, columns);
  }
  check_layouts<sb::fixed_tree, std::uint8_t, std::int16_t>(usual, 70, 300);

  const std::vector<sb::bfloat16> ones(512, sb::bfloat16{1});
  std::vector<sb::bfloat16> total(1);
  sb::row_sums(alone.context(), sb::matrix_view{ones.data(), 1, 512}, total);
  CHECK(total[0] == sb::bfloat16{512});

  // Rounded to a float first, these sums would be ties, and would round down.
  for (const std::size_t length : {3U, 500U}) {
    std::vector<sb::half> x(length, sb::half{0});
    x[0] = sb::half{2048};
    x[1] = sb::half{1};
    x[2] = sb::half::from_bits(1);
    std::vector<sb::half> out(1);
    sb::row_sums(alone.context<sb::philox4x32, sb::exact>(), sb::matrix_view{x.data(), 1, length},
                 out);
    CHECK(out[0] == sb::half{2050});
  }
}

TEST_CASE("a row's sum does not depend on the batch around it") {
  check_batches(team, 10);
  check_batches(team, 333);
}

TEST_CASE("each segment has the sum that it has alone") {
  check_segment_mixes<sb::fixed_tree, float>(all);
  check_segment_mixes<sb::exact, double>(usual);
  check_segment_mixes<sb::fixed_tree, sb::bfloat16>(usual);
  check_segment_mixes<sb::fast_atomic, std::int32_t>(usual);
  check_segments<sb::fixed_tree, float>(all, offsets_of({5, 400'000, 0, 7}),
                                        values<float>(400'012));
  const std::vector<double> hard = hard_lines<double>(20);
  check_segments<sb::exact, double>(
      usual, offsets_of(std::vector<std::size_t>(hard.size() / 20, 20)), hard);
}

/// Adds from left to right.
struct serial {
  static constexpr bool reproducible = true;

  template <class T>
  struct accumulator {
    T total = 0;

    void add(std::span<const T> terms, std::uint64_t /*offset*/) {
      for (const T term : terms) total += term;
    }
    void merge(const accumulator& other) { total += other.total; }
    [[nodiscard]] T result() const { return total; }
  };
};

TEST_CASE("segments take a user's reduction, and ranges that are not arrays") {
  const std::deque<float> x{0x1p24F, 1, 1, 1, 5};
  std::deque<float> out(3);
  sb::segment_sum(alone.context<sb::philox4x32, serial>(), std::deque<std::uint8_t>{0, 4, 4, 5}, x,
                  out);
  CHECK(difference(out, std::vector<float>{0x1p24F, 0, 5}) == "");
}

/// A formula that computes its terms in bulk.
struct in_bulk : made_up {
  void fill_along(std::size_t line, std::size_t first, std::size_t count, float* out) const {
    for (std::size_t i = 0; i < count; ++i) out[i] = (*this)(line, first + i);
  }
  void fill_across(std::size_t line, std::size_t lines, std::size_t i, float* out) const {
    for (std::size_t j = 0; j < lines; ++j) out[j] = (*this)(line + j, i);
  }
};

TEST_CASE("the terms of lines can be computed on the fly") {
  for (const shape& s : {shape{50, 9}, shape{50, 2500}, shape{50, 2500, 1, 50}}) {
    check_formula<sb::plus>(team, s, in_bulk{}, reference::plus{});
  }
}

TEST_CASE("the quick reference scan is the definition") {
  const auto x = values<std::uint64_t>(300);
  const auto scanned = reference::inclusive_scan<std::uint64_t>(x, blend{});
  for (std::size_t i = 0; i < x.size(); ++i)
    REQUIRE(scanned[i] == reference::prefix(x, i, blend{}));
}

TEST_CASE("each element of a scan is the tree of its prefix") {
  std::vector<std::size_t> sizes = test::boundary_sizes(2048);
  sizes.push_back(70'001 / test::thrift);
  for (const std::size_t n : sizes) {
    check_scans(all, values<float>(n), 0.3F, sb::plus{}, reference::plus{});
    check_scans(usual, values<double>(n), 0.3, std::plus<>{}, reference::plus{});
    check_scans(all, values<std::uint64_t>(n), std::uint64_t{5}, blend{}, blend{});
  }
  for (const std::size_t n : {1U, 700U, 70'001U}) {
    check_scans(usual, test::near_one<float>(n), 3.0F, sb::multiplies{}, reference::multiplies{});
    check_scans(usual, values<double>(n), 1.0, sb::maximum{}, reference::maximum{});
    check_scans(usual, values<std::int32_t>(n), 7, sb::plus{}, reference::plus{});
    check_scans(usual, values<std::int16_t>(n), std::int16_t{7}, sb::minimum{},
                reference::minimum{});
    check_scans(usual, values<sb::bfloat16>(n), sb::bfloat16{2}, sb::plus{}, reference::plus{});
  }
}

TEST_CASE("scans keep to the definition at the edges of the number range") {
  const auto edges = test::edge_values<float>();
  test::dice roll{3};
  for (const float first : edges) {
    std::vector<float> x(600, edges[1]);
    x[roll.below(2) * roll.below(300)] = first;
    x[300 + roll.below(300)] = edges[roll.below(edges.size())];
    check_scans(all, x, edges[roll.below(edges.size())], sb::plus{}, reference::plus{});
    check_scans(usual, converted<double>(x), -0.0, sb::maximum{}, reference::maximum{});
  }
  check_scans(all, test::tiny<float>(1000), 0.0F, sb::plus{}, reference::plus{});
  // The seventh prefix alone is NaN.
  const float big = test::from_bits<float>(test::special<float>::max);
  check_scans(all, std::vector<float>{-big, -big, 0, 0, big, 0, big, -big, 1}, 0.0F, sb::plus{},
              reference::plus{});
}

TEST_CASE("a scan of 1,000,003 floats ends in their sum, and never decreases") {
  check_scan_promises(team, 1'000'003 / test::thrift);
}

TEST_CASE("scans take any type and range, and work in out's type") {
  const std::vector<std::string> letters{"a", "b", "c", "d"};
  std::deque<std::string> joined(4);
  const auto bracket = [](const std::string& a, const std::string& b) { return "(" + a + b + ")"; };
  sb::exclusive_scan(alone.context(), letters, joined, "-", bracket);
  CHECK(joined == std::deque<std::string>{"-", "(-a)", "(-(ab))", "(-((ab)c))"});

  std::vector<std::int32_t> places(300);
  sb::exclusive_scan(alone.context<sb::philox4x32, sb::exact>(),
                     std::vector<std::uint8_t>(300, 200), places);
  CHECK(places[0] == 0);
  CHECK(places[299] == 299 * 200);
}

TEST_CASE("a lack of memory leaves a scan's input as it was") {
  const auto own_sum = [](float a, float b) { return a + b; };
  const auto check = [&](const auto& on, std::size_t n) {
    const auto damaged = [n](const auto& call) {
      return test::damaged_by_lack_of_memory(std::vector<float>(n, 1), call);
    };
    CHECK(damaged([&](auto& x) { sb::inclusive_scan(on.context(), x, x); }) == 0);
    CHECK(damaged([&](auto& x) { sb::exclusive_scan(on.context(), x, x); }) == 0);
    CHECK(damaged([&](auto& x) { sb::exclusive_scan(on.context(), x, x, 1, own_sum); }) == 0);
  };
  check(alone, 1000);
  check(team, 70'000);
  CHECK(test::damaged_by_lack_of_memory(
            std::vector<std::string>(70, "too long for a string's own bytes"),
            [](auto& x) { sb::exclusive_scan(alone.context(), x, x, x[0], std::plus<>{}); }) == 0);

  struct boxed {  // copied without allocating, but not combined
    std::shared_ptr<const int> number;
    bool operator==(const boxed& other) const { return *number == *other.number; }
  };
  const auto boxed_sum = [](const boxed& a, const boxed& b) {
    return boxed{std::make_shared<const int>(*a.number + *b.number)};
  };
  CHECK(test::damaged_by_lack_of_memory(
            std::vector<boxed>(70, {std::make_shared<const int>(1)}),
            [&](auto& x) { sb::inclusive_scan(alone.context(), x, x, boxed_sum); }) == 0);
}

TEST_CASE("no kernel touches memory outside its arguments") {
  test::guarded_pages input{1 << 16};
  test::guarded_pages output{1 << 16};
  test::for_each_isa([&] {
    for (const std::size_t n : {1U, 3U, 17U, 130U}) {
      const std::vector<float> x = values<float>(16 * n);
      const auto expected =
          reference::sum_each(reference::rows(x, n, 16, 1, n), reference_sum<sb::exact, float>{});
      const std::span<float> placed = input.place_last(x);
      const sb::matrix_view matrix{placed.data(), 16, n};
      const std::span<float> out = output.place_last(unwritten<float>(n));
      sb::column_sums(alone.context(), matrix, out);
      sb::column_sums(alone.context<sb::philox4x32, sb::exact>(), matrix, out);
      CHECK(difference(out, expected) == "");
      sb::row_sums(alone.context(), matrix, output.place_last(unwritten<float>(16)));
      sb::segment_sum(alone.context(), offsets_of({15 * n, n, 0}), placed,
                      output.place_last(unwritten<float>(3)));
      sb::exclusive_scan(alone.context(), placed.last(n), out);
    }
  });
}

TEST_CASE("bad arguments are refused before anything is written") {
  check_bad_offsets(alone);

  const auto ctx = alone.context();
  const std::vector<float> before = values<float>(12);
  std::vector<float> x = before;
  const std::span<float> whole{x};
  const sb::matrix_view matrix{x.data(), 2, 3};
  CHECK(message_of([&] { sb::row_sums(ctx, matrix, whole.last(3)); }) ==
        "samebits::row_sums: x has 2 rows but out has 3 elements");
  CHECK(message_of([&] { sb::column_sums(ctx, matrix, whole.last(2)); }) ==
        "samebits::column_sums: x has 3 columns but out has 2 elements");
  CHECK(message_of([&] { sb::row_sums(ctx, matrix, whole.subspan(5, 2)); }) ==
        "samebits::row_sums: out overlaps x at a distance of 20 bytes; they must be apart");
  CHECK(message_of([&] { sb::segment_sum(ctx, offsets_of({4}), whole, whole.last(1)); }) ==
        "samebits::segment_sum: out overlaps x at a distance of 44 bytes; they must be apart");
  CHECK(message_of([&] { sb::inclusive_scan(ctx, whole.first(4), whole.last(5)); }) ==
        "samebits::inclusive_scan: x has 4 elements but out has 5");
  CHECK(message_of([&] { sb::exclusive_scan(ctx, whole.first(11), whole.last(11)); }) ==
        "samebits::exclusive_scan: out overlaps x at a distance of 4 bytes; it must be the same "
        "elements or apart");
  CHECK(difference(x, before) == "");

  std::vector<int> offsets{0, 1, 2};
  CHECK(message_of([&] {
          sb::segment_sum(ctx, offsets, std::vector<int>{1, 2}, std::span{offsets}.first(2));
        }) ==
        "samebits::segment_sum: out overlaps offsets at a distance of 0 bytes; they must be apart");
}

}  // namespace
}  // namespace scan_test
