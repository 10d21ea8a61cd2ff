// The cases that run on the host and on the device, through a golden::platform.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <samebits/algorithm/histogram.hpp>
#include <samebits/algorithm/scatter.hpp>
#include <samebits/algorithm/scatter_add.hpp>
#include <samebits/algorithm/synchronize.hpp>

#include "golden/harness.hpp"
#include "reference/scatter.hpp"
#include "scatter/indices.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"

namespace scatter_test {

namespace sb = samebits;
using test::difference;
using test::order_sensitive;

template <class Reduction, class Platform>
auto context_of(const Platform& on) {
  return on.template context<sb::philox4x32, Reduction>();
}

template <class Index, class T, class Out = T>
struct problem {
  std::vector<Index> index;
  std::vector<T> values;
  std::vector<Out> out;
  std::size_t width = 1;
};

template <class T>
problem<std::int32_t, T> problem_of(const std::vector<std::int32_t>& index, std::size_t cells,
                                    std::size_t width = 1, std::uint64_t spread = 4) {
  return {index, order_sensitive<T>(index.size() * width, 1, spread),
          order_sensitive<T>(cells * width, 2, spread), width};
}

/// `out` after scatter_add: of rows, unless the width is 1.
template <class Reduction, class Platform, class Index, class T, class Out>
std::vector<Out> added(const Platform& on, const problem<Index, T, Out>& p) {
  const auto index = on.array(p.index);
  const auto values = on.array(p.values);
  auto out = on.array(p.out);
  if (p.width == 1) {
    sb::scatter_add(context_of<Reduction>(on), index, values, out);
  } else {
    sb::scatter_add(context_of<Reduction>(on), index,
                    sb::matrix_view{values.data(), index.size(), p.width},
                    sb::matrix_view{out.data(), out.size() / p.width, p.width});
  }
  sb::synchronize(on.context());
  return on.read(out);
}

template <class Reduction, class Index, class T>
std::vector<T> expected(const problem<Index, T>& p) {
  return std::same_as<Reduction, sb::exact>
             ? reference::exact_scatter_add(p.index, p.values, p.out, p.width)
             : reference::tree_scatter_add(p.index, p.values, p.out, p.width);
}

/// Quicker than the reference, for up to 2^20 values of 9 binades, whose sums doubles hold exactly.
template <class Index, class T, class Out>
std::vector<Out> exactly_in_doubles(const problem<Index, T, Out>& p) {
  std::vector<double> sums(p.out.size());
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = static_cast<float>(p.out[k]);
  for (std::size_t k = 0; k < p.values.size(); ++k) {
    const auto cell = static_cast<std::size_t>(p.index[k / p.width]);
    sums[cell * p.width + k % p.width] += static_cast<double>(static_cast<float>(p.values[k]));
  }
  std::vector<Out> out(sums.size());
  for (std::size_t k = 0; k < sums.size(); ++k) out[k] = static_cast<Out>(sums[k]);
  return out;
}

/// Each platform gives the tree's bits, and exact ones that no permutation of the pairs changes.
template <class... Platform>
void check_floats(problem<std::int32_t, float> p, const Platform&... on) {
  const auto check = [](const std::string& difference) { CHECK(difference == ""); };
  const std::vector<float> tree = expected<sb::fixed_tree>(p);
  (check(difference(added<sb::fixed_tree>(on, p), tree)), ...);
  const std::vector<float> exact = exactly_in_doubles(p);
  (check(difference(added<sb::exact>(on, p), exact)), ...);
  shuffle_pairs(p.index, p.values, 5);
  (check(difference(added<sb::exact>(on, p), exact)), ...);
}

/// Small whole numbers have one sum in any order.
template <class Platform>
void check_fast_atomic(const Platform& on, std::size_t count, std::size_t cells,
                       std::size_t width) {
  auto p = problem_of<float>(indices(count, cells, law::zipf), cells, width);
  test::dice roll{9};
  for (float& value : p.values) value = static_cast<float>(roll.below(17)) - 8;
  for (float& value : p.out) value = static_cast<float>(roll.below(17));
  CHECK(difference(added<sb::fast_atomic>(on, p), exactly_in_doubles(p)) == "");
}

/// Every pair of edge values as cell and value, and a cell that is left alone with each.
template <class Reduction, class T, class Platform>
void check_edge_values(const Platform& on, std::size_t width) {
  const std::vector<T> edges = test::edge_values<T>();
  problem<std::int32_t, T> p{{}, {}, {}, width};
  for (const T cell : edges) {
    for (const T value : edges) {
      const std::size_t copies =
          std::same_as<Reduction, sb::fast_atomic> ? 1 : 1 + p.out.size() % 5;
      p.index.insert(p.index.end(), copies, static_cast<std::int32_t>(p.out.size() / width));
      p.values.insert(p.values.end(), copies * width, value);
      p.out.insert(p.out.end(), width, cell);
    }
    p.out.insert(p.out.end(), width, cell);
  }
  CHECK(difference(added<Reduction>(on, p), expected<Reduction>(p)) == "");
}

/// Values of every size that cancel, so that no estimate can tell what is left.
template <class T, class Platform>
void check_cancellation(const Platform& on, std::size_t width) {
  const std::vector<std::int32_t> half = groups_of({1, 2, 7, 8, 9, 60, 0, 700});
  problem<std::int32_t, T> p{half, test::full_range<T>(half.size() * width),
                             test::tiny<T>(8 * width), width};
  p.index.insert(p.index.end(), half.begin(), half.end());
  for (std::size_t k = 0; k < half.size() * width; ++k) p.values.push_back(-p.values[k]);
  CHECK(difference(added<sb::exact>(on, p), p.out) == "");
  p.values = test::full_range<T>(p.values.size(), 4);
  CHECK(difference(added<sb::exact>(on, p), expected<sb::exact>(p)) == "");
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result;
  result.reserve(values.size());
  for (const From value : values) result.push_back(static_cast<To>(static_cast<float>(value)));
  return result;
}

template <class Reduction, class T, class Out, class Platform>
void check_16_bits(const Platform& on, std::size_t width) {
  auto wide = problem_of<float>(groups_of({1, 0, 2, 3, 17, 200, 9}), 7, width);
  wide.values = converted<float>(converted<T>(wide.values));
  wide.out = converted<float>(converted<T>(wide.out));
  const problem<std::int32_t, T, Out> p{wide.index, converted<T>(wide.values),
                                        converted<Out>(wide.out), width};
  CHECK(difference(added<Reduction>(on, p), std::same_as<Reduction, sb::exact>
                                                ? exactly_in_doubles(p)
                                                : converted<Out>(expected<Reduction>(wide))) == "");

  const problem<std::int32_t, T, Out> ones{std::vector<std::int32_t>(512),
                                           converted<T>(std::vector<float>(512 * width, 1)),
                                           converted<Out>(std::vector<float>(width)), width};
  CHECK(converted<float>(added<Reduction>(on, ones)) == std::vector<float>(width, 512));
}

/// 1 + 2^-8 is a tie in bfloat16. A speck decides it, although a float cannot hold the speck.
template <class T, class Platform>
void check_bfloat16_rounds_once(const Platform& on, std::size_t width) {
  for (const std::size_t zeros : {0U, 200U}) {
    std::vector<float> values(zeros * width);
    for (const float value : {0x1p100F, 0x1p-8F, 0x1p-100F, -0x1p100F}) {
      values.insert(values.end(), width, value);
    }
    const problem<std::int32_t, T> p{std::vector<std::int32_t>(zeros + 4), converted<T>(values),
                                     converted<T>(std::vector<float>(width, 1)), width};
    CHECK(converted<float>(added<sb::exact>(on, p)) == std::vector<float>(width, 1 + 0x1p-7F));
  }
}

/// Each matrix is row-major with gaps, or column-major.
template <class Reduction, class Platform>
void check_strides(const Platform& on) {
  constexpr std::size_t cells = 9;
  constexpr std::size_t width = 19;
  const auto p = problem_of<float>(indices(300, cells, law::zipf), cells, width);
  const auto laid_out = [](const std::vector<float>& dense, bool by_columns) {
    const std::size_t rows = dense.size() / width;
    std::vector<float> memory((rows + 2) * (width + 2), -1);
    for (std::size_t k = 0; k < dense.size(); ++k) {
      const std::size_t row = k / width;
      memory[by_columns ? row + k % width * (rows + 2) : row * (width + 2) + k % width] = dense[k];
    }
    return memory;
  };
  const auto view = [](auto data, std::size_t rows, bool by_columns) {
    return by_columns ? sb::matrix_view{data, rows, +width, 1, rows + 2}
                      : sb::matrix_view{data, rows, +width, width + 2, 1};
  };
  for (const bool values_by_columns : {false, true}) {
    for (const bool out_by_columns : {false, true}) {
      const auto values = on.array(laid_out(p.values, values_by_columns));
      const auto source = view(values.data(), p.index.size(), values_by_columns);
      auto out = on.array(laid_out(p.out, out_by_columns));
      const auto target = view(out.data(), cells, out_by_columns);
      sb::scatter_add(context_of<Reduction>(on), on.array(p.index), source, target);
      CHECK(difference(on.read(out), laid_out(expected<Reduction>(p), out_by_columns)) == "");
      sb::scatter(on.context(), on.array(p.index), source, target);
      const auto copied = reference::scatter(p.index, p.values, expected<Reduction>(p), width);
      CHECK(difference(on.read(out), laid_out(copied, out_by_columns)) == "");
    }
  }
}

template <class Platform>
void check_scatter(const Platform& on, std::size_t count, std::size_t cells) {
  auto p = problem_of<float>(indices(count, cells, law::zipf), cells);
  p.values.back() = test::from_bits<float>(test::special<float>::signalling_nan);
  auto out = on.array(p.out);
  sb::scatter(on.context(), on.array(p.index), on.array(p.values), out);
  CHECK(difference(on.read(out), reference::scatter(p.index, p.values, p.out)) == "");
}

/// Numbers in and around the bins, each edge with its neighbours, and the edge values.
inline std::vector<double> numbers_around(const std::vector<double>& edges, std::size_t more) {
  std::vector<double> x = test::edge_values<double>();
  for (const double edge : edges) {
    x.insert(x.end(), {edge, std::nextafter(edge, -1e300), std::nextafter(edge, 1e300)});
  }
  const std::vector<double> others = order_sensitive<double>(more, 3, 2);
  x.insert(x.end(), others.begin(), others.end());
  return x;
}

template <class Reduction, class Platform>
void check_histograms(const Platform& on, std::size_t more) {
  const auto check = [&](const std::vector<double>& edges, const auto& bins) {
    const std::vector<double> x = numbers_around(edges, more);
    const std::vector<float> weights = order_sensitive<float>(x.size());
    auto out = on.array(std::vector<float>(edges.size() - 1, 99));
    sb::histogram(context_of<Reduction>(on), on.array(x), bins, on.array(weights), out);
    CHECK(difference(on.read(out), reference::histogram(x, edges, weights,
                                                        std::same_as<Reduction, sb::exact>)) == "");
  };
  const auto check_even = [&](double low, double high, std::size_t bins) {
    CAPTURE(bins);
    check(reference::even_edges(low, high, bins), sb::even_bins{low, high});
  };
  check_even(0, 1, 10);
  check_even(-4, 4, 32);
  check_even(-3.3, 2.9, 256);
  check_even(-1, 1, 1);
  check_even(1, 1 + 0x1p-50, 37);  // more bins than doubles
  check_even(0, 0x1p-1070, 50);    // the step rounds to 0
  const double infinity = std::numeric_limits<double>::infinity();
  for (const std::vector<double>& edges :
       {std::vector<double>{-2, -0.0, 0.1, 0.1, 1, 5, 5}, {-infinity, 0, infinity}, {1, 1}}) {
    check(edges, on.array(edges));
  }
}

/// The message of what `call()` throws, then or at the next wait.
template <class Platform, class Call>
std::string refusal(const Platform& on, const Call& call) {
  return test::message_of([&] {
    call();
    sb::synchronize(on.context());
  });
}

template <class Reduction, class Platform>
void check_bad_indices(const Platform& on) {
  const auto ctx = context_of<Reduction>(on);
  auto p = problem_of<float>(indices(5000, 10), 10, 2);
  const auto values = on.array(p.values);
  auto out = on.array(p.out);
  const sb::matrix_view rows{values.data(), 5000, 2};
  const sb::matrix_view out_rows{out.data(), 10, 2};
  const auto singles = on.array(order_sensitive<float>(5000));

  p.index[4999] = 20;
  auto index = on.array(p.index);
  CHECK(refusal(on, [&] { sb::scatter_add(ctx, index, singles, out); }) ==
        "samebits::scatter_add: index[4999] is 20, but out has 20 elements");
  p.index[2500] = std::numeric_limits<std::int32_t>::max();
  index = on.array(p.index);
  CHECK(refusal(on, [&] { sb::scatter_add(ctx, index, rows, out_rows); }) ==
        "samebits::scatter_add: index[2500] is 2147483647, but out has 10 rows");
  p.index[70] = -1;
  index = on.array(p.index);
  CHECK(refusal(on, [&] { sb::scatter_add(ctx, index, singles, out); }) ==
        "samebits::scatter_add: index[70] is negative: -1");
  CHECK(refusal(on, [&] { sb::scatter(ctx, index, singles, out); }) ==
        "samebits::scatter: index[70] is negative: -1");
  CHECK(refusal(on, [&] { sb::scatter(ctx, index, rows, out_rows); }) ==
        "samebits::scatter: index[70] is negative: -1");
  index = on.array(std::vector<std::int32_t>(5000));
  CHECK(refusal(on, [&] { sb::scatter_add(ctx, index, rows, out_rows.row_slice(0, 0)); }) ==
        "samebits::scatter_add: index[0] is 0, but out has 0 rows");
  CHECK(refusal(on, [&] { sb::scatter_add(ctx, index, rows.row_slice(0, 7), out_rows); }) ==
        "samebits::scatter_add: index has 5000 elements but values has 7 rows");
  CHECK(difference(on.read(out), p.out) == "");
}

template <class Platform>
void check_bad_edges(const Platform& on) {
  const auto x = on.array(std::vector<double>{1, 2});
  const auto weights = on.array(std::vector<float>{1, 2});
  auto out = on.array(std::vector<float>{7, 8});
  const auto with = [&](const std::vector<double>& edges) {
    const auto bins = on.array(edges);
    return refusal(on, [&] { sb::histogram(on.context(), x, bins, weights, out); });
  };
  CHECK(with({0, 2, 1.5}) == "samebits::histogram: edges[2] is 1.5, which is below edges[1], 2");
  CHECK(with({std::nan(""), 2, 1}) == "samebits::histogram: edges[0] is NaN");
  CHECK(with({0, 1}) == "samebits::histogram: edges has 2 elements; for 2 bins it must have 3");
  CHECK(on.read(out) == std::vector<float>{7, 8});
}

template <class Platform>
void check_empty_input(const Platform& on) {
  for (const std::size_t width : {1U, 3U}) {
    const auto p = problem_of<float>({}, 4, width);
    CHECK(difference(added<sb::fixed_tree>(on, p), p.out) == "");
    CHECK(added<sb::fixed_tree>(on, problem_of<float>({}, 0, width)).empty());
  }
  auto out = on.array(std::vector<float>{7, 8});
  const auto none = on.array(std::vector<float>{});
  sb::scatter(on.context(), on.array(std::vector<std::int32_t>{}), none, out);
  sb::scatter_add(on.context(), on.array(std::vector<std::int32_t>{1}),
                  sb::matrix_view{none.data(), 1, 0}, sb::matrix_view{out.data(), 2, 0});
  CHECK(on.read(out) == std::vector<float>{7, 8});
  sb::histogram(on.context(), on.array(std::vector<double>{}), sb::even_bins{0, 1}, none, out);
  CHECK(difference(on.read(out), std::vector<float>(2)) == "");
}

}  // namespace scatter_test
