// OpenMP's clauses on strict<T>. With SUM defined, it must not compile.
#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <vector>

#include <samebits/core/operators.hpp>
#include <samebits/core/strict.hpp>

#include "support/data.hpp"

namespace core_strict_openmp {
namespace {

namespace sb = samebits;

/// Whether the least and the greatest have these bits, on any threads and from any first element.
template <class T, class Lesser, class Greater>
bool gives(std::vector<T> x, T least, T greatest, Lesser lesser, Greater greater) {
  using real = sb::strict<T>;
  bool right = true;
  for (std::size_t turn = 0; turn < x.size(); ++turn) {
    std::rotate(x.begin(), x.begin() + 1, x.end());
    for ([[maybe_unused]] const int threads : {1, 2, 3, 7}) {
      real low = 100;
      real high = -100;
#pragma omp parallel for num_threads(threads) reduction(min : low) reduction(max : high)
      for (std::size_t i = 0; i < x.size(); ++i) {
        low = lesser(low, real{x[i]});
        high = greater(high, real{x[i]});
      }
      right = right && test::bits_of(low.value()) == test::bits_of(least) &&
              test::bits_of(high.value()) == test::bits_of(greatest);
    }
  }
  if (!right) std::printf("wrong for %g to %g\n", double{least}, double{greatest});
  return right;
}

template <class T>
bool extremes_hold() {
  const T odd = test::from_bits<T>(test::special<T>::odd_nan);
  const T nan = test::from_bits<T>(test::special<T>::nan);
  const auto skips_nan = [&](auto lesser, auto greater) {
    return gives<T>({3, odd, -2, 5, 1}, -2, 5, lesser, greater) &&
           gives<T>({200, 300}, 100, 300, lesser, greater) &&
           gives<T>({-200, -300}, -300, -100, lesser, greater) &&
           gives<T>({0, -T{0}, odd, -T{0}}, 0, 0, lesser, greater) &&
           gives<T>({odd, odd}, 100, -100, lesser, greater);
  };
  return skips_nan([](auto a, auto b) { return std::min(a, b); },
                   [](auto a, auto b) { return std::max(a, b); }) &&
         skips_nan([](auto a, auto b) { return fmin(a, b); },
                   [](auto a, auto b) { return fmax(a, b); }) &&
         gives<T>({3, odd, -2, 5}, nan, nan, sb::minimum{}, sb::maximum{});
}

}  // namespace
}  // namespace core_strict_openmp

int main() {
#if defined(SUM)
  samebits::strict<double> total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 9; ++i) total += i;
#endif
  using core_strict_openmp::extremes_hold;
  return extremes_hold<float>() && extremes_hold<double>() ? 0 : 1;
}
