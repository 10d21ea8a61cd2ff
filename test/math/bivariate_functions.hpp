// The library's functions of two arguments in a list that tests can walk.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include <samebits/algorithm/bivariate.hpp>
#include <samebits/context.hpp>
#include <samebits/schedule/sequential.hpp>

namespace bivariate_test {

using one_thread =
    samebits::context<samebits::philox4x32, samebits::fixed_tree, samebits::sequential>;

template <class T>
struct function {
  std::string_view name;
  T (*one)(T, T);
  void (*many)(std::span<const T>, std::span<const T>, std::span<T>);
};

#define SAMEBITS_ENTRY_FOR(name)                                           \
  function<T> {                                                            \
    #name, [](T a, T b) { return samebits::name(a, b); },                  \
        [](std::span<const T> a, std::span<const T> b, std::span<T> out) { \
          samebits::name(one_thread{}, a, b, out);                         \
        }                                                                  \
  }

template <class T>
inline constexpr std::array functions{SAMEBITS_ENTRY_FOR(pow), SAMEBITS_ENTRY_FOR(hypot),
                                      SAMEBITS_ENTRY_FOR(atan2)};

#undef SAMEBITS_ENTRY_FOR

}  // namespace bivariate_test
