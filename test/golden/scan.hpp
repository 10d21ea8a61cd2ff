// Pinned answers of the scans, the axis sums and the segment sums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/axis_sum.hpp>
#include <samebits/algorithm/scan.hpp>
#include <samebits/algorithm/segment_sum.hpp>

#include "golden/harness.hpp"
#include "reference/exact.hpp"
#include "reference/scan.hpp"
#include "support/data.hpp"

namespace golden::scan {

namespace sb = samebits;

/// Ordinary values, with minus zeros at the start, then subnormals, and a NaN near the end.
template <class T>
std::vector<T> mixed(std::size_t count) {
  std::vector<T> x = test::order_sensitive<T>(count, 4, 20);
  const std::vector<T> tiny = test::tiny<T>(400);
  for (std::size_t i = 0; i < tiny.size(); ++i) {
    x[i] = i < 150 ? test::from_bits<T>(test::special<T>::sign) : tiny[i];
  }
  x[count - 3] = test::from_bits<T>(test::special<T>::odd_nan);
  return x;
}

template <class Reduction, class T, class Platform, class Sum>
void axis_cases(Platform& on, std::uint64_t of_rows, std::uint64_t of_columns, const Sum& sum) {
  constexpr std::size_t rows = 70;
  constexpr std::size_t columns = 131;
  const std::vector<T> x = mixed<T>(rows * columns);
  const auto stored = on.array(x);
  const sb::matrix_view matrix{stored.data(), rows, columns};
  const auto ctx = on.template context<sb::philox4x32, Reduction>();
  auto out = on.template zeros<T>(rows);
  sb::row_sums(ctx, matrix, out);
  on.check("row_sums", of_rows, out,
           [&] { return reference::sum_each(reference::rows(x, rows, columns, columns, 1), sum); });
  auto other = on.template zeros<T>(columns);
  sb::column_sums(ctx, matrix, other);
  on.check("column_sums", of_columns, other,
           [&] { return reference::sum_each(reference::rows(x, columns, rows, 1, columns), sum); });
}

template <class Platform>
void run(Platform& on) {
  const auto tree = [](const auto& line) { return reference::tree_sum(line); };
  const auto exact = [](const auto& line) { return reference::exact_sum(line); };
  axis_cases<sb::fixed_tree, float>(on, 0x6fc9974dd30aa8c9, 0x20df3361061ff5e3, tree);
  axis_cases<sb::exact, double>(on, 0x37f679ccafff6bca, 0x9dcc4245c5fe1433, exact);

  const std::vector<float> x = mixed<float>(9001);
  const auto stored = on.array(x);
  const std::vector<int> offsets{0, 0, 7, 200, 265, 400, 403, 520, 520, 8000, 8990, 9001};
  const auto bounds = on.array(offsets);
  auto sums = on.template zeros<float>(offsets.size() - 1);
  sb::segment_sum(on.context(), bounds, stored, sums);
  on.check("segment_sum", 0x737fed223b7fd67d, sums,
           [&] { return reference::sum_each(reference::segments(offsets, x), tree); });

  auto out = on.template zeros<float>(x.size());
  sb::inclusive_scan(on.context(), stored, out);
  on.check("inclusive_scan", 0x505549ee495e0459, out,
           [&] { return reference::inclusive_scan<float>(x, reference::plus{}); });
  sb::exclusive_scan(on.context(), stored, out, 0.3F);
  on.check("exclusive_scan", 0x6d60ee235276a31f, out,
           [&] { return reference::exclusive_scan<float>(x, 0.3F, reference::plus{}); });
}

}  // namespace golden::scan
