// setp, set and slct.
#include "decoder.hpp"
#include "floats.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

// Every comparison is one of these, perhaps with its operands swapped and its result inverted.
enum Relation { kEqual, kLess, kLessEqual, kLessGreater, kOrdered };

struct Comparison {
  string_view name;
  Relation relation;
  bool swap, invert;
};

constexpr Comparison kComparisons[] = {
    {"eq", kEqual, false, false},       {"ne", kLessGreater, false, false},
    {"lt", kLess, false, false},        {"le", kLessEqual, false, false},
    {"gt", kLess, true, false},         {"ge", kLessEqual, true, false},
    {"lo", kLess, false, false},        {"ls", kLessEqual, false, false},
    {"hi", kLess, true, false},         {"hs", kLessEqual, true, false},
    {"equ", kLessGreater, false, true}, {"neu", kEqual, false, true},
    {"ltu", kLessEqual, true, true},    {"leu", kLess, true, true},
    {"gtu", kLessEqual, false, true},   {"geu", kLess, false, true},
    {"num", kOrdered, false, false},    {"nan", kOrdered, false, true}};

template <class T, class F>
Handler comparer(F) {
  return [](Warp& warp, const Op& op, u32 lanes) {
    mapLanes<bool, T, T>(warp, op, lanes, F{});
    *warp.at<u32>(op.d[0]) ^= op.mode & lanes;
  };
}

template <class T>
Handler relationHandler(Relation relation) {
  switch (relation) {
    case kEqual:
      return comparer<T>([](T a, T b) { return a == b; });
    case kLess:
      return comparer<T>([](T a, T b) { return a < b; });
    case kLessEqual:
      return comparer<T>([](T a, T b) { return a <= b; });
    case kLessGreater:
      return comparer<T>([](T a, T b) { return (a < b) | (a > b); });
    default:
      return comparer<T>([](T a, T b) { return (a == a) & (b == b); });
  }
}

// An op that has yet to be given a destination.
struct Step {
  Handler handler;
  Ref a, b;
  u32 mode;

  Ref computed(Decoder& d) const { return d.compute(handler, Ty::Pred, {a, b}, mode); }
};

enum HalfMode : u32 { kUpper = 16, kWidenBfloat = 1, kWidenFtz = 2 };

// Brings an operand into a form that the host can compare.
Ref comparable(Decoder& d, Ref value, Ty type, bool ftz, bool upper) {
  if (isHalf(type)) {
    const Handler widen = lanewise<float, u32>([](u32 word, u32 mode) {
      const FloatFormat& format = mode & kWidenBfloat ? kBF16 : kF16;
      const u16 bits = word >> (mode & kUpper);
      return float(widenFloat(format, mode & kWidenFtz ? flushBits(format, bits) : bits));
    });
    return d.compute(widen, Ty::F32, {value},
                     static_cast<u32>(upper) * kUpper |
                         static_cast<u32>(isBfloat(type)) * kWidenBfloat |
                         static_cast<u32>(ftz) * kWidenFtz);
  }
  return ftz && type == Ty::F32
             ? d.compute(lanewise<float, float>([](float a) { return flush(a); }), type, {value})
             : value;
}

// The predicates that setp and set compute: p, and q for "p|q" or the upper half of a pair.
class Condition {
 public:
  Condition(Decoder& d, Ty type)
      : d_(d), type_(type), ftz_(d.take("ftz")), logic_(d.takeOneOf({"and", "or", "xor"})) {
    const auto it =
        std::ranges::find_if(kComparisons, [&](const Comparison& c) { return d.take(c.name); });
    if (it == std::end(kComparisons)) unsupported();
    comparison_ = *it;
  }

  [[nodiscard]] Step step(bool second) const {
    const bool upper = second && isHalfPair(type_);
    const bool invert = comparison_.invert != (second && !upper);
    const auto side = [&](int index) {
      return comparable(d_, d_.source(index, type_), type_, ftz_, upper);
    };
    const Step compare{handler(), side(1 + static_cast<int>(comparison_.swap)),
                       side(2 - static_cast<int>(comparison_.swap)), invert ? kAllLanes : 0};
    if (logic_ < 0) return compare;
    const Handler combine = [](Warp& warp, const Op& op, u32 lanes) {
      const u32 a = *warp.at<u32>(op.s[0]);
      const u32 b = *warp.at<u32>(op.s[1]);
      writePredicate(warp, op.d[0], op.mode == 0 ? a & b : op.mode == 1 ? a | b : a ^ b, lanes);
    };
    return {combine, compare.computed(d_), d_.source(3, Ty::Pred), u32(logic_)};
  }

 private:
  [[nodiscard]] Handler handler() const {
    if (type_ == Ty::F64) return relationHandler<double>(comparison_.relation);
    if (isFloat(type_)) return relationHandler<float>(comparison_.relation);
    return withInteger(type_, [&]<class T>(T) { return relationHandler<T>(comparison_.relation); });
  }

  Decoder& d_;
  Ty type_;
  bool ftz_;
  int logic_;
  Comparison comparison_;
};

void decodeSetp(Decoder& d) {
  const Condition condition(d, d.takeType());
  const auto results = d.elements(d.operand(0), Ty::Pred);
  const Step p = condition.step(false);
  d.op.run = p.handler;
  d.op.s[0] = p.a;
  d.op.s[1] = p.b;
  d.op.mode = p.mode;
  d.op.d[0] = d.destination(results.at(0), Ty::Pred);
  if (results.size() > 1) {
    const Ref q = condition.step(true).computed(d);
    d.afterwards(moveHandler(Ty::Pred), d.destination(results[1], Ty::Pred), {q});
  }
}

void decodeSet(Decoder& d) {
  const Ty result = d.takeType();
  const Ty type = d.takeType();
  const Condition condition(d, type);
  const u32 truth = isFloat(result) ? narrowFloat(formatOf(result), 1) : ~0u;
  d.op.mode = isHalfPair(type) ? (truth & 0xffff) * 0x10001 : truth;
  d.op.run = lanewise<u32, bool, bool>(
      [](bool low, bool high, u32 value) { return value & (low * 0xffffu | high * 0xffff0000u); });
  d.op.s[0] = condition.step(false).computed(d);
  d.op.s[1] = isHalfPair(type) ? condition.step(true).computed(d) : d.op.s[0];
  d.op.d[0] = d.destination(0, result);
}

void decodeSlct(Decoder& d) {
  const Ty result = d.takeType();
  const Ty type = d.takeType();
  const Handler handler = withWord(result, [&]<class W>(W) {
    return type == Ty::F32
               ? lanewise<W, W, W, float>([](W a, W b, float c) { return c >= 0 ? a : b; })
               : lanewise<W, W, W, i32>([](W a, W b, i32 c) { return c >= 0 ? a : b; });
  });
  d.finish(handler, result, {result, result, type});
  d.op.s[2] = comparable(d, d.op.s[2], type, d.take("ftz"), false);
}

}  // namespace

bool decodeCompare(Decoder& d) {
  if (d.opcode() == "setp")
    decodeSetp(d);
  else if (d.opcode() == "set")
    decodeSet(d);
  else if (d.opcode() == "slct")
    decodeSlct(d);
  else
    return false;
  return true;
}

}  // namespace ptxsim
