// strict<T> in a file that is built with -ffast-math, on a thread that flushes subnormals.
#include <cstddef>
#include <cstdio>
#include <type_traits>
#include <vector>

#include <samebits/core/strict.hpp>

#include "support/flushing.hpp"

namespace {

namespace sb = samebits;

template <class T>
bool keeps_subnormals() {
  using number = sb::strict<T>;
  using other = std::conditional_t<sizeof(T) == 4, double, float>;
  struct formula {
    const char* name;
    number (*of)(number, number);
  };
  const formula formulas[] = {
      {"a + b", [](number a, number b) { return a + b; }},
      {"a - b", [](number a, number b) { return a - b; }},
      {"a * b", [](number a, number b) { return a * b; }},
      {"a / b", [](number a, number b) { return a / b; }},
      {"sqrt", [](number a, number b) { return a < b ? sqrt(abs(a)) : -b; }},
      {"conversion", [](number a, number /*b*/) { return number{static_cast<other>(a)}; }}};
  const std::vector<T> x = test::from_every_binade<T>(sizeof(T) == 4 ? 4 : 20);
  const std::size_t n = x.size();
  bool kept = true;
  for (const formula& each : formulas) {
    const std::size_t changed = test::changed_by_flushing(
        n * n, [&](std::size_t i) { return each.of(x[i / n], x[i % n]).value(); });
    std::printf("%zu bytes, %s: flushing changes %zu results\n", sizeof(T), each.name, changed);
    kept = kept && changed == 0;
  }
  return kept;
}

}  // namespace

int main() {
  const test::in_mode flushing{test::fp_modes[1]};
  const sb::strict s = 1e-20F;
  const bool right = test::bits_of((s * s / s / s).value()) == 0x3f7fffa7;
  return keeps_subnormals<float>() && keeps_subnormals<double>() && right ? 0 : 1;
}
