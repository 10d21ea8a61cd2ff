// Other libraries' functions of two arguments, over arrays whose size is a multiple of 16.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace bench::peers {

template <class T>
using call_on_pairs = void (*)(std::span<const T> a, std::span<const T> b, std::span<T> out);

template <class T>
struct pair_function {
  std::string_view function;
  std::string_view library;
  call_on_pairs<T> apply;
};

/// "glibc", "libmvec" and "SLEEF", as in math_peers.hpp.
template <class T>
std::vector<pair_function<T>> pair_functions();

}  // namespace bench::peers
