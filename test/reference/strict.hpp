// The functions of strict<T> that differ from C's, or that settle what C leaves open. For the
// others, the C library is the reference.
#pragma once

#include <cmath>

namespace reference::strict {

using std::abs;
using std::ceil;
using std::fabs;
using std::floor;
using std::fmod;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::ldexp;
using std::round;
using std::sqrt;
using std::trunc;

template <class T>
bool signbit(T x) {
  return !std::isnan(x) && std::signbit(x);
}

template <class T>
T copysign(T magnitude, T sign) {
  return strict::signbit(sign) ? -std::fabs(magnitude) : std::fabs(magnitude);
}

template <class T>
T fmin(T a, T b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}

template <class T>
T fmax(T a, T b) {
  return std::isnan(a) || b > a || (a == b && std::signbit(a)) ? b : a;
}

}  // namespace reference::strict
