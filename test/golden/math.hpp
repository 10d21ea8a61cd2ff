// Pinned answers of the elementary functions. test/math confirms the same results with MPFR.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <samebits/algorithm/elementary.hpp>
#include <samebits/algorithm/transform.hpp>
#include <samebits/math/functions.hpp>

#include "golden/harness.hpp"
#include "math/arguments.hpp"
#include "reference/arctangent.hpp"
#include "reference/math.hpp"
#include "support/data.hpp"

namespace golden::math {

namespace sb = samebits;

/// The rounding error of a product, which a split fma would give as 0.
struct product_error {
  template <class T>
  SAMEBITS_HOST_DEVICE T operator()(T x, T y) const {
    const sb::strict<T> a = x;
    const sb::strict<T> b = y;
    return sb::fma(a, b, -(a * b)).value();
  }
};

template <class T, class Platform>
void fma_case(Platform& on, std::uint64_t pinned) {
  const std::vector<T> x = test::full_range<T>(1001, 1);
  const std::vector<T> y = test::near_one<T>(1001, 2);
  auto out = on.template zeros<T>(x.size());
  sb::transform(on.context(), on.array(x), on.array(y), out, product_error{});
  on.check("fma", pinned, out, [&] {
    std::vector<T> errors = x;
    for (std::size_t i = 0; i < x.size(); ++i) errors[i] = std::fma(x[i], y[i], -(x[i] * y[i]));
    return errors;
  });
}

/// The arguments that some functions' answers are pinned on.
struct sample {
  std::vector<float> floats;
  std::vector<double> doubles;
};

template <bool Wider>
const sample& arguments() {
  static const sample x{math_test::golden_arguments<float>(Wider),
                        math_test::golden_arguments<double>(Wider)};
  return x;
}

/// A bulk call, in place. As a pointer, it lets all functions share one `function_case`.
template <class Platform, class T>
using bulk_call = void (*)(Platform&, decltype(Platform::template zeros<T>(0))&);

template <class Platform>
void function_case(Platform& on, const char* name, const sample& at,
                   const std::array<std::uint64_t, 2>& pinned, bulk_call<Platform, float> of_floats,
                   bulk_call<Platform, double> of_doubles, double (*definition)(double)) {
  const auto results = [&](const auto& x, auto bulk) {
    auto values = on.array(x);
    bulk(on, values);
    return values;
  };
  on.check(name, pinned[0], results(at.floats, of_floats));
  on.check(name, pinned[1], results(at.doubles, of_doubles), [&] {
    std::vector<double> values = at.doubles;
    for (double& value : values) value = reference::math::call(definition, value);
    return values;
  });
}

#define SAMEBITS_BULK(name) [](Platform& where, auto& x) { sb::name(where.context(), x, x); }
#define SAMEBITS_PIN(name, of_floats, of_doubles)                                       \
  function_case<Platform>(on, #name, *at, {of_floats, of_doubles}, SAMEBITS_BULK(name), \
                          SAMEBITS_BULK(name), reference::math::name)

template <class Platform>
void run(Platform& on) {
  const sample* at = &arguments<false>();
  SAMEBITS_PIN(exp, 0xfa1578bb89d48ec6, 0x108c96bd5b11b45f);
  SAMEBITS_PIN(expm1, 0xf46a75b65e155b6d, 0x2091cab675a107dc);
  SAMEBITS_PIN(log, 0x2ac851fec1c28262, 0x45ce5050c52df1db);
  SAMEBITS_PIN(log1p, 0xd4ae342914668b74, 0x638e682e2280962e);
  SAMEBITS_PIN(sin, 0x306de285cfa1b9c5, 0x411e9a5d97098bf8);
  SAMEBITS_PIN(cos, 0x41bc3e2155729a2a, 0xc5dce3f7b5e5629a);
  SAMEBITS_PIN(sinpi, 0x521567d576ecd8d6, 0x205f68d5ff18239d);
  SAMEBITS_PIN(cospi, 0xddbfaf2551f257e3, 0x91ba0bb96765745e);
  SAMEBITS_PIN(tanh, 0x468a8269bc8fa17a, 0xb7640257f70ceea4);
  SAMEBITS_PIN(sigmoid, 0x1ba364ed12677117, 0xd23120a5acc4a2e3);
  SAMEBITS_PIN(erf, 0x247a60e6d3ee22d7, 0xcb48d1e3d4e68a4d);
  SAMEBITS_PIN(sqrt, 0x105626c43b35444b, 0xae1a2a3da6e0e539);
  SAMEBITS_PIN(rsqrt, 0x30d552bc450c5a61, 0x30366b92d358f96b);
  at = &arguments<true>();
  SAMEBITS_PIN(exp2, 0xa14902ae1845ca30, 0x88e55b8246bdcef2);
  SAMEBITS_PIN(log2, 0x605ee26a49306303, 0x6802365569cbee00);
  SAMEBITS_PIN(log10, 0xbd2a5979f316cdee, 0x8c5de4c79e4f464);
  SAMEBITS_PIN(tan, 0xab5cb7e5c76fbf5d, 0x66ed33dcb72e39b9);
  SAMEBITS_PIN(asin, 0x4b21a12f0ef9cd0, 0x7eaab905c26eb6e8);
  SAMEBITS_PIN(acos, 0x43b233a0190de65f, 0x76a37b3784a5549a);
  SAMEBITS_PIN(atan, 0x5485fd22f23aedd9, 0x60c0271f47898b43);
  SAMEBITS_PIN(sinh, 0xa351a5134333ad02, 0xaf66626922f71561);
  SAMEBITS_PIN(cosh, 0xab4e250c4e379f19, 0x2122257ae81b2651);
  SAMEBITS_PIN(asinh, 0x730c880c4acd80f9, 0xc3f48d623fb4e9e7);
  SAMEBITS_PIN(acosh, 0xd49f825ff8f4c309, 0xff9ce8a408ad56df);
  SAMEBITS_PIN(atanh, 0xda2355c7558a1fd4, 0xc926eabf1d725f82);
  SAMEBITS_PIN(erfc, 0x9aa64345e2476768, 0x7f410a97dbb44648);
  SAMEBITS_PIN(cbrt, 0xd612080e75cac31b, 0xd38fd4d5c3e4fa27);
  fma_case<float>(on, 0x2390981f51dd1e2);
  fma_case<double>(on, 0x278a6f2268f5f590);
}

#undef SAMEBITS_PIN
#undef SAMEBITS_BULK

}  // namespace golden::math
