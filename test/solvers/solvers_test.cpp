#include <doctest/doctest.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include <samebits/samebits.hpp>

#include "solvers/cases.hpp"
#include "support/allocations.hpp"
#include "support/fp_modes.hpp"
#include "support/isas.hpp"
#include "support/memory.hpp"
#include "support/schedules.hpp"

namespace solvers_test {
namespace {

using test::bits_of;

/// One type stands for every schedule, so that each case is built once.
using host = golden::platform<sb::detail::executor, std::vector>;

const host alone{sb::detail::executor{}};

template <class Body>
void on_each_schedule(const Body& body) {
  test::for_each_schedule(
      [&](const auto& ctx) { body(host{sb::detail::executor{ctx.schedule(), ""}}); });
}

template <class Body>
void everywhere(const Body& body) {
  test::for_each_isa([&] { body(alone); });
  const sb::shuffled hostile{1};
  body(host{sb::detail::executor{hostile, ""}});
}

/// Its result shows how the terms were cut into calls and chunks.
struct by_calls {
  static constexpr bool reproducible = true;

  template <class T>
  struct accumulator {
    T total = 0;

    void add(std::span<const T> values, std::uint64_t offset) {
      for (const T value : values) {
        if (value == 12345) throw std::domain_error{"refused"};
        total += value;
      }
      total += static_cast<T>(offset + 1);
    }
    void merge(const accumulator& other) { total += 2 * other.total; }
    [[nodiscard]] T result() const { return total; }
  };
};

TEST_CASE("each row of a sparse product is the dot of its entries") {
  everywhere([](const host& on) {
    check_products<sb::fixed_tree, double, std::int32_t>(on);
    check_products<sb::fixed_tree, float, std::int32_t>(on);
    check_products<sb::fixed_tree, double, std::int64_t>(on);
    check_product<sb::fixed_tree>(
        on, sparse_problem<float, std::uint16_t, std::size_t>{ragged(500, 8), 65536});
  });
  check_products<sb::exact, double, std::int32_t>(alone);
  check_products<sb::exact, float, std::int32_t>(alone);
}

TEST_CASE("threads share short rows, and each very long one") {
  std::vector<std::size_t> lengths(20'000 / test::thrift, 5);
  lengths[7] = 300'001 / test::thrift;
  const sparse_problem<double> p{lengths, 3000};
  on_each_schedule([&](const host& on) { check_product<sb::fixed_tree>(on, p); });
  const sb::threads team{3};
  check_product<sb::exact>(host{sb::detail::executor{team, ""}}, p);
}

TEST_CASE("a sparse product touches nothing beyond its arrays") {
  test::guarded_pages pages[] = {test::guarded_pages{8192}, test::guarded_pages{8192},
                                 test::guarded_pages{8192}, test::guarded_pages{8192}};
  test::for_each_isa([&] {
    for (std::size_t rows = 1; rows < 36; ++rows) {
      const sparse_problem<float> p{ragged(rows, 4), 9};
      const std::span<float> y = pages[3].place_last(std::vector<float>(rows));
      sb::matmul(sb::csr_view{pages[0].place_last(p.starts), pages[1].place_last(p.columns),
                              pages[2].place_last(p.values), 9},
                 p.x, y);
      CHECK(difference(y, reference::sparse_product(p.starts, p.columns, p.values, p.x)) == "");
    }
  });
}

TEST_CASE("a broken structure names its first fault, and nothing is written") {
  everywhere([](const host& on) {
    check_structure_errors<sb::fixed_tree, std::int32_t>(on);
    check_structure_errors<sb::fixed_tree, std::int64_t>(on);
  });
  check_structure_errors<sb::exact, std::int32_t>(alone);

  // Whichever entry is wrong, and however the tasks are cut.
  const sparse_problem<double> sound{ragged(60, 4), 9};
  everywhere([&](const host& on) {
    for (std::size_t i = 0; i < sound.starts.size() + sound.columns.size(); i += test::thrift) {
      auto p = sound;
      const bool is_start = i < p.starts.size();
      const std::size_t k = is_start ? i : i - p.starts.size();
      (is_start ? p.starts : p.columns)[k] = i % 2 == 0 ? -3 : 1 << 30;
      CHECK(refusal<sb::fixed_tree>(on, p).starts_with((is_start ? "row_starts[" : "columns[") +
                                                       std::to_string(k) + "]"));
    }
  });
}

TEST_CASE("a sparse product checks its sizes and overlaps") {
  const std::vector<int> starts{0, 1, 2};
  const std::vector<int> columns{0, 1};
  std::vector<double> values{1, 2};
  std::vector<double> two(2);
  std::vector<double> three(3);
  CHECK(message_of([&] { return sb::csr_view{std::span<int>{}, columns, values, 2}; }) ==
        "samebits::csr_view: row_starts is empty; it has an element for each row, and one more");
  CHECK(message_of([&] { return sb::csr_view{starts, columns, three, 2}; }) ==
        "samebits::csr_view: columns has 2 elements but values has 3");
  CHECK(message_of([&] { return sb::csr_view{starts, columns, values, -2}; }) ==
        "samebits::csr_view: the width is negative: -2");
  const sb::csr_view a{starts, columns, values, 2};
  CHECK(message_of([&] { sb::matmul(a, three, two); }) ==
        "samebits::matmul: the matrix is 2 x 2, x has 3 elements and y has 2");
  CHECK(message_of([&] { sb::matmul(a, two, three); }) ==
        "samebits::matmul: the matrix is 2 x 2, x has 2 elements and y has 3");
  CHECK(message_of([&] { sb::matmul(a, two, two); }) ==
        "samebits::matmul: y overlaps x at a distance of 0 bytes; they must be apart");
  CHECK(message_of([&] { sb::matmul(a, two, values); }) ==
        "samebits::matmul: y overlaps values at a distance of 0 bytes; they must be apart");
}

TEST_CASE("the solvers' calls take strict values and any ranges, in any mode") {
  using real = sb::strict<double>;
  sparse_problem<double> p{ragged(50, 5), 50};
  p.values = with_edges(test::tiny<double>(p.values.size()), 100);
  const std::vector<double> product = reference::sparse_product(p.starts, p.columns, p.values, p.x);
  const std::vector<double> added = reference::tree_scatter_add(p.columns, p.values, p.x);
  const std::vector<real> values = recast<real>(p.values);
  const std::vector<real> x = recast<real>(p.x);
  const sb::csr_view a{p.starts, p.columns, values, 50};
  const sb::scatter_plan plan{alone.context(), std::deque(p.columns.begin(), p.columns.end()), 50};
  std::vector<real> y(50);
  std::deque<real> spread(50);
  std::vector<real> cells = x;
  std::deque<real> spread_cells(x.begin(), x.end());
  {
    const test::in_mode mode{test::fp_modes[3]};
    sb::matmul(alone.context(), a, x, y);
    sb::matmul(alone.context(), a, spread_cells, spread);
    sb::scatter_add(alone.context(), plan, values, cells);
    sb::scatter_add(alone.context(), plan, std::deque(values.begin(), values.end()), spread_cells);
  }
  CHECK(difference(y, product) == "");
  CHECK(difference(spread, product) == "");
  CHECK(difference(cells, added) == "");
  CHECK(difference(spread_cells, added) == "");
  CHECK(bits_of(sb::dot(x, x)) == bits_of(reference::tree_dot(p.x, p.x)));
  sb::tree_accumulator<real> tree;
  sb::exact_accumulator<real> exact;
  sb::accumulate(alone.context(), x, tree);
  sb::accumulate(alone.context(), x, exact);
  CHECK(bits_of(tree.result()) == bits_of(reference::tree_sum(p.x)));
  CHECK(bits_of(exact.result()) == bits_of(reference::exact_sum(p.x)));
  CHECK(bits_of(sb::sum(recast<real>(test::edge_values<double>()))) == test::special<double>::nan);
}

TEST_CASE("a plan gives the bits of scatter_add") {
  everywhere([](const host& on) {
    check_plans<sb::fixed_tree, double>(on);
    check_plans<sb::fixed_tree, float>(on);
  });
  check_plans<sb::exact, double>(alone);
  check_plans<sb::fast_atomic, std::int16_t>(alone);
  check_plan_errors(alone);

  // So many random cells are taken in the order of their last values. One of them is very busy.
  const std::size_t count = 200'000;
  std::vector<std::int32_t> index = scatter_test::indices(count, 30'000);
  for (std::size_t i = 0; i < count; i += 3) index[i] = 5;
  const sb::threads team{3};
  check_plan<sb::fixed_tree>(host{sb::detail::executor{team, ""}}, index, 30'000,
                             test::order_sensitive<double>(count));
}

TEST_CASE("a plan moves, and a solver's steps allocate nothing after the first") {
  const sparse_problem<double> p{ragged(100, 4), 100};
  const sb::csr_view a{p.starts, p.columns, p.values, 100};
  sb::scatter_plan plan;
  plan = sb::scatter_plan{alone.context(), p.columns, 100};
  const sb::scatter_plan moved = std::move(plan);
  std::vector<double> y(100);
  const auto step = [&] {
    sb::matmul(alone.context(), a, p.x, y);
    sb::scatter_add(alone.context(), moved, p.values, y);
  };
  step();
  CHECK(test::allocations_in(step) == 0);
  CHECK(difference(y, reference::tree_scatter_add(
                          p.columns, p.values,
                          reference::sparse_product(p.starts, p.columns, p.values, p.x))) == "");
}

TEST_CASE("a user's reduction gets the calls of dot, scatter_add and sum") {
  const auto ctx = context_of<by_calls>(alone);
  sparse_problem<double> p{{3, 0, 40'000}, 2};
  std::vector<double> y(3);
  sb::matmul(ctx, sb::csr_view{p.starts, p.columns, p.values, 2}, p.x, y);
  std::vector<double> picked;
  picked.reserve(p.columns.size());
  for (const int column : p.columns) picked.push_back(p.x[static_cast<std::size_t>(column)]);
  const std::span<const double> values{p.values};
  CHECK(bits_of(y[0]) == bits_of(sb::dot(ctx, values.first(3), std::span{picked}.first(3))));
  CHECK(bits_of(y[1]) == 0);
  CHECK(bits_of(y[2]) == bits_of(sb::dot(ctx, values.subspan(3), std::span{picked}.subspan(3))));

  const auto both = [&](std::size_t i) { return std::array{values[i], picked[i]}; };
  CHECK(difference(sb::sums(ctx, values.size(), both),
                   std::array{sb::sum(ctx, values), sb::sum(ctx, picked)}) == "");

  const sb::scatter_plan plan{ctx, p.columns, 2};
  std::vector<double> expected = p.x;
  for (const int cell : {0, 1}) {
    std::vector<double> aimed;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (p.columns[i] == cell) aimed.push_back(values[i]);
    }
    expected[static_cast<std::size_t>(cell)] += sb::sum(ctx, aimed);
  }
  sb::scatter_add(ctx, plan, values, p.x);
  CHECK(difference(p.x, expected) == "");
  for (std::size_t i = 0; i < 8; ++i) {  // among them are values of both cells
    const double before = std::exchange(p.values[i], 12345);
    CHECK_THROWS_AS(sb::scatter_add(ctx, plan, values, p.x), std::domain_error);
    CHECK(difference(p.x, expected) == "");
    p.values[i] = before;
  }
}

TEST_CASE("each of several sums has the bits of sum, and each index has one call") {
  everywhere([](const host& on) {
    check_sums_of_sizes<sb::fixed_tree, double, 3>(on, test::boundary_sizes(8192));
    check_sums_of_sizes<sb::fixed_tree, float, 2>(on, {0, 1, 511, 512, 513, 4103});
    check_sums_of_sizes<sb::exact, double, 3>(on, {0, 1, 513, 1500});
  });
  check_sums_of_sizes<sb::fixed_tree, float, 7>(alone, {7, 600});
  check_sums_of_sizes<sb::exact, std::int8_t, 2>(alone, {0, 5000});
  on_each_schedule([](const host& on) { check_descent(on, 70'001 / test::thrift); });
}

TEST_CASE("sums reports bad arguments and the lowest index's exception") {
  const auto failing = [](std::size_t i) {
    if (i % 1000 == 777) throw std::domain_error{std::to_string(i)};
    return 1.0;
  };
  on_each_schedule([&](const host& on) {
    CHECK(message_of<std::domain_error>([&] { return sb::sums(on.context(), 50'000, failing); }) ==
          "777");
  });
  CHECK(message_of([&] { return sb::sums(-1, failing); }) ==
        "samebits::sums: the count is negative: -1");
  std::vector<double> out(2);
  CHECK(message_of([&] { sb::sums_into(alone.context(), 1000, failing, out); }) ==
        "samebits::sums_into: out has 2 elements; it must have 1");
}

TEST_CASE("the parts of complex numbers sum apart") {
  everywhere([](const host& on) {
    const std::vector<std::size_t> sizes{0, 1, 2, 3, 7, 16, 33, 511, 512, 513, 1500};
    check_complex_of_sizes<sb::fixed_tree, std::complex<double>, double>(on, sizes);
    check_complex_of_sizes<sb::fixed_tree, std::complex<sb::strict<float>>, float>(on, sizes);
    check_complex_of_sizes<sb::exact, std::complex<double>, double>(on, {0, 1, 700});
  });

  using number = std::complex<double>;
  const std::deque<number> x{{1, 2}, {3, -1}};
  const std::vector<number> y{{5, 7}, {0, 1}};
  CHECK(sb::dot(x, y) == number{-8, 20});
  CHECK(sb::dotc(x, y) == number{18, 0});
  CHECK(sb::dotc(std::array{2.0, 3.0}, std::array{5.0, 7.0}) == 31);
  CHECK(sb::sums(2, [&](std::size_t i) { return std::array{x[i], y[i]}; }) ==
        std::array{number{4, 1}, number{5, 8}});
  CHECK(message_of([&] { return sb::dotc(x, std::vector<number>(3)); }) ==
        "samebits::dotc: x has 2 elements but y has 3");
}

TEST_CASE("a complex product rounds each operation") {
  using real = sb::strict<double>;
  const std::vector<double> parts = with_edges(test::order_sensitive<double>(4000), 6);
  const auto plain = recast<std::complex<double>>(parts);
  const auto strict = recast<std::complex<real>>(parts);
  for (std::size_t i = 0; i < plain.size(); i += 2) {
    const auto expected = reference::complex_product(plain[i].real(), plain[i].imag(),
                                                     plain[i + 1].real(), plain[i + 1].imag());
    std::complex<double> product;
    {
      const test::in_mode flushing{test::fp_modes[1]};
      product = sb::multiply(plain[i], plain[i + 1]);
    }
    REQUIRE(difference(numbers_of<double>(product), expected) == "");
    const std::complex<real> own = strict[i] * strict[i + 1];
    REQUIRE(difference(std::array{own.real().value(), own.imag().value()}, expected) == "");
  }
}

TEST_CASE("values that wait in an exact accumulator count wherever it is read") {
  const std::vector<double> x = test::full_range<double>(700);
  test::for_each_isa([&] {
    sb::exact_accumulator<double> single;
    for (std::size_t n = 1; n <= x.size(); ++n) {
      {
        const test::in_mode mode{test::fp_modes[3]};
        single += sb::strict{x[n - 1]};
      }
      if (n % 128 > 1 && n % 128 < 127) continue;
      sb::exact_accumulator<double> bulk;
      bulk.add(std::span{x}.first(n));
      CHECK(single.to_bytes() == bulk.to_bytes());
      CHECK(bits_of(single.result()) == bits_of(bulk.result()));
      sb::exact_accumulator<double> twice = single;
      twice += twice;
      bulk += single;
      CHECK(twice.to_bytes() == bulk.to_bytes());
    }
  });
  for (const double edge : test::edge_values<double>()) {
    sb::exact_accumulator<double> total;
    for (int i = 0; i < 128; ++i) total += edge;
    CHECK(bits_of(total.result()) == bits_of(reference::exact_sum(std::vector(128, edge))));
  }
}

}  // namespace
}  // namespace solvers_test
