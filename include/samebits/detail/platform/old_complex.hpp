// Before release 16, libc++ would compile std::complex<strict<T>> with formulas of its own: its
// product recovers infinities, and its `abs` is `hypot`. Later ones agree with libstdc++, or
// refuse.
#pragma once

#include <samebits/core/config.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/platform/convert.hpp>

#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 16000

_LIBCPP_BEGIN_NAMESPACE_STD
template <class T>
class _LIBCPP_TEMPLATE_VIS complex;
_LIBCPP_END_NAMESPACE_STD

template <samebits::real T>
class std::complex<samebits::strict<T>> {
  static_assert(sizeof(T) == 0,
                "samebits: this libc++ gives std::complex<strict<T>> other bits; use libc++ 19 or "
                "libstdc++, or std::complex<T> with samebits::multiply");
};

#endif
