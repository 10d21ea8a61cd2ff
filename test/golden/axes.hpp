// Pinned answers of reductions and scans over axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/statistics.hpp>

#include "golden/harness.hpp"
#include "reference/axes.hpp"
#include "reference/scan.hpp"
#include "reference/statistics.hpp"
#include "support/data.hpp"

namespace golden::axes {

namespace sb = samebits;

/// `of_line` of each line of a 5 x 3 x 7 x 11 tensor.
template <class T, class OfLine>
auto each_line(const std::vector<T>& x, const std::vector<bool>& is_reduced,
               const OfLine& of_line) {
  std::vector<decltype(of_line(x))> results;
  for (const auto& places : reference::axis_lines({5, 3, 7, 11}, is_reduced)) {
    results.push_back(of_line(reference::picked(x, places)));
  }
  return results;
}

template <class T, class Platform>
void real_cases(Platform& on, const char* name, const std::uint64_t (&pinned)[3]) {
  using line = std::vector<T>;
  const line values = test::order_sensitive<T>(5 * 3 * 7 * 11);
  const auto given = on.array(values);
  const sb::tensor_view x{given, {5, 3, 7, 11}};

  auto sums = on.template zeros<T>(3);
  sb::axis_sum(on.context(), x, {0, 2, 3}, sums);
  on.check(name, pinned[0], sums, [&] {
    return each_line(values, {true, false, true, true},
                     [](const line& each) { return reference::tree_sum(each); });
  });

  auto variances = on.template zeros<T>(3 * 11);
  sb::axis_variance(on.context(), x, {0, 2}, sb::tensor_view{variances, {3, 11}}, 1);
  on.check(name, pinned[1], variances, [&] {
    return each_line(values, {true, false, true, false},
                     [](const line& each) { return reference::statistics<T>{}.variance(each, 1); });
  });

  auto prefixes = on.template zeros<T>(values.size());
  sb::axis_inclusive_scan(on.context(), x.reshaped({105, 11}), 0,
                          sb::tensor_view{prefixes, {105, 11}});
  on.check(name, pinned[2], prefixes, [&] {
    const auto columns = each_line(values, {true, true, true, false}, [](const line& each) {
      return reference::inclusive_scan<T>(each, reference::plus{});
    });
    line all(values.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = columns[i % 11][i / 11];
    return all;
  });
}

template <class Platform>
void run(Platform& on) {
  real_cases<float>(on, "axes of floats",
                    {0x4eec1235ebfb8188, 0x671ea2e8ca761a67, 0xacc1416bdb1a1bc8});
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  real_cases<double>(on, "axes of doubles",
                     {0xa9cad86ef2b2dbc5, 0xbc9ee7157ef820bf, 0x9f0db3e85e3aba4a});
#endif
  const auto values = test::order_sensitive<std::int64_t>(5 * 3 * 7 * 11);
  const auto given = on.array(values);
  auto means = on.template zeros<double>(7);
  sb::axis_mean(on.context(), sb::tensor_view{given, {5, 3, 7, 11}}, {0, 1, 3}, means);
  on.check("means of integers", 0xd8ff2cd730252463, means, [&] {
    return each_line(values, {true, true, false, true}, reference::integer_mean<std::int64_t>);
  });
}

}  // namespace golden::axes
