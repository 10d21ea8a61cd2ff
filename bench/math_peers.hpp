// Other libraries' elementary functions, over arrays whose size is a multiple of 16.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace bench::peers {

template <class T>
struct array_function {
  std::string_view function;
  std::string_view library;
  void (*apply)(std::span<const T> x, std::span<T> out);
  /// For "glibc", the same loop, kept from being vectorised.
  void (*one_by_one)(std::span<const T> x, std::span<T> out) = nullptr;
};

/// First comes "glibc", a loop over the C library. From AVX2 on there are also "libmvec", glibc's
/// 4-ulp vector functions, and "SLEEF", its functions of 1 ulp or better (1.5 for erfc).
template <class T>
std::vector<array_function<T>> elementary_functions();

}  // namespace bench::peers
