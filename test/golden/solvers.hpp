// Pinned answers of the sparse product, scatter_plan, sums and complex numbers.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/dot.hpp>
#include <samebits/algorithm/matmul.hpp>
#include <samebits/algorithm/scatter_plan.hpp>
#include <samebits/algorithm/sums.hpp>

#include "golden/harness.hpp"
#include "reference/scatter.hpp"
#include "reference/solvers.hpp"
#include "solvers/inputs.hpp"
#include "support/data.hpp"

namespace golden::solvers {

namespace sb = samebits;

template <class Platform>
void run(Platform& on) {
  using solvers_test::address_of;
  using solvers_test::recast;
  solvers_test::sparse_problem<double> p{solvers_test::ragged(120, 9), 90};
  p.x[0] = test::tiny<double>(1)[0];
  const auto starts = on.array(p.starts);
  const auto columns = on.array(p.columns);
  const auto values = on.array(p.values);
  const auto x = on.array(p.x);
  auto y = on.template zeros<double>(120);
  sb::matmul(on.context(), sb::csr_view{starts, columns, values, 90}, x, y);
  on.check("sparse product", 0xc64d63a75bde688a, y,
           [&] { return reference::sparse_product(p.starts, p.columns, p.values, p.x); });

  auto cells = on.array(p.x);
  sb::scatter_add(on.context(), sb::scatter_plan{on.context(), columns, 90}, values, cells);
  on.check("scatter_add by a plan", 0xb93e4666c70fc75c, cells,
           [&] { return reference::tree_scatter_add(p.columns, p.values, p.x); });

  const std::vector<double> terms = test::order_sensitive<double>(std::size_t{6} * 701, 3);
  const auto table = on.array(recast<std::array<double, 3>>(terms));
  auto calls = on.template zeros<int>(table.size());
  const solvers_test::table_row<double, 3> row{address_of(table), address_of(calls)};
  on.check("sums", 0xa3de3dcb76da99b1, sb::sums(on.context(), table.size(), row),
           [&] { return reference::sums(terms, 3); });

  const std::vector<double> factors = test::order_sensitive<double>(terms.size(), 4);
  const auto left = on.array(terms);
  const auto right = on.array(factors);
  const auto complex = [](const auto& parts) {
    return sb::range_view{reinterpret_cast<const std::complex<double>*>(address_of(parts)),
                          parts.size() / 2};
  };
  on.check("dotc", 0x1c6944d109eb489c,
           solvers_test::numbers_of<double>(sb::dotc(on.context(), complex(left), complex(right))),
           [&] { return reference::complex_dot(terms, factors, true); });
}

}  // namespace golden::solvers
