// Checked translation of the addresses that a kernel uses.
#pragma once

#include "machine.hpp"

namespace ptxsim {

enum class Access { Load, Store, Atomic };

// Bits of Op::mode shared by all memory operations.
enum MemoryMode : u32 {
  kPolls = 1,      // may be what a spin-wait is waiting on
  kUncounted = 2,  // passes a function's parameter
};

// Where the lanes of one memory operation point.
struct LanePointers {
  alignas(64) u64 address[kLanes];
  alignas(64) u8* host[kLanes];  // inactive lanes repeat an active lane's
  u32 globalLanes;
};

// Translates op.s[0] + op.offset in op.space for every active lane, and counts the traffic.
void resolveLanes(Warp& warp, const Op& op, u32 lanes, u32 bytes, Access access, LanePointers& out);

// Translates one range for one lane.
u8* resolveRange(Warp& warp, int lane, Space space, u64 address, u64 bytes, u32 align,
                 Access access);

// The number of distinct 32-byte sectors that the lanes' addresses fall into.
u32 countSectors(const u64* address, u32 lanes);

}  // namespace ptxsim
