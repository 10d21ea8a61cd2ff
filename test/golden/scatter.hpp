// Pinned answers of scatter_add, histogram and the atomic cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/histogram.hpp>
#include <samebits/algorithm/scatter_add.hpp>

#include "golden/harness.hpp"
#include "reference/scatter.hpp"
#include "scatter/filled_cells.hpp"
#include "scatter/indices.hpp"
#include "support/data.hpp"

namespace golden::scatter {

namespace sb = samebits;

template <class Platform>
void run(Platform& on) {
  constexpr std::size_t count = 3001;
  constexpr std::size_t cells = 200;
  constexpr std::size_t width = 19;
  const auto index = scatter_test::indices<std::int32_t>(count, cells, scatter_test::law::zipf);
  const auto aims = on.array(index);

  const auto sums = [&](std::uint64_t tree, std::uint64_t exact, const std::vector<float>& values) {
    const std::vector<float> start(values.begin(), values.begin() + cells);
    const auto addends = on.array(values);
    auto out = on.array(start);
    sb::scatter_add(on.context(), aims, addends, out);
    on.check("scatter_add", tree, out,
             [&] { return reference::tree_scatter_add(index, values, start); });
    out = on.array(start);
    sb::scatter_add(on.template context<sb::philox4x32, sb::exact>(), aims, addends, out);
    on.check("exact scatter_add", exact, out,
             [&] { return reference::exact_scatter_add(index, values, start); });
  };
  const std::vector<float> values = test::order_sensitive<float>(count, 1, 20);
  sums(0x9a2a6fa9a822ed98, 0xf1f7411bd8fe1cc3, values);
  sums(0xda850f92b96cfa39, 0x86d06abf2607bf48, test::tiny<float>(count));

  const std::vector<float> rows = test::order_sensitive<float>(count * width, 2);
  const std::vector<float> start = test::order_sensitive<float>(cells * width, 3);
  const auto addends = on.array(rows);
  auto out = on.array(start);
  sb::scatter_add(on.context(), aims, sb::matrix_view{addends.data(), count, width},
                  sb::matrix_view{out.data(), cells, width});
  on.check("scatter_add of rows", 0xaaebd28e6d6c993b, out,
           [&] { return reference::tree_scatter_add(index, rows, start, width); });

  std::vector<double> x = test::order_sensitive<double>(count - 2, 4, 2);
  x.insert(x.end(), {0.3, 0.7});  // edges 3 and 7 round to just above these
  auto bins = on.template zeros<float>(10);
  sb::histogram(on.context(), on.array(x), sb::even_bins{0, 1}, on.array(values), bins);
  on.check("histogram", 0xefb70f0ae01a8d6b, bins,
           [&] { return reference::histogram(x, reference::even_edges(0, 1, 10), values); });

  on.check("atomic_exact", 0xebe72b504626c60a,
           scatter_test::totals_of<sb::atomic_exact<float>>(on, cells, index, values),
           [&] { return reference::exact_scatter_add(index, values, std::vector<float>(cells)); });
  on.check("atomic_fixed", 0x5f8a7440289ca3f9,
           scatter_test::totals_of<sb::atomic_fixed<float>>(on, cells, index, values, 0x1p-8F),
           [&] { return reference::fixed_totals(index, values, cells, 0x1p-8F); });
}

}  // namespace golden::scatter
