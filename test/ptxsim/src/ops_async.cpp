// cp.async, one-dimensional cp.async.bulk and mbarrier.
#include "access.hpp"
#include "decoder.hpp"
#include "lanes.hpp"

namespace ptxsim {
namespace {

u64 laneAddress(const Warp& warp, Ref base, i64 offset, int lane) {
  return base.wide() ? warp.at<u64>(base)[lane] + offset : u32(warp.at<u32>(base)[lane] + offset);
}

// The opaque 64 bits of an mbarrier object.
struct MemoryBarrier {
  u64 phase : 1, expected : 20, pending : 20;
  i64 transactions : 23;

  // Records arrivals and a change in the bytes outstanding; returns the state before.
  u64 update(u32 arrivals, i32 bytes) {
    const u64 before = bit_cast<u64>(*this);
    pending -= arrivals;
    transactions += bytes;
    if (pending == 0 && transactions == 0) phase ^= 1, pending = expected;
    return before;
  }
};

MemoryBarrier& barrierAt(Warp& warp, int lane, Space space, u64 address) {
  return *reinterpret_cast<MemoryBarrier*>(
      resolveRange(warp, lane, space, address, 8, 8, Access::Atomic));
}

// A handler that calls f(warp, op, lane, barrier) for the barrier that each lane addresses.
template <class F>
Handler onBarrier(F) {
  return [](Warp& warp, const Op& op, u32 lanes) {
    forEachLane(lanes, [&](int l) {
      F{}(warp, op, l, barrierAt(warp, l, op.space, laneAddress(warp, op.s[0], op.offset, l)));
    });
  };
}

// cp.async data only arrives when it is waited for, so a missing wait reads stale memory.
void deliverCopies(Warp& warp, u32 lanes, i64 groupsLeftPending) {
  std::erase_if(warp.pendingCopies, [&](const PendingCopy& copy) {
    if (!(lanes >> copy.lane & 1) ||
        i64(warp.copyGroup[copy.lane] - copy.group) <= groupsLeftPending)
      return false;
    std::memcpy(copy.target, copy.data, copy.bytes);
    return true;
  });
}

// s[0]: target, s[1]: source, s[2]: bytes to read, mode: bytes to write.
void startCopy(Warp& warp, const Op& op, u32 lanes) {
  u64 sources[kLanes];
  u32 reading = 0;
  Stats& stats = warp.launch.stats;
  forEachLane(lanes, [&](int l) {
    u8* target = resolveRange(warp, l, Space::Shared, warp.at<u64>(op.s[0])[l], op.mode, op.mode,
                              Access::Store);
    PendingCopy copy{target, {}, u8(op.mode), u8(l), warp.copyGroup[l]};
    if (const u32 bytes = std::min(warp.at<u32>(op.s[2])[l], op.mode)) {
      sources[l] = warp.at<u64>(op.s[1])[l];
      std::memcpy(copy.data,
                  resolveRange(warp, l, Space::Global, sources[l], bytes, op.mode, Access::Load),
                  bytes);
      reading |= 1u << l;
      stats.loadBytes += bytes;
    }
    warp.pendingCopies.push_back(copy);
  });
  if (warp.launch.countTraffic) stats.sectors += countSectors(sources, reading);
  ++stats.sharedAccesses;
}

// s[0]: target in op.space, s[1]: source, s[2]: bytes, s[3]: mbarrier. Completes at once.
void bulkCopy(Warp& warp, const Op& op, u32 lanes) {
  const bool loads = op.space == Space::Shared;
  Stats& stats = warp.launch.stats;
  forEachLane(lanes, [&](int l) {
    const u64 to = warp.at<u64>(op.s[0])[l];
    const u64 from = warp.at<u64>(op.s[1])[l];
    const u64 global = loads ? from : to;
    const u32 bytes = warp.at<u32>(op.s[2])[l];
    if (bytes % 16)
      throw Fault{FaultKind::IllegalInstruction, "the size of a bulk copy is not a multiple of 16",
                  l};
    if (bytes == 0) return;
    std::memcpy(
        resolveRange(warp, l, op.space, to, bytes, 16, Access::Store),
        resolveRange(warp, l, loads ? Space::Global : Space::Shared, from, bytes, 16, Access::Load),
        bytes);
    if (loads) barrierAt(warp, l, Space::Shared, warp.at<u64>(op.s[3])[l]).update(0, -i32(bytes));
    (loads ? stats.loadBytes : stats.storeBytes) += bytes;
    stats.sectors += (global + bytes + 31) / 32 - global / 32;
  });
  warp.progressed = true;
}

// An address operand as a 64-bit value.
Ref addressValue(Decoder& d, size_t index) {
  d.address(d.operand(index));
  const Handler add = d.op.s[0].wide()
                          ? lanewise<u64, u64, u64>([](u64 a, u64 b) { return a + b; })
                          : lanewise<u64, u32, u64>([](u32 a, u64 b) { return u32(a + b); });
  return d.compute(add, Ty::U64, {d.op.s[0], Decoder::constant(d.op.offset, Ty::U64)});
}

void decodeBulkCopy(Decoder& d) {
  Op& op = d.op;
  if (d.takeOneOf({"commit_group", "wait_group", "prefetch"}) >= 0) {
    d.ignore({"read", "L2", "global", "L2::cache_hint"});
    op.run = [](Warp&, const Op&, u32) {};
    return;
  }
  op.space = d.takeSpace();
  const bool loads = op.space == Space::Shared;
  if (d.takeSpace() != (loads ? Space::Global : Space::Shared)) unsupported();
  d.ignore({"mbarrier::complete_tx::bytes", "bulk_group", "L2::cache_hint"});
  op.run = bulkCopy;
  op.s[1] = addressValue(d, 1);
  op.s[2] = d.source(2, Ty::U32);
  if (loads) op.s[3] = addressValue(d, 3);
  op.s[0] = addressValue(d, 0);
}

void decodeCopy(Decoder& d) {
  Op& op = d.op;
  if (d.take("commit_group")) {
    op.run = [](Warp& warp, const Op&, u32 lanes) {
      forEachLane(lanes, [&](int l) { ++warp.copyGroup[l]; });
    };
  } else if (const int wait = d.takeOneOf({"wait_all", "wait_group"}); wait >= 0) {
    op.offset = wait != 0 ? i64(d.operand(0).value) : -1;
    op.run = [](Warp& warp, const Op& self, u32 lanes) { deliverCopies(warp, lanes, self.offset); };
  } else if (d.take("mbarrier") && d.take("arrive")) {
    op.mode = static_cast<u32>(d.take("noinc"));
    op.space = d.takeSpace();
    d.take("b64");
    d.address(d.operand(0));
    op.run = onBarrier([](Warp& warp, const Op& self, int l, MemoryBarrier& barrier) {
      deliverCopies(warp, 1u << l, -1);
      if (self.mode) barrier.update(1, 0);
    });
  } else {
    const size_t operands = d.operandCount() - static_cast<size_t>(d.take("L2::cache_hint"));
    d.ignore({"ca", "cg"});
    d.ignorePrefix("L2::");
    op.mode = d.operand(2).value;
    if (d.takeSpace() != Space::Shared || d.takeSpace() != Space::Global || op.mode > 16)
      unsupported();
    op.run = startCopy;
    op.s[1] = addressValue(d, 1);
    op.s[2] = d.source(operands > 3 ? 3 : 2, Ty::U32);
    op.s[0] = addressValue(d, 0);
  }
}

// s[1] is a state from mbarrier.arrive or a parity; either way its lowest bit is the phase.
void testBarrier(Warp& warp, const Op& op, u32 lanes) {
  u32 done = 0;
  u64 seen = op.source->line;
  forEachLane(lanes, [&](int l) {
    const MemoryBarrier& barrier =
        barrierAt(warp, l, op.space, laneAddress(warp, op.s[0], op.offset, l));
    done |= u32(barrier.phase != (warp.at<u32>(op.s[1])[l] & 1)) << l;
    seen = mix(seen + bit_cast<u64>(barrier));
  });
  writePredicate(warp, op.d[0], done, lanes);
  if (done != lanes) warp.notePoll(seen);
}

void decodeMbarrier(Decoder& d) {
  Op& op = d.op;
  const auto number = [](u32 value) { return Decoder::constant(value, Ty::U32); };
  d.ignore({"b64", "release", "acquire", "relaxed", "cta", "cluster", "noComplete", "parity"});
  op.space = d.takeSpace();
  if (d.takeOneOf({"test_wait", "try_wait"}) >= 0) {
    d.address(d.operand(1));
    op.s[1] = d.source(2, Ty::U32);
    op.d[0] = d.destination(0, Ty::Pred);
    op.run = testBarrier;
  } else if (const int drop = d.takeOneOf({"arrive", "arrive_drop"}); drop >= 0) {
    const bool expects = d.take("expect_tx");
    d.address(d.operand(1));
    op.mode = drop;
    op.s[1] = !expects && d.operandCount() > 2 ? d.source(2, Ty::U32) : number(1);
    op.s[2] = expects ? d.source(2, Ty::U32) : number(0);
    op.d[0] = d.destination(0, Ty::B64);
    op.run = onBarrier([](Warp& warp, const Op& self, int l, MemoryBarrier& barrier) {
      const u32 arrivals = warp.at<u32>(self.s[1])[l];
      if (self.mode) barrier.expected -= arrivals;
      warp.at<u64>(self.d[0])[l] = barrier.update(arrivals, warp.at<u32>(self.s[2])[l]);
      warp.progressed = true;
    });
  } else {
    enum { kInit, kInvalidate, kExpect, kComplete };
    const int action = d.takeOneOf({"init", "inval", "expect_tx", "complete_tx"});
    if (action < 0) unsupported();
    d.address(d.operand(0));
    op.mode = action;
    op.s[1] = action == kInvalidate ? number(0) : d.source(1, Ty::U32);
    op.run = onBarrier([](Warp& warp, const Op& self, int l, MemoryBarrier& barrier) {
      const u32 n = warp.at<u32>(self.s[1])[l];
      if (self.mode <= kInvalidate)
        barrier = {0, n, n, 0};
      else
        barrier.update(0, self.mode == kExpect ? n : -n);
    });
  }
}

}  // namespace

bool decodeAsync(Decoder& d) {
  if (d.opcode() == "mbarrier")
    decodeMbarrier(d);
  else if (d.opcode() != "cp" || !d.take("async"))
    return false;
  else if (d.take("bulk"))
    decodeBulkCopy(d);
  else
    decodeCopy(d);
  d.op.flow = Flow::Memory;
  return true;
}

}  // namespace ptxsim
