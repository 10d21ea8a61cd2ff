// Warp collectives and block barriers. The executor calls a collective's handler once all of the
// lanes in its member mask, s[0], have arrived. d[0] is the value and d[1] the predicate.
#include "decoder.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

enum ShuffleMode { kUp, kDown, kButterfly, kIndex };

template <ShuffleMode Mode>
void shuffle(Warp& warp, const Op& op, u32 lanes) {
  const Input<u32> value(warp, op.s[1]);
  const Input<u32> selector(warp, op.s[2]);
  const Input<u32> control(warp, op.s[3]);
  alignas(64) i32 from[kLanes];
  u32 inRange = 0;
  for (i32 l = 0; l < kLanes; ++l) {
    const i32 b = selector[l] & 31;
    const i32 segment = control[l] >> 8 & 31;
    const i32 first = l & segment;
    const i32 bound = first | (control[l] & 31 & ~segment);
    const i32 j = Mode == kUp          ? l - b
                  : Mode == kDown      ? l + b
                  : Mode == kButterfly ? l ^ b
                                       : first | (b & ~segment);
    const bool valid = Mode == kUp ? j >= bound : j <= bound;
    from[l] = valid ? j : l;
    inRange |= -u32(valid) & kLaneBit<u32>[l];
  }
  // Reading a lane that does not take part is undefined.
  writeLanes<u32>(warp, op.d[0], lanes,
                  [&](int l) { return lanes >> from[l] & 1 ? value[from[l]] : kPoison; });
  if (op.d[1]) writePredicate(warp, op.d[1], inRange, lanes);
  ++warp.launch.stats.shuffles;
}

// Calls f with each set of lanes that share a member mask.
template <class F>
void forEachGroup(const Warp& warp, const Op& op, u32 lanes, F f) {
  const Input<u32> members(warp, op.s[0]);
  while (lanes) {
    const u32 group = members[std::countr_zero(lanes)] & lanes;
    lanes &= ~group;
    f(group);
  }
}

void broadcast(const Warp& warp, Ref to, u32 value, u32 lanes) {
  if (to.predicate())
    writePredicate(warp, to, value != 0 ? kAllLanes : 0, lanes);
  else
    writeLanes<u32>(warp, to, lanes, [&](int) { return value; });
}

enum VoteMode { kAll, kAny, kUniform, kBallot };

void vote(Warp& warp, const Op& op, u32 lanes) {
  const u32 votes = *warp.at<u32>(op.s[1]);
  forEachGroup(warp, op, lanes, [&](u32 group) {
    const u32 yes = votes & group;
    broadcast(warp, op.d[0],
              op.mode == kAll       ? yes == group
              : op.mode == kUniform ? yes == group || !yes
                                    : yes,
              group);
  });
}

// mode: 1 for match.all
template <class W>
void match(Warp& warp, const Op& op, u32 lanes) {
  W value[kLanes];
  std::memcpy(value, warp.at<W>(op.s[1]), sizeof value);
  forEachGroup(warp, op, lanes, [&](u32 group) {
    for (u32 left = group, equal; left; left &= ~equal) {
      equal = 0;
      for (int l = 0; l < kLanes; ++l)
        equal |= -u32(value[l] == value[std::countr_zero(left)]) & kLaneBit<u32>[l];
      equal &= group;
      broadcast(warp, op.d[0], !op.mode || equal == group ? equal : 0, equal);
      if (op.d[1]) broadcast(warp, op.d[1], equal == group, equal);
    }
  });
}

template <class T, class F>
Handler reduction(F) {
  return [](Warp& warp, const Op& op, u32 lanes) {
    const Input<T> value(warp, op.s[1]);
    forEachGroup(warp, op, lanes, [&](u32 group) {
      T total = value[std::countr_zero(group)];
      forEachLane(group & (group - 1), [&](int l) { total = F{}(total, value[l]); });
      broadcast(warp, op.d[0], total, group);
    });
  };
}

Handler reductionHandler(Decoder& d) {
  const Ty type = d.takeType();
  const auto ordered = [&](auto f) {
    return isSigned(type) ? reduction<i32>(f) : reduction<u32>(f);
  };
  if (!isInteger(type)) unsupported();
  if (d.take("add")) return reduction<u32>([](u32 a, u32 b) { return a + b; });
  if (d.take("and")) return reduction<u32>([](u32 a, u32 b) { return a & b; });
  if (d.take("or")) return reduction<u32>([](u32 a, u32 b) { return a | b; });
  if (d.take("xor")) return reduction<u32>([](u32 a, u32 b) { return a ^ b; });
  if (d.take("min")) return ordered([](auto a, auto b) { return a < b ? a : b; });
  if (d.take("max")) return ordered([](auto a, auto b) { return a > b ? a : b; });
  unsupported();
}

void elect(Warp& warp, const Op& op, u32 lanes) {
  forEachGroup(warp, op, lanes, [&](u32 group) {
    broadcast(warp, op.d[0], std::countr_zero(group), group);
    writePredicate(warp, op.d[1], group & -group, group);
  });
}

// "opcode.sync d[|p], sources..., membermask"
void finishCollective(Decoder& d, Handler handler, Ty result, std::initializer_list<Ty> sources) {
  const size_t first = static_cast<size_t>(result != Ty::None);
  if (!d.take("sync") || d.operandCount() != first + sources.size() + 1) unsupported();
  d.op.flow = Flow::Collective;
  d.op.run = handler;
  d.op.s[0] = d.source(first + sources.size(), Ty::B32);
  for (size_t i = 0; i < sources.size(); ++i)
    d.op.s[1 + i] = d.source(first + i, sources.begin()[i]);
  if (result == Ty::None) return;
  const auto results = d.elements(d.operand(0), result);
  d.op.d[0] = d.destination(results.at(0), result);
  if (results.size() > 1) d.op.d[1] = d.destination(results[1], Ty::Pred);
}

void decodeBarrier(Decoder& d) {
  Op& op = d.op;
  d.ignore({"cta", "aligned"});
  op.flow = Flow::Barrier;
  size_t first = 0;
  size_t end = d.operandCount();
  if (d.take("red")) {
    op.mode = kBarrierPopc + d.takeOneOf({"popc", "and", "or"});
    op.d[0] = d.destination(first++, d.takeType());
    op.s[2] = d.source(--end, Ty::Pred);
  } else {
    op.mode = d.takeOneOf({"sync", "arrive"}) == 1 ? kBarrierArrive : kBarrierSync;
  }
  op.s[0] = d.source(first, Ty::U32);
  op.s[1] = first + 1 < end ? d.source(first + 1, Ty::U32) : Decoder::constant(0, Ty::U32);
}

}  // namespace

bool decodeCollective(Decoder& d) {
  const string_view name = d.opcode();
  if (name == "shfl") {
    static constexpr Handler kHandlers[] = {shuffle<kUp>, shuffle<kDown>, shuffle<kButterfly>,
                                            shuffle<kIndex>};
    const int mode = d.takeOneOf({"up", "down", "bfly", "idx"});
    if (mode < 0 || !d.take("b32")) unsupported();
    finishCollective(d, kHandlers[mode], Ty::B32, {Ty::B32, Ty::B32, Ty::B32});
  } else if (name == "vote") {
    d.op.mode = d.takeOneOf({"all", "any", "uni", "ballot"});
    finishCollective(d, vote, d.takeType(), {Ty::Pred});
  } else if (name == "match") {
    d.op.mode = d.takeOneOf({"any", "all"});
    const Ty type = d.takeType();
    finishCollective(d, type == Ty::B64 ? match<u64> : match<u32>, Ty::B32, {type});
  } else if (name == "redux") {
    finishCollective(d, reductionHandler(d), Ty::B32, {Ty::B32});
  } else if (name == "elect") {
    finishCollective(d, elect, Ty::B32, {});
  } else if (name == "activemask") {
    d.finish([](Warp& warp, const Op& op, u32 lanes) { broadcast(warp, op.d[0], lanes, lanes); },
             d.takeType(), {});
  } else if (name == "bar" && d.take("warp")) {
    finishCollective(d, [](Warp&, const Op&, u32) {}, Ty::None, {});
  } else if (name == "bar" || name == "barrier") {
    decodeBarrier(d);
  } else {
    return false;
  }
  return true;
}

}  // namespace ptxsim
