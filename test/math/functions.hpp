// The library's elementary functions in a list that tests can walk.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include <samebits/algorithm/elementary.hpp>
#include <samebits/context.hpp>
#include <samebits/schedule/sequential.hpp>

// clang-format off
#define SAMEBITS_EACH_FUNCTION(each)                                                        \
  each(exp) each(exp2) each(expm1) each(log) each(log2) each(log10) each(log1p)             \
  each(sin) each(cos) each(tan) each(sinpi) each(cospi) each(asin) each(acos) each(atan)    \
  each(sinh) each(cosh) each(tanh) each(asinh) each(acosh) each(atanh)                      \
  each(sigmoid) each(erf) each(erfc) each(sqrt) each(rsqrt) each(cbrt)
// clang-format on

namespace math_test {

using one_thread =
    samebits::context<samebits::philox4x32, samebits::fixed_tree, samebits::sequential>;

template <class T>
struct function {
  std::string_view name;
  T (*one)(T);
  void (*many)(std::span<const T>, std::span<T>);
};

#define SAMEBITS_LIST_ENTRY(name)                   \
  function<T>{                                      \
      #name, [](T x) { return samebits::name(x); }, \
      [](std::span<const T> x, std::span<T> out) { samebits::name(one_thread{}, x, out); }},

template <class T>
inline constexpr std::array functions{SAMEBITS_EACH_FUNCTION(SAMEBITS_LIST_ENTRY)};

#undef SAMEBITS_LIST_ENTRY

}  // namespace math_test
