// The solvers' calls against the references, on a golden::platform of the host or the device.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/samebits.hpp>

#include "golden/harness.hpp"
#include "reference/scatter.hpp"
#include "reference/solvers.hpp"
#include "scatter/indices.hpp"
#include "solvers/inputs.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace solvers_test {

using test::difference;
using test::message_of;

template <class Reduction>
inline constexpr bool is_exact = std::same_as<Reduction, sb::exact>;

template <class Reduction, class Platform>
auto context_of(const Platform& on) {
  return on.template context<sb::philox4x32, Reduction>();
}

/// Each value is replaced by a special one, once in `period`.
template <class T>
std::vector<T> with_edges(std::vector<T> values, std::size_t period) {
  const std::vector<T> edges = test::edge_values<T>();
  test::dice roll{period};
  for (T& value : values) {
    if (roll.below(period) == 0) value = edges[roll.below(edges.size())];
  }
  return values;
}

template <class Reduction, class Platform, class T, class Index, class Start>
void check_product(const Platform& on, const sparse_problem<T, Index, Start>& p) {
  const auto starts = on.array(p.starts);
  const auto columns = on.array(p.columns);
  const auto values = on.array(p.values);
  auto y = on.array(std::vector<T>(p.starts.size() - 1, 7));
  sb::matmul(context_of<Reduction>(on), sb::csr_view{starts, columns, values, p.x.size()},
             on.array(p.x), y);
  CHECK(difference(on.read(y), reference::sparse_product(p.starts, p.columns, p.values, p.x,
                                                         is_exact<Reduction>)) == "");
}

/// Rows of every short length and some long ones, then special values, zeros, and products that
/// underflow, overflow or cancel.
template <class Reduction, class T, class Index, class Platform>
void check_products(const Platform& on) {
  std::vector<std::size_t> lengths = ragged(300 / test::thrift, 6);
  for (std::size_t n = 0; n <= 131; n += test::thrift) lengths.push_back(n);
  lengths.insert(lengths.end(), {1025, 3, 0, 5000, 128, 128, 5});
  check_product<Reduction>(on, sparse_problem<T, Index>{lengths, 1000});

  sparse_problem<T, Index> p{ragged(150, 4), 40};
  const std::vector<T> ordinary = p.values;
  p.values = with_edges(ordinary, 9);
  check_product<Reduction>(on, p);
  p.values = test::tiny<T>(ordinary.size());
  check_product<Reduction>(on, p);
  p.values = ordinary;
  p.x.assign(40, 0);
  check_product<Reduction>(on, p);
  p.values = test::full_range<T>(ordinary.size());
  p.x = test::full_range<T>(40, 3);
  for (std::size_t k = 1; k < ordinary.size(); k += 3) {
    p.columns[k] = p.columns[k - 1];
    p.values[k] = -p.values[k - 1];
  }
  check_product<Reduction>(on, p);

  check_product<Reduction>(on, sparse_problem<T, Index>{{}, 3});
  check_product<Reduction>(on, sparse_problem<T, Index>{{0, 0}, 0});
}

/// The message for a broken structure, which must leave y as it was.
template <class Reduction, class Platform, class Problem>
std::string refusal(const Platform& on, const Problem& p) {
  const auto ctx = context_of<Reduction>(on);
  const auto starts = on.array(p.starts);
  const auto columns = on.array(p.columns);
  const auto values = on.array(p.values);
  const auto x = on.array(p.x);
  const std::vector<double> before(p.starts.size() - 1, 7);
  auto y = on.array(before);
  const std::string message = message_of([&] {
    sb::matmul(ctx, sb::csr_view{starts, columns, values, p.x.size()}, x, y);
    sb::synchronize(ctx);
  });
  CHECK(difference(on.read(y), before) == "");
  return message.substr(message.find(' ') + 1);
}

template <class Reduction, class Index, class Platform>
void check_structure_errors(const Platform& on) {
  std::vector<std::size_t> lengths(200, 5);
  lengths[100] = 300;
  const sparse_problem<double, Index> sound{lengths, 50};
  const auto with_start = [&](std::size_t i, Index value) {
    auto p = sound;
    p.starts[i] = value;
    return refusal<Reduction>(on, p);
  };
  const auto with_column = [&](std::size_t k, Index value) {
    auto p = sound;
    p.columns[k] = value;
    p.columns.back() = 51;
    return refusal<Reduction>(on, p);
  };
  CHECK(with_start(0, -1) == "row_starts[0] is negative: -1");
  CHECK(with_start(20, -2) == "row_starts[20] is negative: -2");
  CHECK(with_start(20, 94) ==
        "row_starts[20] is 94, below row_starts[19], which is 95; row starts must not decrease");
  CHECK(with_start(20, 1000) ==
        "row_starts[21] is 105, below row_starts[20], which is 1000; row starts must not decrease");
  CHECK(with_start(20, 2'000'000'000) == "row_starts[20] is 2000000000, but there are 1295 values");
  CHECK(with_start(200, 1296) == "row_starts[200] is 1296, but there are 1295 values");
  CHECK(with_start(200, 0) ==
        "row_starts[200] is 0, below row_starts[199], which is 1290; row starts must not decrease");
  CHECK(with_column(0, 50) == "columns[0], in row 0, is 50, but the width is 50");
  CHECK(with_column(77, -1) == "columns[77], in row 15, is negative: -1");
  CHECK(with_column(700, 2'000'000'000) ==
        "columns[700], in row 100, is 2000000000, but the width is 50");
  CHECK(with_column(1, 49) == "columns[1294], in row 199, is 51, but the width is 50");

  auto slice = sound;  // the entries outside its rows are not its own
  slice.starts = {sound.starts.begin() + 3, sound.starts.end() - 3};
  slice.columns[14] = slice.columns[1280] = -1;
  check_product<Reduction>(on, slice);
}

/// `width` 0 stands for ranges. The plan is used twice.
template <class Reduction, class Platform, class T>
void check_plan(const Platform& on, const std::vector<std::int32_t>& index, std::size_t cells,
                const std::vector<T>& values, std::size_t width = 0) {
  const auto ctx = context_of<Reduction>(on);
  const sb::scatter_plan plan{on.context(), on.array(index), cells};
  CHECK(plan.size() == index.size());
  CHECK(plan.cells() == cells);
  const std::size_t columns = width == 0 ? 1 : width;
  std::vector<T> expected = test::order_sensitive<T>(cells * columns, 3);
  if constexpr (sb::real<T>) expected = with_edges(expected, 50);
  const auto from = on.array(values);
  auto out = on.array(expected);
  for (int use = 0; use < 2; ++use) {
    if (width == 0) {
      sb::scatter_add(ctx, plan, from, out);
    } else if constexpr (std::same_as<T, double>) {
      sb::scatter_add(ctx, plan, sb::matrix_view{from.data(), index.size(), width},
                      sb::matrix_view{out.data(), cells, width});
    }
    expected = is_exact<Reduction> ? reference::exact_scatter_add(index, values, expected, columns)
                                   : reference::tree_scatter_add(index, values, expected, columns);
  }
  CHECK(difference(on.read(out), expected) == "");
}

template <class Reduction, class T, class Platform>
void check_plans(const Platform& on) {
  std::vector<std::size_t> sizes = ragged(400 / test::thrift, 4);
  const std::vector<std::int32_t> few = scatter_test::groups_of(sizes);
  check_plan<Reduction>(on, few, sizes.size() + 2, test::order_sensitive<T>(few.size()));
  check_plan<Reduction>(on, {}, 3, std::vector<T>{});
  if constexpr (sb::real<T>) {
    check_plan<Reduction>(on, few, sizes.size(), with_edges(test::tiny<T>(few.size()), 20));
    check_plan<Reduction>(on, few, sizes.size(), test::full_range<T>(few.size()));
  }
  for (std::size_t n = 0; n <= 66; n += test::thrift) sizes.push_back(n);
  sizes.insert(sizes.end(), {17, 17, 248, 255, 256, 257, 257, 1500});
  const std::vector<std::int32_t> all = scatter_test::groups_of(sizes);
  check_plan<Reduction>(on, all, sizes.size(), test::order_sensitive<T>(all.size()));
  if constexpr (std::same_as<T, double>) {
    check_plan<Reduction>(on, all, sizes.size(), test::order_sensitive<T>(3 * all.size()), 3);
  }
}

template <class Platform>
void check_plan_errors(const Platform& on) {
  const auto ctx = on.context();
  const auto planned = [&](const std::vector<std::int32_t>& index, std::int64_t cells) {
    return message_of([&] { return sb::scatter_plan{ctx, on.array(index), cells}; });
  };
  CHECK(planned({0, 4, 5, 6}, 5) == "samebits::scatter_plan: index[2] is 5, but there are 5 cells");
  CHECK(planned({0, -1}, 5) == "samebits::scatter_plan: index[1] is -1, but there are 5 cells");
  CHECK(planned({0}, -1) == "samebits::scatter_plan: cells is negative: -1");
  CHECK(planned({0}, std::int64_t{1} << 32) ==
        "samebits::scatter_plan: 1 indices and 4294967296 cells are too many; a plan takes up to "
        "4294967295 of each");

  const sb::scatter_plan plan{ctx, on.array(std::vector<std::int32_t>{2, 0, 2}), 3};
  const auto three = on.array(std::vector<double>(3, 1));
  auto out = on.template zeros<double>(3);
  auto four = on.template zeros<double>(4);
  CHECK(message_of([&] { sb::scatter_add(ctx, plan, four, out); }) ==
        "samebits::scatter_add: the plan has 3 indices but values has 4 elements");
  CHECK(message_of([&] { sb::scatter_add(ctx, plan, three, four); }) ==
        "samebits::scatter_add: the plan has 3 cells but out has 4 elements");
  CHECK(message_of([&] { sb::scatter_add(ctx, plan, out, out); }) ==
        "samebits::scatter_add: out overlaps values at a distance of 0 bytes; they must be apart");
  CHECK(message_of([&] { sb::scatter_add(ctx, sb::scatter_plan{}, three, out); }) ==
        "samebits::scatter_add: the plan has 0 indices but values has 3 elements");
  CHECK(on.read(out) == std::vector<double>(3));
  CHECK(on.read(four) == std::vector<double>(4));
}

template <class Reduction, std::size_t Count, class Platform, class T>
void check_sums(const Platform& on, const std::vector<T>& terms) {
  const std::size_t n = terms.size() / Count;
  CAPTURE(n);
  const auto ctx = context_of<Reduction>(on);
  const auto table = on.array(recast<std::array<T, Count>>(terms));
  auto calls = on.template zeros<int>(n);
  const table_row<T, Count> row{address_of(table), address_of(calls)};
  const auto expected = reference::sums(reference::addends(terms), Count, is_exact<Reduction>);
  auto out = on.template zeros<reference::total_t<T>>(Count);
  CHECK(difference(sb::sums(ctx, n, row), expected) == "");
  sb::sums_into(ctx, n, row, out);
  CHECK(difference(on.read(out), expected) == "");
  CHECK(on.read(calls) == std::vector<int>(n, 2));
}

template <class Reduction, class T, std::size_t Count, class Platform>
void check_sums_of_sizes(const Platform& on, const std::vector<std::size_t>& sizes) {
  for (const std::size_t n : sizes) {
    check_sums<Reduction, Count>(on, test::order_sensitive<T>(n * Count));
  }
  if constexpr (sb::real<T>) {
    check_sums<Reduction, Count>(on, std::vector<T>(9 * Count, -T{0}));
    check_sums<Reduction, Count>(on, test::tiny<T>(70 * Count));
    check_sums<Reduction, Count>(on, with_edges(test::order_sensitive<T>(30 * Count), 5));
    check_sums<Reduction, Count>(on, std::vector(Count, test::edge_values<T>().back()));
  }
}

template <class Platform>
void check_descent(const Platform& on, std::size_t n) {
  std::vector<double> expected = test::order_sensitive<double>(n);
  const std::vector<double> q = test::order_sensitive<double>(n, 2);
  const auto direction = on.array(recast<descent::real>(q));
  auto r = on.array(recast<descent::real>(expected));
  const descent::real total =
      sb::sums(on.context(), n, descent{0.3, address_of(direction), address_of(r)});
  for (std::size_t i = 0; i < n; ++i) expected[i] -= 0.3 * q[i];
  CHECK(difference(on.read(r), expected) == "");
  CHECK(test::bits_of(total) == test::bits_of(reference::tree_dot(expected, expected)));
}

template <class Reduction, class Z, class Platform, class T>
void check_complex(const Platform& on, const std::vector<T>& x, const std::vector<T>& y) {
  CAPTURE(x.size());
  constexpr bool exact = is_exact<Reduction>;
  const auto ctx = context_of<Reduction>(on);
  const auto left = on.array(recast<Z>(x));
  const auto right = on.array(recast<Z>(y));
  auto parts = on.template zeros<T>(2);
  const sb::range_view out{reinterpret_cast<Z*>(address_of(parts)), 1};
  const auto check = [&](const Z& returned, const std::vector<T>& expected) {
    CHECK(difference(numbers_of<T>(returned), expected) == "");
    CHECK(difference(on.read(parts), expected) == "");
  };
  sb::sum_into(ctx, left, out);
  check(sb::sum(ctx, left), reference::sums(x, 2, exact));
  sb::dot_into(ctx, left, right, out);
  check(sb::dot(ctx, left, right), reference::complex_dot(x, y, false, exact));
  sb::dotc_into(ctx, left, right, out);
  check(sb::dotc(ctx, left, right), reference::complex_dot(x, y, true, exact));
}

template <class Reduction, class Z, class T, class Platform>
void check_complex_of_sizes(const Platform& on, const std::vector<std::size_t>& sizes) {
  for (const std::size_t n : sizes) {
    check_complex<Reduction, Z>(on, test::order_sensitive<T>(2 * n),
                                test::order_sensitive<T>(2 * n, 2));
  }
  const std::vector<T> y = test::order_sensitive<T>(70);
  check_complex<Reduction, Z>(on, test::tiny<T>(70), y);
  check_complex<Reduction, Z>(on, with_edges(y, 8), y);
  check_complex<Reduction, Z>(on, std::vector<T>(70, -T{0}), std::vector<T>(70, 1));
}

}  // namespace solvers_test
