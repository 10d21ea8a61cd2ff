// Pinned answers of strict<T>'s operators and exact functions, at the edges of the range.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/digest.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/core/strict.hpp>

#include "core/strict_formulas.hpp"
#include "golden/harness.hpp"

namespace golden::strict {

namespace sb = samebits;

/// A global constant, which device code can use only by value.
inline constexpr sb::strict<double> third = sb::strict{1.0} / 3;

template <class T>
struct arguments {
  T x;
  T y;
  int k;
  int formula;
};

struct one_formula {
  template <class T>
  SAMEBITS_HOST_DEVICE sb::strict<T> operator()(const arguments<T>& given) const {
    using N = sb::strict<T>;
    using M = sb::strict<test::other_precision<T>>;
    const N x = given.x;
    const N y = given.y;
    const int k = given.k;
    int left = given.formula;
#define SAMEBITS_PICK(formula) \
  if (left-- == 0) return formula;
    SAMEBITS_EACH_FORMULA(SAMEBITS_PICK)
#undef SAMEBITS_PICK
    return N(fabs(third) * third);
  }
};

/// The results stay strict, so the digest meets whichever NaN the processor makes.
template <class T, class Platform>
void formula_case(Platform& on, std::uint64_t pinned) {
  const test::formula_arguments<T> given;
  std::vector<arguments<T>> all;
  for (std::size_t i = 0; i < given.x.size(); ++i) {
    for (std::size_t f = 0; f < test::formula_count; ++f) {
      all.push_back({given.x[i], given.y[i], given.k[i], static_cast<int>(f)});
    }
  }
  all.push_back({0, 0, 0, -1});
  auto out = on.template zeros<sb::strict<T>>(all.size());
  sb::transform(on.context(), on.array(all), out, one_formula{});
  on.check("strict formulas", pinned, sb::digest(on.context(), out), [&] {
    std::vector<T> results = reference::strict::formula_results(given);
    results.push_back(static_cast<T>(1.0 / 3 * (1.0 / 3)));
    return reference::digest(results);
  });
}

template <class Platform>
void run(Platform& on) {
  formula_case<float>(on, 0x257b1f17978683ac);
  formula_case<double>(on, 0x7fcfeb21a1beb9f3);
}

}  // namespace golden::strict
