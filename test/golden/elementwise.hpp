// Pinned answers of the element-wise formulas, and of 16-bit storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "elementwise/calls.hpp"
#include "golden/harness.hpp"
#include "reference/float16.hpp"

namespace golden::elementwise {

template <class T, class Platform>
void formulas_case(Platform& on, std::uint64_t pinned) {
  using elementwise_test::formula_count;
  static const std::vector<T> rows = elementwise_test::hard_inputs<T>();
  const std::size_t n = rows.size() / 3;
  auto inputs = on.array(rows);
  auto out = on.template zeros<T>(formula_count * n);
  auto flags = on.template zeros<std::uint8_t>(n);
  elementwise_test::call_all(on.context(), samebits::tensor_view{inputs, {3, n}},
                             samebits::tensor_view{out, {formula_count, n}},
                             samebits::tensor_view{flags});
  on.check("element-wise formulas", pinned, out,
           [] { return elementwise_test::all_results(rows); });
}

/// A transposed matrix less a column, to bfloat16.
template <class Platform>
void storage_case(Platform& on, std::uint64_t pinned) {
  static const std::vector<float> x = elementwise_test::hard_inputs<float>();
  const auto values = on.array(x);
  const samebits::tensor_view all{values, {59, 51}};
  auto out = on.template zeros<samebits::bfloat16>(x.size());
  samebits::subtract(on.context(), all.transposed(), all.slice(0, 58, 1).transposed(),
                     samebits::tensor_view{out, {51, 59}});
  on.check("subtract to bfloat16", pinned, out, [] {
    std::vector<std::uint16_t> bits(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      bits[i] = reference::bfloat16.rounded(x[i % 59 * 51 + i / 59] - x[58 * 51 + i / 59]);
    }
    return bits;
  });
}

template <class Platform>
void run(Platform& on) {
  formulas_case<float>(on, 0xfd1daed38e8544d8);
  storage_case(on, 0x71efa966931eef98);
#if defined(SAMEBITS_GOLDEN_REFERENCE)
  formulas_case<double>(on, 0x097dec353bf0220c);
#endif
}

}  // namespace golden::elementwise
