// Floating-point arithmetic. f32 and f64 use the host's IEEE unit; the half types go through
// double.
#include "decoder.hpp"
#include "floats.hpp"
#include "lanes.hpp"
#include "options.hpp"

namespace ptxsim {
namespace {

enum Mode : u32 {
  kRoundMask = 3,
  kFtz = 1 << 2,
  kSat = 1 << 3,
  kRelu = 1 << 4,
  kKeepNaN = 1 << 5,
  kXorSign = 1 << 6,
  kBfloat = 1 << 7,
  kPair = 1 << 8,
  kApproximate = 1 << 9,
  kUpperWord = 1 << 10,  // rcp/rsqrt.approx.ftz.f64 use and produce only the upper 32 bits
};

constexpr FloatFormat kUpperF64{11, 20, 0x7fefffff};

void withRounding(Warp& warp, const Op& op, u32 lanes) {
  const IeeeMode mode(Round(op.mode & kRoundMask));
  op.inner(warp, op, lanes);
}

// Under a seed, an approximate result is moved off the nearest value about half of the time, the
// same way for the same result. Zeros, infinities, NaNs and powers of two are left alone.
bool perturbs(const FloatFormat& format, u64 bits) {
  const u64 seed = options().seed;
  const u64 magnitude = bits & format.nan();
  return seed != 0 && magnitude < format.maxFinite &&
         (magnitude % (u64(1) << format.fractionBits)) != 0 && (mix(mix(seed) + bits) % 2) != 0;
}

// Gives one of the two neighbours of x: libdevice counts on an error below one ulp.
u64 roundApproximately(const FloatFormat& format, double x) {
  const u64 nearest = narrowFloat(format, x);
  if (!perturbs(format, nearest)) return nearest;
  const u64 down = narrowFloat(format, x, Round::Down);
  return nearest == down ? narrowFloat(format, x, Round::Up) : down;
}

template <class T>
T approximate(double x, u32 mode) {
  if constexpr (sizeof(T) == 4)
    return perturbs(kF32, toWord(T(x))) ? fromWord<T>(roundApproximately(kF32, x)) : T(x);
  else if (mode & kUpperWord)
    return bit_cast<T>(roundApproximately(kUpperF64, x) << 32);
  else
    return bit_cast<T>(bit_cast<u64>(x) ^ perturbs(kF64, bit_cast<u64>(x)));
}

template <class F, class... A>
auto evaluate(u32 mode, A... a) {
  if constexpr (std::is_invocable_v<F, A...>)
    return F{}(a...);
  else
    return F{}(a..., mode);
}

template <class T>
T prepare(T x, u32 mode) {
  if constexpr (sizeof(T) == 8)
    if ((mode & kUpperWord) && x == x) x = bit_cast<T>(bit_cast<u64>(x) >> 32 << 32);
  return mode & kFtz ? flush(x) : x;
}

template <class T, size_t>
using Repeat = T;

template <class T, class F, size_t... I>
void nativeOp(Warp& warp, const Op& op, u32 lanes) {
  const u32 mode = op.mode;
  if (mode <= kRoundMask)
    return mapLanes<T, Repeat<T, I>...>(
        warp, op, lanes, [](auto... a) { return canonical(T(evaluate<F>(0, a...))); });
  warp.launch.stats.approximations += (mode & kApproximate) != 0;
  forEachLane(lanes, [&](int l) {
    const auto in = [&](size_t i) { return prepare(warp.at<T>(op.s[i])[l], mode); };
    T x = mode & kApproximate ? approximate<T>(evaluate<F>(mode, double(in(I))...), mode)
                              : T(evaluate<F>(mode, in(I)...));
    if (mode & kFtz) x = flush(x);
    warp.at<T>(op.d[0])[l] = canonical(mode & kSat ? saturate(x) : x);
  });
}

// F has to be exact in double, or rounded to odd.
template <class F, size_t... I>
void halfOp(Warp& warp, const Op& op, u32 lanes) {
  const u32 mode = op.mode;
  const FloatFormat& format = mode & kBfloat ? kBF16 : kF16;
  const auto flushed = [&](u64 bits) { return mode & kFtz ? flushBits(format, bits) : bits; };
  warp.launch.stats.approximations += (mode & kApproximate) != 0;
  forEachLane(lanes, [&](int l) {
    u32 word = 0;
    for (int shift = 0; shift <= (mode & kPair ? 16 : 0); shift += 16) {
      double x =
          evaluate<F>(mode, widenFloat(format, flushed(u16(warp.at<u32>(op.s[I])[l] >> shift)))...);
      if (mode & kSat) x = saturate(x);
      if ((mode & kRelu) && x <= 0) x = 0;
      word |= flushed(mode & kApproximate ? roundApproximately(format, x) : narrowFloat(format, x))
              << shift;
    }
    warp.at<u32>(op.d[0])[l] = word;
  });
}

template <size_t Arity, class F, class Half = F>
void emit(Decoder& d, Ty type, F, Half = {}) {
  [&]<size_t... I>(std::index_sequence<I...>) {
    const Handler handler = type == Ty::F32   ? nativeOp<float, F, I...>
                            : type == Ty::F64 ? nativeOp<double, F, I...>
                                              : halfOp<Half, I...>;
    d.finish(handler, type, {(void(I), type)...});
  }(std::make_index_sequence<Arity>{});
}

template <bool Max, class T>
T extremum(T a, T b, u32 mode) {
  if ((a != a && b != b) || ((mode & kKeepNaN) && (a != a || b != b))) return a + b;
  if (!(mode & kXorSign)) return Max ? maximum(a, b) : minimum(a, b);
  const T size = extremum<Max>(std::fabs(a), std::fabs(b), 0);
  return std::signbit(a) != std::signbit(b) ? -size : size;
}

bool decodeExact(Decoder& d, string_view name, Ty type) {
  if (name == "add") {
    emit<2>(
        d, type, [](auto a, auto b) { return a + b; },
        [](double a, double b) { return sumRoundedToOdd(a, b); });
  } else if (name == "sub") {
    emit<2>(
        d, type, [](auto a, auto b) { return a - b; },
        [](double a, double b) { return sumRoundedToOdd(a, -b); });
  } else if (name == "mul") {
    emit<2>(d, type, [](auto a, auto b) { return a * b; });
  } else if (name == "fma" || name == "mad") {
    emit<3>(
        d, type, [](auto a, auto b, auto c) { return std::fma(a, b, c); },
        [](double a, double b, double c) { return sumRoundedToOdd(a * b, c); });
  } else if (name == "div") {
    emit<2>(d, type, [](auto a, auto b) { return a / b; });
  } else if (name == "rcp") {
    emit<1>(d, type, [](auto a) { return 1 / a; });
  } else if (name == "sqrt") {
    emit<1>(d, type, [](auto a) { return std::sqrt(a); });
  } else if (name == "neg") {
    emit<1>(d, type, [](auto a) { return -a; });
  } else if (name == "abs") {
    emit<1>(d, type, [](auto a) { return a != a ? a : std::fabs(a); });
  } else if (name == "min") {
    emit<2>(d, type, [](auto a, auto b, u32 mode) { return extremum<false>(a, b, mode); });
  } else if (name == "max") {
    emit<2>(d, type, [](auto a, auto b, u32 mode) { return extremum<true>(a, b, mode); });
  } else {
    return false;
  }
  return true;
}

bool decodeApproximate(Decoder& d, string_view name, Ty type) {
  if (name == "div")
    emit<2>(d, type,
            [](double a, double b) { return std::fabs(b) > 0x1p126 ? a * (1 / b * 0) : a / b; });
  else if (name == "rsqrt")
    emit<1>(d, type, [](double a) { return 1 / std::sqrt(a); });
  else if (name == "ex2")
    emit<1>(d, type, [](double a) { return std::exp2(a); });
  else if (name == "lg2")
    emit<1>(d, type, [](double a) { return std::log2(a); });
  else if (name == "sin")
    emit<1>(d, type, [](double a) { return std::sin(a); });
  else if (name == "cos")
    emit<1>(d, type, [](double a) { return std::cos(a); });
  else if (name == "tanh")
    emit<1>(d, type, [](double a) { return std::tanh(a); });
  else
    return false;
  return true;
}

template <class F>
Handler withNative(Ty type, F f) {
  if (isHalf(type)) unsupported();
  return type == Ty::F32 ? f(float{}) : f(double{});
}

void decodeTestp(Decoder& d, Ty type) {
  // Bit k says whether the test holds for class k of NaN, infinite, zero, subnormal, normal.
  static constexpr u32 kClasses[] = {0b11100, 0b00010, 0b11110, 0b00001, 0b10100, 0b01000};
  const int test =
      d.takeOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (test < 0) unsupported();
  d.op.mode = kClasses[test];
  const Handler handler = withNative(type, []<class T>(T) {
    return lanewise<bool, T>(
        [](T a, u32 classes) { return classes >> __builtin_fpclassify(0, 1, 4, 3, 2, a) & 1; });
  });
  d.finish(handler, Ty::Pred, {type});
}

}  // namespace

bool decodeFloat(Decoder& d) {
  const string_view name = d.opcode();
  const Ty type = d.lastType();
  if (!isHalf(type) && type != Ty::F32 && type != Ty::F64) return false;
  if (d.takeType() != type) unsupported();
  if (name == "testp") {
    decodeTestp(d, type);
    return true;
  }
  if (name == "copysign") {
    const Handler handler = withNative(type, []<class T>(T) {
      return lanewise<T, T, T>([](T sign, T size) { return std::copysign(size, sign); });
    });
    d.finish(handler, type, {type, type});
    return true;
  }

  const int round = std::max(d.takeOneOf({"rn", "rm", "rp", "rz"}), 0);
  const bool approx = d.take("approx");
  u32& mode = d.op.mode = round;
  if (d.take("ftz")) mode |= kFtz;
  if (d.take("sat")) mode |= kSat;
  if (d.take("NaN")) mode |= kKeepNaN;
  if (d.take("xorsign") && d.take("abs")) mode |= kXorSign;
  if (isHalf(type) && d.take("relu")) mode |= kRelu;
  if (isBfloat(type)) mode |= kBfloat;
  if (isHalfPair(type)) mode |= kPair;
  if (approx || d.take("full")) mode |= kApproximate;
  if (approx && type == Ty::F64 && (mode & kFtz) != 0) mode |= kUpperWord;

  if (!(approx && decodeApproximate(d, name, type)) && !decodeExact(d, name, type)) unsupported();
  if (round != 0) {
    if (isHalf(type)) unsupported();
    d.op.inner = d.op.run;
    d.op.run = withRounding;
  }
  return true;
}

}  // namespace ptxsim
