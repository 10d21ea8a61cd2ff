// Pinned answers of pow, hypot and atan2. test/math confirms the same results with MPFR.
#pragma once

#include <array>
#include <cstdint>

#include <samebits/algorithm/bivariate.hpp>

#include "golden/harness.hpp"
#include "math/bivariate_pairs.hpp"
#include "reference/bivariate.hpp"

namespace golden::bivariate {

template <class Platform, class Bulk>
void function_case(Platform& on, const char* name, const std::array<std::uint64_t, 2>& pinned,
                   const Bulk& bulk, double (*definition)(double, double)) {
  static const auto floats = bivariate_test::golden_arguments<float>();
  static const auto doubles = bivariate_test::golden_arguments<double>();
  const auto results = [&](const auto& all) {
    auto values = on.array(all.first);
    bulk(values, on.array(all.second));
    return values;
  };
  on.check(name, pinned[0], results(floats));
  on.check(name, pinned[1], results(doubles), [&] { return doubles.map(definition); });
}

#define SAMEBITS_PIN(name, of_floats, of_doubles) \
  function_case(                                  \
      on, #name, {of_floats, of_doubles},         \
      [&](auto& a, const auto& b) { samebits::name(ctx, a, b, a); }, reference::math::name)

template <class Platform>
void run(Platform& on) {
  const auto ctx = on.context();
  SAMEBITS_PIN(pow, 0xf2186fd56d0e783f, 0xf70ec7f3145df499);
  SAMEBITS_PIN(hypot, 0x53d93243b05e9955, 0x5be25a36f27ac0ea);
  SAMEBITS_PIN(atan2, 0xb609e512449abcb3, 0x516d3d2177dc3318);
}

#undef SAMEBITS_PIN

}  // namespace golden::bivariate
