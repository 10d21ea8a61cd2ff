#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <samebits/schedule/shuffled.hpp>
#include <samebits/schedule/threads.hpp>

#include "axes/cases.hpp"
#include "golden/harness.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"
#include "support/vectors.hpp"

namespace axes_test {
namespace {

using host = golden::platform<sb::detail::executor, std::vector>;
using checks = void(const host& on, const problem& p, std::uint64_t seed);

/// Each instruction set and schedule gets the chosen problems, and random ones of its own.
void on_every_host(checks* check, bool scans = false) {
  std::uint64_t seed = 0;
  std::uint64_t round = 0;
  test::for_each_isa([&] {
    const auto run = [&](const sb::detail::executor& how, std::vector<problem> all) {
      if (scans) all = for_scans(all);
      for (const problem& p : all) {
        if (++seed % test::thrift == 0 || p.size() < 200) check(host{how}, p, seed);
      }
    };
    run(sb::detail::executor{}, problems(6, 6000, ++round));
    ++round;
    run({sb::shuffled{round}, ""}, problems(6, 1000, round));
  });
  if (test::thrift != 1) return;
  const std::vector<problem> large{
      {{70'000}, {0}}, {{600, 120}, {0}}, {{22, 2, 800}, {0, 2}}, {{17, 300}, {1}}};
  for (const problem& p : scans ? for_scans(large) : large)
    check(host{{sb::threads{3}, ""}}, p, 24);
}

template <class Stored>
void check_reals(const host& on, const problem& p, std::uint64_t seed) {
  const trial<Stored, host> t{on, p, seed};
  check_statistics(t);
  check_norms(t);
  check_product(t);
  check_extremes(t);
}

TEST_CASE("reductions over axes have the bits of each line alone, whatever the strides") {
  on_every_host(check_reals<float>);
  on_every_host([](const host& on, const problem& p, std::uint64_t seed) {
    (seed % 2 == 0 ? check_reals<double> : check_reals<sb::bfloat16>)(on, p, seed / 2);
  });
}

TEST_CASE("an exact context gives exact sums over axes") {
  on_every_host([](const host& on, const problem& p, std::uint64_t seed) {
    if (seed % 3 != 0) check_exact(trial<float, host>{on, p, seed});
  });
}

TEST_CASE("reductions over axes take integers") {
  on_every_host([](const host& on, const problem& p, std::uint64_t seed) {
    if (seed % 3 == 0) {
      check_integers(trial<std::int8_t, host>{on, p, seed});
    } else if (seed % 3 == 1) {
      check_integers(trial<std::uint64_t, host>{on, p, seed});
    } else {
      const trial<std::int64_t, host> t{on, p, seed};
      check_integers(t);
      check_product(t);
    }
  });
}

TEST_CASE("scans along an axis have the bits of each line alone, also in place") {
  on_every_host(
      [](const host& on, const problem& p, std::uint64_t seed) {
        const trial<float, host> t{on, p, seed / 3};
        check_scans<sb::plus, reference::plus>(t);
        if (seed % 3 == 0) {
          check_scans<sb::multiplies, reference::multiplies>(t);
          check_scans<sb::maximum, reference::maximum>(trial<std::int8_t, host>{on, p, seed});
        } else if (seed % 3 == 1) {
          check_scans<sb::minimum, reference::minimum>(trial<double, host>{on, p, seed});
        } else {
          check_scans<sb::plus, reference::plus>(trial<sb::bfloat16, host>{on, p, seed});
          check_scans<sb::plus, reference::plus>(trial<std::int64_t, host>{on, p, seed});
        }
      },
      true);
}

TEST_CASE("calls over axes touch nothing past a tensor's end") {
  test::guarded_pages x_pages{16384};
  test::guarded_pages out_pages{16384};
  test::for_each_isa([&] {
    for (const std::size_t columns : {1U, 3U, 9U, 33U, 70U}) {
      const sb::tensor_view x{x_pages.place_last(std::vector<float>(35 * columns, 1)),
                              {35, columns}};
      for (const int axis : {0, 1}) {
        const std::span out = out_pages.place_last(std::vector<float>(x.extent(1 - axis)));
        sb::axis_variance(test::alone<>, x, {axis}, out);
        sb::axis_max(test::alone<>, x, {axis}, out);
        sb::axis_sum(test::alone<>, x, {axis}, out);
        CHECK(out.back() == static_cast<float>(x.extent(axis)));
        const sb::tensor_view prefixes{out_pages.place_last(std::vector<float>(x.size())),
                                       x.shape()};
        sb::axis_inclusive_scan(test::alone<>, x, axis, prefixes);
        CHECK(prefixes.data()[x.size() - 1] == static_cast<float>(x.extent(axis)));
      }
    }
  });
}

TEST_CASE("calls over axes convert, and take repeated elements") {
  const std::vector<float> big{0x1p24F, 1, 1, 1};
  std::vector<double> wide(1);
  sb::axis_sum(test::alone<>, big, {0}, wide);
  CHECK(wide[0] == 0x1p24 + 3);

  const bool flags[] = {true, false, true};
  std::vector<int> count(1);
  sb::axis_sum(test::alone<>, sb::tensor_view{flags, {5, 3}, {0, 1}}, {0, 1}, count);
  CHECK(count[0] == 10);

  // Through a float, the total would be a tie.
  const std::vector<sb::half> parts{sb::half{2048.0F}, sb::half{1.0F}, sb::half{0x1p-20F}};
  std::vector<sb::half> total(1);
  sb::axis_sum(test::alone<sb::exact>, parts, {-1}, total);
  CHECK(static_cast<float>(total[0]) == 2050);

  CHECK(sb::reduced_shape({2, 3, 4}, {-1, 0}) == sb::per_axis<>{3});
  CHECK(sb::reduced_shape({2, 3, 4}, {1}, true) == sb::per_axis<>{2, 1, 4});
}

TEST_CASE("the means of ranges, rows and columns take 16-bit floats and integers") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::int64_t> x{most, most, -most, 3, -most, 3};
  CHECK(sb::mean(x) == 1.0);
  CHECK(std::isnan(sb::mean(std::span{x}.first(0))));
  std::vector<double> means(2);
  sb::column_means(test::alone<>, sb::matrix_view{x.data(), 3, 2}, means);
  CHECK(means == std::vector{-0x1p63 / 3, 0x1p63 / 3});
  std::vector<float> one(1);
  sb::mean_into(test::alone<>, std::span{x}.first(2), one);
  CHECK(one[0] == 0x1p63F);

  const std::vector<sb::half> large(6, sb::half{60000.0F});
  CHECK(sb::mean(large) == 60000.0F);
  std::vector<sb::half> rows(2);
  sb::row_means(test::alone<>, sb::matrix_view{large.data(), 2, 3}, rows);
  CHECK(static_cast<float>(rows[1]) == 60000.0F);
  CHECK(test::message_of([&] {
          sb::row_means(test::alone<>, sb::matrix_view{large.data(), 3, 2}, rows);
        }) == "samebits::row_means: x has 3 rows but out has 2 elements");
}

TEST_CASE("calls over axes name what is wrong, and write nothing") {
  std::vector<float> memory(600, 7);
  std::vector<float> results(6, 7);
  const sb::tensor_view x{memory, {2, 3, 100}};
  const sb::tensor_view out{results, {2, 3}};
  const auto sum = [&](const axis_list& axes, const sb::tensor_view<float>& to) {
    return test::message_of([&] { sb::axis_sum(test::alone<>, x, axes, to); });
  };
  CHECK(sum({3}, out) == "samebits::axis_sum: there is no such axis: 3 in rank 3");
  CHECK(sum({2, -1}, out) == "samebits::axis_sum: axis 2 is repeated in (2, -1)");
  CHECK(sum({1}, out) == "samebits::axis_sum: out is (2, 3) but must be (2, 100)");
  CHECK(sum({2}, out.reshaped({1, 2, 3})) ==
        "samebits::axis_sum: out is (1, 2, 3) but must be (2, 3, 1)");
  CHECK(sum({2}, {memory.data(), {2, 3}}).starts_with("samebits::axis_sum: out overlaps x"));
  CHECK(sum({2}, {results.data(), {2, 3}, {0, 1}})
            .starts_with("samebits::axis_sum: elements of out share memory"));
  CHECK(test::message_of([&] {
          sb::axis_max(test::alone<>, sb::tensor_view{memory.data(), {2, 3, 0}}, {2}, out);
        }) == "samebits::axis_max: x is (2, 3, 0), so it has no elements along the axes (2)");
  CHECK(test::message_of([&] {
          sb::axis_variance(test::alone<>, x, {2}, out, -1);
        }).starts_with("samebits::axis_variance: the correction is negative"));
  CHECK(test::message_of([&] { sb::axis_inclusive_scan(test::alone<>, x, 0, out); }) ==
        "samebits::axis_inclusive_scan: out is (2, 3) but must be (2, 3, 100)");
  std::vector<std::int8_t> places(2);
  CHECK(
      test::message_of([&] { sb::axis_argmin(test::alone<>, x, {1, 2}, places); }) ==
      "samebits::axis_argmin: the axes have 300 elements, but out holds positions only up to 127");
  const std::int64_t repeated = 1;
  CHECK(test::message_of([&] {
          sb::axis_mean(test::alone<>, sb::tensor_view{&repeated, {2, 3, 1LL << 33}, {0, 0, 0}},
                        {2}, out);
        }) ==
        "samebits::axis_mean: a mean of 64-bit integers takes up to 4294967296 elements, not "
        "8589934592");
  CHECK(results == std::vector<float>(6, 7));
}

TEST_CASE("statistics of many short lines need little scratch memory") {
  const std::size_t lines = 200'000 / test::thrift;
  const std::vector<float> x = test::order_sensitive<float>(2 * lines);
  std::vector<float> out(lines);
  const std::size_t before = test::heap_used().bytes;
  std::thread{[&] {  // which has kept no memory from other calls
    sb::axis_variance(test::alone<>, sb::tensor_view{x, {lines, 2}}, {1}, out);
  }}
      .join();
  CHECK(test::heap_used().bytes - before < 200'000);
}

TEST_CASE("calls over axes agree with PyTorch") {
  const std::vector<double> values = test::order_sensitive<double>(2 * 3 * 4 * 5, 1, 1);
  const sb::tensor_view x{values, {2, 3, 4, 5}};
  const auto& ctx = test::alone<>;
  for (test::vector_case& recorded : test::read_vectors("torch_axes.txt")) {
    const std::string name = recorded.word();
    axis_list axes;
    for (std::uint64_t i = recorded.decimal(); i != 0; --i)
      axes.push_back(recorded.signed_decimal());
    const std::vector<double> expected = recorded.array<double>();
    std::vector<double> actual(expected.size());
    const sb::tensor_view out{
        actual, name.starts_with("cum") ? x.shape() : sb::reduced_shape(x.shape(), axes)};
    if (name == "sum") sb::axis_sum(ctx, x, axes, out);
    if (name == "prod") sb::axis_product(ctx, x, axes, out);
    if (name == "mean") sb::axis_mean(ctx, x, axes, out);
    if (name == "var") sb::axis_variance(ctx, x, axes, out, 1);
    if (name == "norm1") sb::axis_norm(ctx, x, axes, out, sb::norm_order::one);
    if (name == "norm2") sb::axis_norm(ctx, x, axes, out);
    if (name == "norminf") sb::axis_norm(ctx, x, axes, out, sb::norm_order::infinity);
    if (name == "logsumexp") sb::axis_logsumexp(ctx, x, axes, out);
    if (name == "amin") sb::axis_min(ctx, x, axes, out);
    if (name == "amax") sb::axis_max(ctx, x, axes, out);
    if (name == "cumsum") sb::axis_inclusive_scan(ctx, x, axes[0], out);
    if (name == "cummin") sb::axis_inclusive_scan(ctx, x, axes[0], out, sb::minimum{});
    if (name == "argmax") {
      std::vector<std::int32_t> places(actual.size());
      sb::axis_argmax(ctx, x, axes, sb::tensor_view{places, out.shape()});
      actual.assign(places.begin(), places.end());
    }
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (!(std::abs(actual[i] - expected[i]) < 1e-14 * (1 + std::abs(expected[i])))) ++wrong;
    }
    CHECK_MESSAGE(wrong == 0, name);
  }
}

}  // namespace
}  // namespace axes_test
