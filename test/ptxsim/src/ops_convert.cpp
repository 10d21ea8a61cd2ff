// cvt in all its forms.
#include "decoder.hpp"
#include "floats.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

// Packed into Op::mode.
struct Conversion {
  Ty to, from;
  u8 round;
  bool integral : 1, ftz : 1, sat : 1, relu : 1, finite : 1;
  u8 unused : 3;
};

int elementsIn(Ty type) {
  return isHalfPair(type) || type == Ty::E4M3x2 || type == Ty::E5M2x2 ? 2 : 1;
}

i128 integerValue(Ty type, u64 bits) {
  const int spare = 64 - 8 * sizeOf(type);
  return isSigned(type) ? i128(i64(bits << spare) >> spare) : i128(bits << spare >> spare);
}

u64 clampToInteger(Ty type, i128 value) {
  const i128 limit = i128(1) << (8 * sizeOf(type) - static_cast<int>(isSigned(type)));
  return std::clamp<i128>(value, isSigned(type) ? -limit : 0, limit - 1);
}

// The host is always rounding to nearest here.
template <class T>
T roundToIntegral(T x, Round round) {
  if (round == Round::Nearest) return std::rint(x);
  return round == Round::Down ? std::floor(x) : round == Round::Up ? std::ceil(x) : std::trunc(x);
}

// Converts one element.
u64 convert(Conversion c, u64 bits) {
  const Round round = Round(c.round);
  const FloatFormat& format = formatOf(c.to);
  if (isInteger(c.from)) {
    i128 value = integerValue(c.from, bits);
    if (isInteger(c.to)) return clampToInteger(c.to, value);
    if (c.sat) value = std::clamp<i128>(value, 0, 1);
    return encodeFloat(format, value < 0, value < 0 ? -value : value, 0, round);
  }

  double x =
      widenFloat(formatOf(c.from), c.ftz && c.from == Ty::F32 ? flushBits(kF32, bits) : bits);
  if (c.integral) x = roundToIntegral(x, round);
  if (isInteger(c.to)) {
    if (x == x) return clampToInteger(c.to, i128(std::clamp(x, -0x1p64, 0x1p64)));
    return c.from == Ty::F64 || sizeOf(c.to) == 8
               ? integerValue(c.to, u64(1) << (8 * sizeOf(c.to) - 1))
               : 0;
  }
  if (c.sat) x = saturate(x);
  if (c.relu && x <= 0) x = 0;
  if (c.to == Ty::F64)
    return bit_cast<u64>(x != x && c.from == Ty::F32 ? double(bit_cast<float>(u32(bits))) : x);
  u64 result = narrowFloat(format, x, round);
  if (c.finite && x == x)
    result = (result & format.signBit()) | std::min(result & format.nan(), format.maxFinite);
  if (c.ftz && c.to == Ty::F32) result = flushBits(kF32, result);
  return c.to == Ty::TF32 ? result << 13 : result;
}

// The slow path. With two sources, the first goes to the upper half.
void convertAny(Warp& warp, const Op& op, u32 lanes) {
  const auto c = bit_cast<Conversion>(op.mode);
  const int toBits = 4 * sizeOf(c.to);
  const int fromBits = 4 * sizeOf(c.from);  // of an element of a pair
  forEachLane(lanes, [&](int l) {
    const u64 a = op.s[0].wide() ? warp.at<u64>(op.s[0])[l] : warp.at<u32>(op.s[0])[l];
    u64 result;
    if (elementsIn(c.to) == 1)
      result = convert(c, a);
    else if (op.s[1])
      result = convert(c, a) << toBits | convert(c, warp.at<u32>(op.s[1])[l]);
    else
      result = convert(c, a >> fromBits) << toBits | convert(c, a);
    if (op.d[0].wide())
      warp.at<u64>(op.d[0])[l] = result;
    else
      warp.at<u32>(op.d[0])[l] = result;
  });
}

template <class F>
Handler withAnyInteger(Ty type, F f) {
  switch (sizeOf(type)) {
    case 1:
      return isSigned(type) ? f(i8{}) : f(u8{});
    case 2:
      return isSigned(type) ? f(i16{}) : f(u16{});
    case 4:
      return isSigned(type) ? f(i32{}) : f(u32{});
    default:
      return f(u64{});
  }
}

template <class To, class From>
Handler cast() {
  return lanewise<To, From>([](From a) { return To(a); });
}

Round roundingOf(u32 mode) { return Round(bit_cast<Conversion>(mode).round); }

template <class To, class From>
void floatToInteger(Warp& warp, const Op& op, u32 lanes) {
  using Limits = std::numeric_limits<To>;
  mapLanes<To, From>(warp, op, lanes, [mode = op.mode](From a) {
    const double x = roundToIntegral<double>(a, roundingOf(mode));
    constexpr auto kHalfRange = Limits::max() / 2 + 1;
    if (x > double(Limits::min()) - 1 && x < 2.0 * kHalfRange) return To(x);
    return To(convert(bit_cast<Conversion>(mode), toWord(a)));
  });
}

template <class T>
Handler fastFromFloat(Conversion c) {
  if (c.to == c.from)
    return lanewise<T, T>(
        [](T a, u32 mode) { return canonical(roundToIntegral(a, roundingOf(mode))); });
  if (c.to == Ty::S32) return floatToInteger<i32, T>;
  if (c.to == Ty::U32) return floatToInteger<u32, T>;
  if (c.to == Ty::S64) return floatToInteger<i64, T>;
  return c.to == Ty::U64 ? floatToInteger<u64, T> : Handler();
}

template <class T>
Handler fastToFloat(Ty from) {
  if (from == Ty::S32) return cast<T, i32>();
  if (from == Ty::U32) return cast<T, u32>();
  if (from == Ty::S64) return cast<T, i64>();
  if (from == Ty::U64) return cast<T, u64>();
  if (from == Ty::F32) return lanewise<T, float>([](float a) { return canonical(T(a)); });
  if (from == Ty::F64) return lanewise<T, double>([](double a) { return canonical(T(a)); });
  return nullptr;
}

// Handlers that use the host's instructions for the common conversions, or null.
Handler fastConversion(Conversion c) {
  if (c.sat || c.ftz || c.relu || c.finite) return nullptr;
  if (isInteger(c.to) && isInteger(c.from)) return integerConversion(c.to, c.from);
  if (c.integral)
    return c.from == Ty::F32   ? fastFromFloat<float>(c)
           : c.from == Ty::F64 ? fastFromFloat<double>(c)
                               : nullptr;
  if (Round(c.round) != Round::Nearest) return nullptr;
  if (c.to == Ty::F32 && c.from == Ty::BF16)
    return lanewise<u32, u32>([](u32 a) { return a << 16; });
  return c.to == Ty::F32   ? fastToFloat<float>(c.from)
         : c.to == Ty::F64 ? fastToFloat<double>(c.from)
                           : nullptr;
}

// cvt.pack.sat.{u,s}{8,16}.s32
void decodePack(Decoder& d) {
  const Ty to = d.takeType();
  if (!d.take("sat") || d.takeType() != Ty::S32 || !isInteger(to) || sizeOf(to) > 2) unsupported();
  d.take("b32");
  d.op.mode = u32(to);
  const Handler handler = lanewise<u32, i32, i32, u32>([](i32 a, i32 b, u64 rest, u32 type) {
    const u32 width = 8 * sizeOf(Ty(type));
    const u32 mask = (1u << width) - 1;
    return u32((rest << width | (clampToInteger(Ty(type), a) & mask)) << width |
               (clampToInteger(Ty(type), b) & mask));
  });
  d.op.s[2] = Decoder::constant(0, Ty::U32);
  if (sizeOf(to) == 2)
    d.finish(handler, Ty::U32, {Ty::S32, Ty::S32});
  else
    d.finish(handler, Ty::U32, {Ty::S32, Ty::S32, Ty::B32});
}

}  // namespace

// The result is extended to a whole word by the signedness of `to`.
Handler integerConversion(Ty to, Ty from) {
  return withAnyInteger(to, [&]<class To>(To) {
    return withAnyInteger(from, []<class From>(From) { return cast<To, From>(); });
  });
}

bool decodeConvert(Decoder& d) {
  if (d.opcode() != "cvt") return false;
  if (d.take("pack")) {
    decodePack(d);
    return true;
  }
  Conversion c{};
  c.to = d.takeType();
  c.from = d.takeType();
  const int integral = d.takeOneOf({"rni", "rmi", "rpi", "rzi"});
  c.integral = integral >= 0;
  c.round = c.integral ? integral : std::max(d.takeOneOf({"rn", "rm", "rp", "rz", "rna"}), 0);
  c.ftz = d.take("ftz");
  c.sat = d.take("sat");
  c.relu = d.take("relu");
  c.finite = d.take("satfinite");
  d.op.mode = bit_cast<u32>(c);
  if (elementsIn(c.to) > elementsIn(c.from)) {
    d.finish(convertAny, c.to, {c.from, c.from});
  } else {
    const Handler fast = fastConversion(c);
    d.finish(fast != nullptr ? fast : convertAny, c.to, {c.from});
  }
  return true;
}

}  // namespace ptxsim
