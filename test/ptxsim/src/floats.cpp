#include "floats.hpp"

namespace ptxsim {

const FloatFormat& formatOf(Ty type) {
  switch (type) {
    case Ty::F16:
    case Ty::F16x2:
      return kF16;
    case Ty::BF16:
    case Ty::BF16x2:
      return kBF16;
    case Ty::F32:
      return kF32;
    case Ty::TF32:
      return kTF32;
    case Ty::E4M3x2:
      return kE4M3;
    case Ty::E5M2x2:
      return kE5M2;
    default:
      return kF64;
  }
}

u64 encodeFloat(const FloatFormat& format, bool negative, u64 magnitude, int exponent,
                Round round) {
  const u64 sign = negative ? format.signBit() : 0;
  if (magnitude == 0) return sign;
  const int scale = std::max(int(std::bit_width(magnitude)) - 1 + exponent, format.minExponent());
  const int dropped = std::min(scale - format.fractionBits - exponent, 65);
  const bool outward = round == (negative ? Round::Down : Round::Up);
  const bool nearest = round == Round::Nearest || round == Round::NearestAway;

  u64 kept = dropped > 0 ? u64(u128(magnitude) >> dropped) : magnitude << -dropped;
  if (dropped > 0) {
    const u128 half = u128(1) << (dropped - 1);
    const u128 rest = magnitude & (2 * half - 1);
    kept += static_cast<u64>(
        nearest ? rest > half || (rest == half && (round == Round::NearestAway || (kept % 2) != 0))
                : outward && (rest) != 0);
  }
  // The leading bit of `kept` carries into the exponent field.
  const u64 bits = (u64(scale - format.minExponent()) << format.fractionBits) + kept;
  return sign |
         (bits > format.maxFinite ? format.maxFinite + static_cast<u64>(nearest || outward) : bits);
}

u64 narrowFloat(const FloatFormat& format, double value, Round round) {
  if (value != value) return format.nan();
  const u64 bits = bit_cast<u64>(value);
  const u64 fraction = bits & ((u64(1) << 52) - 1);
  const int field = bits >> 52 & 0x7ff;
  if (field == 0x7ff) return (value < 0 ? format.signBit() : 0) | (format.maxFinite + 1);
  return encodeFloat(format, (bits >> 63) != 0, fraction | u64(field != 0) << 52,
                     std::max(field, 1) - 1075, round);
}

double widenFloat(const FloatFormat& format, u64 bits) {
  if (format.fractionBits == kF64.fractionBits) return bit_cast<double>(bits);
  const u64 magnitude = bits & format.nan();
  const u64 hidden = u64(1) << format.fractionBits;
  double value;
  if (magnitude > format.maxFinite) {
    value = (magnitude % hidden) != 0 ? NAN : INFINITY;
  } else {
    const int field = magnitude >> format.fractionBits;
    const int exponent = std::max(field, 1) - 1 + format.minExponent() - format.fractionBits;
    value = double(magnitude % hidden + (field != 0 ? hidden : 0)) *
            bit_cast<double>(u64(exponent + 1023) << 52);
  }
  return (bits & format.signBit()) != 0 ? -value : value;
}

double sumRoundedToOdd(double a, double b) {
  const double sum = a + b;
  const double share = sum - a;
  const double error = (a - (sum - share)) + (b - share);
  const u64 bits = bit_cast<u64>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits % 2) != 0) return sum;
  return bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

}  // namespace ptxsim
