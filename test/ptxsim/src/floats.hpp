// Floating-point formats, software rounding, and the device's conventions for NaN and flushing.
#pragma once

#include <xmmintrin.h>

#include <cmath>
#include <limits>

#include "ptx.hpp"

namespace ptxsim {

// The first four are in the order of MXCSR's rounding control.
enum class Round : u32 { Nearest, Down, Up, Zero, NearestAway };

// Holds the host's SSE unit in plain IEEE mode (no FTZ, DAZ or traps) for its lifetime.
class IeeeMode {
 public:
  explicit IeeeMode(Round round = Round::Nearest) : saved_(_mm_getcsr()) {
    _mm_setcsr(0x1f80 | u32(round) << 13);
  }
  ~IeeeMode() { _mm_setcsr(saved_); }
  IeeeMode(const IeeeMode&) = delete;

 private:
  u32 saved_;
};

struct FloatFormat {
  int exponentBits, fractionBits;
  u64 maxFinite;

  [[nodiscard]] constexpr u64 signBit() const { return u64(1) << (exponentBits + fractionBits); }
  [[nodiscard]] constexpr u64 nan() const { return signBit() - 1; }
  [[nodiscard]] constexpr int minExponent() const { return 2 - (1 << (exponentBits - 1)); }
};

constexpr FloatFormat kF64{11, 52, 0x7fefffffffffffff}, kF32{8, 23, 0x7f7fffff},
    kTF32{8, 10, 0x3fbff};
constexpr FloatFormat kF16{5, 10, 0x7bff}, kBF16{8, 7, 0x7f7f}, kE5M2{5, 2, 0x7b},
    kE4M3{4, 3, 0x7e};

// The format of one element of `type`.
const FloatFormat& formatOf(Ty type);

// Rounds +-magnitude * 2^exponent.
u64 encodeFloat(const FloatFormat& format, bool negative, u64 magnitude, int exponent, Round round);

// Rounds a double. A NaN becomes the canonical one.
u64 narrowFloat(const FloatFormat& format, double value, Round round = Round::Nearest);

double widenFloat(const FloatFormat& format, u64 bits);

// a + b rounded to odd, so that narrowing it gives the correctly rounded sum.
double sumRoundedToOdd(double a, double b);

constexpr u64 flushBits(const FloatFormat& format, u64 bits) {
  return ((bits & format.nan()) >> format.fractionBits) != 0 ? bits : bits & format.signBit();
}

template <class T>
inline T flush(T x) {
  return std::fabs(x) < std::numeric_limits<T>::min() ? std::copysign(T(0), x) : x;
}

// .sat: NaN and -0 become +0.
template <class T>
inline T saturate(T x) {
  return x > 0 ? (x < 1 ? x : T(1)) : T(0);
}

// Single precision has one NaN result; double precision keeps payloads.
inline float canonical(float x) { return bit_cast<float>(x != x ? 0x7fffffffu : bit_cast<u32>(x)); }
inline double canonical(double x) { return x; }

// min and max ignore one NaN and order -0 below +0.
template <class T>
inline T minimum(T a, T b) {
  return a != a ? b : b < a || (b == a && std::signbit(b)) ? b : a;
}

template <class T>
inline T maximum(T a, T b) {
  return a != a ? b : b > a || (b == a && std::signbit(a)) ? b : a;
}

}  // namespace ptxsim
