// Integer arithmetic, logic and bit manipulation.
#include <limits>

#include "decoder.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

template <class T>
constexpr u32 kBits = 8 * sizeof(T);

// The type that holds any product of two Ts.
template <class T>
using Product =
    std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 8, i128, i64>,
                       std::conditional_t<sizeof(T) == 8, u128, u64>>;

template <class T>
T multiplyHigh(T a, T b) {
  return T(Product<T>(a) * b >> kBits<T>);
}

i32 saturate32(i64 value) { return std::clamp<i64>(value, INT32_MIN, INT32_MAX); }

constexpr u64 lowBits(u32 count) { return count >= 64 ? ~u64(0) : (u64(1) << count) - 1; }

template <class T>
T extractField(T value, u32 position, u32 length) {
  position &= 0xff, length &= 0xff;
  if (length == 0) return 0;
  const u32 inside = position >= kBits<T> ? 0 : std::min(length, kBits<T> - position);
  const u64 field = inside ? (u64(value) >> position) & lowBits(inside) : 0;
  const bool negative =
      std::is_signed_v<T> && (u64(value) >> std::min(position + length - 1, kBits<T> - 1) & 1);
  return negative ? field | ~lowBits(inside) : field;
}

template <class W>
W insertField(W field, W base, u32 position, u32 length) {
  position &= 0xff;
  if (position >= kBits<W>) return base;
  const W mask = lowBits(length & 0xff) << position;
  return (base & ~mask) | (field << position & mask);
}

template <class W>
W reverseBits(W value) {
  u64 x = __builtin_bswap64(value);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  return x >> (64 - kBits<W>);
}

u32 permuteBytes(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    const u32 selector = selectors >> 4 * i;
    const u32 byte = (((selector & 4) != 0 ? b : a) >> 8 * (selector & 3)) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

// The selectors of prmt's .f4e, .b4e, .rc8, .ecl, .ecr and .rc16 modes.
constexpr u16 kPermuteModes[6][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};

u32 lookUpLogic(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int i = 0; i < 8; ++i)
    result |= ((i & 4) != 0 ? a : ~a) & ((i & 2) != 0 ? b : ~b) & ((i & 1) != 0 ? c : ~c) &
              -(table >> i & 1);
  return result;
}

u32 findNthSet(u32 mask, u32 base, i32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0u;
  const int step = offset > 0 ? 1 : -1;
  for (u32 bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0u;
}

enum DotMode : u32 { kSignedA = 1, kSignedB = 2, kTwoWay = 4, kHighHalf = 8 };

u32 dotProduct(u32 a, u32 b, u32 sum, u32 mode) {
  const auto element = [](u32 word, u32 i, u32 width, bool sign) {
    return sign ? u32(extractField<i32>(word, i * width, width))
                : extractField(word, i * width, width);
  };
  const u32 count = (mode & kTwoWay) != 0 ? 2 : 4;
  const u32 skip = (mode & kHighHalf) != 0 ? 2 : 0;
  for (u32 i = 0; i < count; ++i)
    sum += element(a, i, 32 / count, (mode & kSignedA) != 0) *
           element(b, i + skip, 8, (mode & kSignedB) != 0);
  return sum;
}

// d[0] = s[0] + s[1] + s[2], where s[2] and d[1] are carries. If mode is set it subtracts by adding
// ~s[1], so the carry means "no borrow": nvcc's 128-bit division feeds it to addc and relies on
// that.
template <class W>
void addWithCarry(Warp& warp, const Op& op, u32 lanes) {
  const Input<W> a(warp, op.s[0]);
  const Input<W> b(warp, op.s[1]);
  const Input<bool> carry(warp, op.s[2]);
  alignas(64) W result[kLanes];
  u32 carries = 0;
  for (int l = 0; l < kLanes; ++l) {
    const W partial = a[l] + (b[l] ^ -W(op.mode));
    result[l] = partial + carry[l];
    carries |= u32((partial < a[l]) | (result[l] < partial)) << l;
  }
  copyLanes(warp.at<W>(op.d[0]), result, lanes);
  if (op.d[1]) writePredicate(warp, op.d[1], carries, lanes);
}

Handler multiplication(Ty type, bool high) {
  if (high)
    return withInteger(type, []<class T>(T) {
      return lanewise<T, T, T>([](T a, T b) { return multiplyHigh(a, b); });
    });
  return withWord(type,
                  []<class W>(W) { return lanewise<W, W, W>([](W a, W b) { return a * b; }); });
}

bool decodeCarryChain(Decoder& d, string_view name, Ty type) {
  const bool carryIn = name == "addc" || name == "subc" || name == "madc";
  const bool carryOut = d.take("cc");
  if (!carryIn && !carryOut) return false;
  if (sizeOf(type) < 4) unsupported();
  Op& op = d.op;
  op.run = withWord(type, []<class W>(W) -> Handler { return addWithCarry<W>; });
  op.mode = static_cast<u32>(name.starts_with("sub"));
  op.s[0] = d.source(1, type);
  op.s[1] = d.source(2, type);
  if (name.starts_with("mad")) {
    op.s[0] =
        d.compute(multiplication(type, d.takeOneOf({"lo", "hi"}) == 1), type, {op.s[0], op.s[1]});
    op.s[1] = d.source(3, type);
  }
  op.s[2] = carryIn ? d.carry : Decoder::constant(op.mode, Ty::Pred);
  op.d[0] = d.destination(0, type);
  if (carryOut) op.d[1] = d.carry;
  return true;
}

// mul, mad, mul24 and mad24: the mul forms add zero.
void decodeMultiply(Decoder& d, string_view name, Ty type) {
  enum { kLow, kHigh, kWide };
  const int half = d.takeOneOf({"lo", "hi", "wide"});
  const Ty result = half != kWide ? type : sizeOf(type) == 2 ? Ty::B32 : Ty::B64;
  Handler handler = nullptr;
  if (name.ends_with("24")) {
    d.op.mode = half == kHigh ? 16 : 0;
    handler = isSigned(type) ? lanewise<u32, u32, u32, u32>([](u32 a, u32 b, u32 c, u32 shift) {
      return u32(i64(i32(a << 8) >> 8) * (i32(b << 8) >> 8) >> shift) + c;
    })
                             : lanewise<u32, u32, u32, u32>([](u32 a, u32 b, u32 c, u32 shift) {
                                 return u32(u64(a & 0xffffff) * (b & 0xffffff) >> shift) + c;
                               });
  } else if (half == kLow) {
    handler = withWord(type, []<class W>(W) {
      return lanewise<W, W, W, W>([](W a, W b, W c) { return a * b + c; });
    });
  } else if (half == kHigh && type == Ty::S32 && d.take("sat")) {
    handler = lanewise<i32, i32, i32, i32>(
        [](i32 a, i32 b, i32 c) { return saturate32(i64(multiplyHigh(a, b)) + c); });
  } else if (half == kHigh) {
    handler = withInteger(type, []<class T>(T) {
      return lanewise<Word<T>, T, T, Word<T>>(
          [](T a, T b, Word<T> c) { return multiplyHigh(a, b) + c; });
    });
  } else if (half == kWide && sizeOf(type) < 8) {
    handler = withInteger(type, []<class T>(T) {
      using W = std::conditional_t<sizeof(T) == 2, u32, u64>;
      return lanewise<W, T, T, W>([](T a, T b, W c) { return W(a) * W(b) + c; });
    });
  }
  if (name.starts_with("mad")) {
    d.finish(handler, result, {type, type, result});
    return;
  }
  d.finish(handler, result, {type, type});
  d.op.s[2] = Decoder::constant(0, result);
}

// Handlers for f(a, b) where signedness and width matter, and where they do not.
template <class F>
Handler typed(Ty type, F) {
  if (type == Ty::U16x2 || type == Ty::S16x2)
    return withInteger(type == Ty::U16x2 ? Ty::U16 : Ty::S16, []<class T>(T) -> Handler {
      if constexpr (sizeof(T) != 2)
        return nullptr;
      else
        return lanewise<u32, u32, u32>([](u32 a, u32 b) {
          return u16(F{}(T(a), T(b))) | u32(F{}(T(a >> 16), T(b >> 16))) << 16;
        });
    });
  return withInteger(type, []<class T>(T) { return lanewise<T, T, T>(F{}); });
}

template <class F>
Handler bitwise(Ty type, F) {
  if (type == Ty::Pred)
    return [](Warp& warp, const Op& op, u32 lanes) {
      writePredicate(warp, op.d[0], F{}(*warp.at<u32>(op.s[0]), *warp.at<u32>(op.s[1])), lanes);
    };
  return withWord(type, []<class W>(W) { return lanewise<W, W, W>(F{}); });
}

// Division by zero gives an unspecified value on the device, and no trap.
Handler binaryHandler(Decoder& d, string_view name, Ty type) {
  if (name == "and") return bitwise(type, [](auto a, auto b) { return a & b; });
  if (name == "or") return bitwise(type, [](auto a, auto b) { return a | b; });
  if (name == "xor") return bitwise(type, [](auto a, auto b) { return a ^ b; });
  if (type == Ty::S32 && (name == "add" || name == "sub") && d.take("sat")) {
    d.op.mode = static_cast<u32>(name == "sub");
    return lanewise<i32, i32, i32>(
        [](i64 a, i64 b, u32 subtract) { return saturate32(subtract ? a - b : a + b); });
  }
  if (name == "add")
    return typed(type, []<class T>(T a, T b) { return T(Word<T>(a) + Word<T>(b)); });
  if (name == "sub" && isInteger(type)) return bitwise(type, [](auto a, auto b) { return a - b; });
  if (name == "min") return typed(type, [](auto a, auto b) { return a < b ? a : b; });
  if (name == "max") return typed(type, [](auto a, auto b) { return a > b ? a : b; });
  if (name == "div")
    return typed(type, []<class T>(T a, T b) {
      return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(-Word<T>(a)) : T(a / b);
    });
  if (name == "rem")
    return typed(type, []<class T>(T a, T b) {
      return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(0) : T(a % b);
    });
  return nullptr;
}

bool decodeArithmetic(Decoder& d, string_view name, Ty type) {
  if (decodeCarryChain(d, name, type)) return true;
  if (const Handler handler = binaryHandler(d, name, type)) {
    d.finish(handler, type, {type, type});
    if (type == Ty::S32 && d.take("relu"))
      d.afterwards(lanewise<i32, i32>([](i32 a) { return std::max(a, 0); }), d.op.d[0],
                   {d.op.d[0]});
  } else if (name == "mul" || name == "mad" || name == "mul24" || name == "mad24") {
    decodeMultiply(d, name, type);
  } else if (name == "neg") {
    d.finish(withWord(type, []<class W>(W) { return lanewise<W, W>([](W a) { return -a; }); }),
             type, {type});
  } else if (name == "abs") {
    d.finish(withInteger(type,
                         []<class T>(T) {
                           return lanewise<T, T>([](T a) { return a < 0 ? T(-Word<T>(a)) : a; });
                         }),
             type, {type});
  } else if (name == "sad") {
    const Handler sad = withInteger(type, []<class T>(T) {
      return lanewise<T, T, T, Word<T>>(
          [](T a, T b, Word<T> c) { return c + std::max(a, b) - std::min(a, b); });
    });
    d.finish(sad, type, {type, type, type});
  } else if (name == "dp4a" || name == "dp2a") {
    d.op.mode = (isSigned(type) ? kSignedA : 0u) | (isSigned(d.takeType()) ? kSignedB : 0u);
    if (name == "dp2a") d.op.mode |= kTwoWay | (d.takeOneOf({"lo", "hi"}) == 1 ? kHighHalf : 0u);
    d.finish(lanewise<u32, u32, u32, u32>(
                 [](u32 a, u32 b, u32 c, u32 mode) { return dotProduct(a, b, c, mode); }),
             type, {type, type, type});
  } else {
    return false;
  }
  return true;
}

bool decodeShift(Decoder& d, string_view name, Ty type) {
  if (name == "shl") {
    const Handler handler = withWord(type, []<class W>(W) {
      return lanewise<W, W, u32>(
          [](W a, W n) { return (a << (n & (kBits<W> - 1))) & -W(n < kBits<W>); });
    });
    d.finish(handler, type, {type, Ty::U32});
  } else if (name == "shr") {
    const Handler handler = withInteger(type, []<class T>(T) {
      return lanewise<T, T, u32>([](T a, u32 n) {
        const T shifted = a >> std::min(n, kBits<T> - 1);
        return std::is_signed_v<T> || n < kBits<T> ? shifted : T(0);
      });
    });
    d.finish(handler, type, {type, Ty::U32});
  } else if (name == "shf") {
    d.op.mode = d.takeOneOf({"wrap", "clamp"}) == 1 ? ~0u : 31;
    const Handler left = lanewise<u32, u32, u32, u32>([](u64 a, u64 b, u32 n, u32 mask) {
      return u32((b << 32 | a) << std::min(n & mask, 32u) >> 32);
    });
    const Handler right = lanewise<u32, u32, u32, u32>([](u64 a, u64 b, u32 n, u32 mask) {
      return u32((b << 32 | a) >> std::min(n & mask, 32u));
    });
    d.finish(d.takeOneOf({"l", "r"}) == 0 ? left : right, type, {type, type, Ty::U32});
  } else {
    return false;
  }
  return true;
}

bool decodeBits(Decoder& d, string_view name, Ty type) {
  constexpr Ty u = Ty::U32;
  if (name == "not") {
    d.finish(binaryHandler(d, "xor", type), type, {type});
    d.op.s[1] = Decoder::constant(~u64(0), type);
  } else if (name == "cnot") {
    d.finish(
        withInteger(type, []<class T>(T) { return lanewise<T, T>([](T a) { return a == 0; }); }),
        type, {type});
  } else if (name == "popc") {
    d.finish(
        withWord(type,
                 []<class W>(W) { return lanewise<u32, W>([](W a) { return std::popcount(a); }); }),
        u, {type});
  } else if (name == "clz") {
    d.finish(withWord(type,
                      []<class W>(W) {
                        return lanewise<u32, W>([](W a) { return std::countl_zero(a); });
                      }),
             u, {type});
  } else if (name == "brev") {
    d.finish(withWord(type, []<class W>(
                                W) { return lanewise<W, W>([](W a) { return reverseBits(a); }); }),
             type, {type});
  } else if (name == "bfind") {
    d.op.mode = static_cast<u32>(d.take("shiftamt"));
    const Handler handler = withInteger(type, []<class T>(T) {
      return lanewise<u32, T>([](T a, u32 asShift) {
        const u32 width = std::bit_width(Word<T>(a < 0 ? ~a : a));
        return asShift && width ? kBits<T> - width : width - 1;
      });
    });
    d.finish(handler, u, {type});
  } else if (name == "bfe") {
    const Handler handler = withInteger(type, []<class T>(T) {
      return lanewise<T, T, u32, u32>(
          [](T a, u32 position, u32 length) { return extractField(a, position, length); });
    });
    d.finish(handler, type, {type, u, u});
  } else if (name == "bfi") {
    const Handler handler = withWord(type, []<class W>(W) {
      return lanewise<W, W, W, u32, u32>(
          [](W a, W b, u32 position, u32 length) { return insertField(a, b, position, length); });
    });
    d.finish(handler, type, {type, type, u, u});
  } else if (name == "bmsk") {
    d.op.mode = d.takeOneOf({"wrap", "clamp"}) == 1 ? ~0u : 31;
    const Handler handler = lanewise<u32, u32, u32>([](u32 position, u32 length, u32 mask) {
      return u32(lowBits(std::min(length & mask, 32u)) << std::min(position & mask, 32u));
    });
    d.finish(handler, u, {u, u});
  } else if (name == "szext") {
    d.op.mode = d.takeOneOf({"wrap", "clamp"}) == 1 ? ~0u : 31;
    const Handler handler = withInteger(type, []<class T>(T) {
      return lanewise<T, T, u32>([](T a, u32 length, u32 mask) {
        return extractField(a, 0, std::min(length & mask, 32u));
      });
    });
    d.finish(handler, type, {type, u});
  } else if (name == "fns") {
    d.finish(lanewise<u32, u32, u32, i32>(
                 [](u32 mask, u32 base, i32 n) { return findNthSet(mask, base, n); }),
             u, {u, u, u});
  } else if (name == "lop3") {
    d.finish(lanewise<u32, u32, u32, u32, u32>(
                 [](u32 a, u32 b, u32 c, u32 t) { return lookUpLogic(a, b, c, t); }),
             u, {u, u, u, u});
  } else if (name == "prmt") {
    d.finish(
        lanewise<u32, u32, u32, u32>([](u32 a, u32 b, u32 c) { return permuteBytes(a, b, c); }), u,
        {u, u, u});
    if (const int mode = d.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}); mode >= 0)
      d.op.s[2] =
          d.compute(lanewise<u32, u32>([](u32 c, u32 m) { return kPermuteModes[m][c & 3]; }), u,
                    {d.op.s[2]}, mode);
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool decodeInteger(Decoder& d) {
  const string_view name = d.opcode();
  const Ty type = d.takeType();
  if (isFloat(type) || type == Ty::B128) return false;
  return decodeArithmetic(d, name, type) || decodeShift(d, name, type) || decodeBits(d, name, type);
}

}  // namespace ptxsim
