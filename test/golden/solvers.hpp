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
#include <samebits/math/complex.hpp>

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

  const sb::fp_scope scope;
  const auto z = recast<std::complex<double>>(terms);
  std::vector<std::complex<double>> products;
  for (std::size_t i = 0; i < 200; i += 2) products.push_back(sb::multiply(z[i], z[i + 1]));
  const auto by_formula = [&](bool divides) {
    std::vector<double> parts;
    for (const double* t = terms.data(); t != terms.data() + 400; t += 4) {
      const double norm = divides ? t[2] * t[2] + t[3] * t[3] : 1;
      for (const double part :
           reference::complex_product(t[0], t[1], t[2], divides ? -t[3] : t[3])) {
        parts.push_back(part / norm);
      }
    }
    return parts;
  };
  on.check("multiply", 0x24d05064e84329ea, recast<double>(products),
           [&] { return by_formula(false); });

#if !defined(_LIBCPP_VERSION) || _LIBCPP_VERSION >= 190000  // before, these do not compile
  const auto w = recast<std::complex<sb::strict<double>>>(terms);
  std::vector<std::complex<sb::strict<double>>> results[2];
  for (std::size_t i = 0; i < 200; i += 2) {
    results[0].push_back(w[i] * w[i + 1]);
    results[1].push_back(w[i] / w[i + 1]);
  }
  on.check("strict complex product", 0x24d05064e84329ea, recast<double>(results[0]),
           [&] { return by_formula(false); });
  on.check("strict complex quotient", 0x395ae7d62659613f, recast<double>(results[1]),
           [&] { return by_formula(true); });
#endif
}

}  // namespace golden::solvers
