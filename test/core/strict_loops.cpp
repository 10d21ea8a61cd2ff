// strict<T> in loops that a compiler may vectorise, under whatever flags this file is given. It is
// linked with strict_expected.cpp. ATTRIBUTES go on each function that computes, and FAST_BY_PRAGMA
// turns fast math on before the library's header.
#if defined(FAST_BY_PRAGMA)
#pragma GCC optimize("Ofast")
#endif
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"  // as running_total means it to
#endif
#if !defined(ATTRIBUTES)
#define ATTRIBUTES
#endif

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

#include <samebits/core/fp_scope.hpp>
#include <samebits/core/strict.hpp>

#include "core/strict_formulas.hpp"
#include "support/fp_modes.hpp"

extern template std::vector<float> reference::strict::formula_results(
    const test::formula_arguments<float>&);
extern template std::vector<double> reference::strict::formula_results(
    const test::formula_arguments<double>&);

namespace core_strict_loops {
namespace {

namespace sb = samebits;
using test::bits_of;
using real = sb::strict<double>;

template <class T>
constexpr bool has_bits(sb::strict<T> x, std::uint64_t bits) {
  return __builtin_bit_cast(sb::detail::bits_t<T>, x.value()) == bits;
}

constexpr real third = real{1} / 3;
constexpr real least = ldexp(real{1}, -1074);
static_assert(has_bits(third * 3 - 1, 0) && has_bits(5 / real{3}, 0x3ffaaaaaaaaaaaab));
static_assert(has_bits(-(third - third), 1ULL << 63) && has_bits(3 * least / 2, 2));

int failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) std::printf("wrong: %s\n", what);
  failures += holds ? 0 : 1;
}

template <class T>
ATTRIBUTES __attribute__((noinline)) void compute(const sb::strict<T>* xs, const sb::strict<T>* ys,
                                                  const int* ks, std::size_t n, T* out) {
  using N = sb::strict<T>;
  using M = sb::strict<test::other_precision<T>>;
#define SAMEBITS_LOOP(formula)            \
  for (std::size_t i = 0; i < n; ++i) {   \
    [[maybe_unused]] const N x = xs[i];   \
    [[maybe_unused]] const N y = ys[i];   \
    [[maybe_unused]] const int k = ks[i]; \
    out[i] = static_cast<T>(formula);     \
  }                                       \
  out += n;
  SAMEBITS_EACH_FORMULA(SAMEBITS_LOOP)
#undef SAMEBITS_LOOP
}

/// How many plain products fuse with the strict sum that they are given to.
template <class T>
ATTRIBUTES __attribute__((noinline)) int fused_operands(const T* x, const T* y, std::size_t n) {
  int fused = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const sb::strict<T> product = x[i] * y[i];
    fused += product - 1 != sb::strict{x[i]} * y[i] - 1 ? 1 : 0;
  }
  return fused;
}

template <class T>
void check_formulas() {
  const test::formula_arguments<T> given;
  const std::vector<T> expected = reference::strict::formula_results(given);
  const std::vector<sb::strict<T>> x(given.x.begin(), given.x.end());
  const std::vector<sb::strict<T>> y(given.y.begin(), given.y.end());
  const std::size_t n = x.size();
  const auto check = [&](const char* mode) {
    std::vector<T> results(expected.size());
    compute(x.data(), y.data(), given.k.data(), n, results.data());
    for (std::size_t f = 0; f < test::formula_count; ++f) {
      for (std::size_t i = 0; i < n; ++i) {
        const test::pattern got = bits_of(results[f * n + i]);
        if (got == bits_of(expected[i * test::formula_count + f])) continue;
        std::printf("%s, x = %s and y = %s give %s: ", mode, bits_of(x[i]).text().c_str(),
                    bits_of(y[i]).text().c_str(), got.text().c_str());
        expect(false, test::formula_names[f]);
        break;
      }
    }
  };
  check("by default");
  expect(fused_operands(test::near_one<T>(99, 1).data(), test::near_one<T>(99, 2).data(), 99) == 0,
         "a plain product as an operand");

  const test::in_mode flushing{test::fp_modes[1]};
#if defined(__FAST_MATH__) || defined(SAMEBITS_GUARDED_STRICT)
  check("flushing");
#endif
  const sb::fp_scope scope;
  check("in a scope");
}

ATTRIBUTES __attribute__((noinline)) real returned_from_scope(real x) {
  const sb::fp_scope scope;
  return x * 3 + x;
}

/// The same formula comes before the scope, and the result is needed only on a rare path after it.
ATTRIBUTES __attribute__((noinline)) void read_in_scope(double x, bool wanted, double* out) {
  out[0] = (real{x} + x).value();
  double sum = 0;
  {
    const sb::fp_scope scope;
    sum = (real{x} + x).value();
  }
  if (__builtin_expect(static_cast<long>(wanted), 0) != 0) out[1] = sum;
}

void check_scopes() {
  const test::in_mode flushing{test::fp_modes[1]};
  const double x = test::from_bits<double>(1);
  expect(bits_of(returned_from_scope(x)) == 4, "a result that a scope returns");
  double out[2] = {};
  read_in_scope(x, bits_of(x) == 1, out);
  expect(bits_of(out[1]) == 2, "a value that is read in a scope");
}

/// Each row needs the next column of the row before, which is right only in the written order.
ATTRIBUTES __attribute__((noinline)) void sweep(const real* from, real* to, int n) {
  for (int row = 1; row < n; ++row) {
    for (int column = 0; column < n - 1; ++column) {
      const real above = from[(row - 1) * n + column + 1];
      to[row * n + column] = above + 1;
    }
  }
}

ATTRIBUTES __attribute__((noinline)) real running_total(const double* x, std::size_t n) {
  real total = 0;
#if defined(__clang__)
#pragma clang loop vectorize(enable)
#endif
  for (std::size_t i = 0; i < n; ++i) total += x[i];
  return total;
}

void check_order() {
  const std::vector<double> x = test::order_sensitive<double>(500);
  volatile double total = 0;
  for (const double term : x) total = total + term;
  expect(bits_of(running_total(x.data(), x.size())) == bits_of(+total), "a running total");

  const int n = test::from_bits<int>(16);
  std::vector<real> grid(256, 0);
  real* same = grid.data();
  asm("" : "+r"(same));
  sweep(grid.data(), same, n);
  expect(grid[240] == 15, "a sweep in place");
}

}  // namespace
}  // namespace core_strict_loops

int main() {
  using namespace core_strict_loops;
  const test::in_mode keeping{test::fp_modes[0]};
  check_formulas<float>();
  check_formulas<double>();
  check_scopes();
  check_order();
  return failures == 0 ? 0 : 1;
}
