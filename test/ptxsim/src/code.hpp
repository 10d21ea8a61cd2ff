// Decoded instructions, ready to be run on a warp.
#pragma once

#include "ptx.hpp"

namespace ptxsim {

class Warp;
struct Op;
struct Routine;

using Handler = void (*)(Warp& warp, const Op& op, u32 lanes);

// Where an operand lives. A value is an array of 32 words, 64-bit if wide and otherwise 32-bit
// (narrower types ignore the upper bits); a predicate is one 32-bit lane mask.
struct Ref {
  enum Flags : u64 { kAbsolute = 1, kWide = 2, kPredicate = 4, kFlagBits = 7 };

  // The flags, plus a host address if absolute, else an offset into the frame's registers (before
  // register allocation: 8 times a register's number). Zero is an unused operand or a true guard.
  u64 bits = 0;

  explicit operator bool() const { return bits != 0; }
  [[nodiscard]] bool absolute() const { return (bits & kAbsolute) != 0; }
  [[nodiscard]] bool wide() const { return (bits & kWide) != 0; }
  [[nodiscard]] bool predicate() const { return (bits & kPredicate) != 0; }
  [[nodiscard]] u64 place() const { return bits & ~u64(kFlagBits); }
  void* in(u8* registers) const {
    return reinterpret_cast<void*>(place() + (absolute() ? 0 : u64(registers)));
  }
};

// What the executor has to do besides calling the handler.
enum class Flow : u8 {
  Plain,
  Memory,  // other warps may be scheduled afterwards
  Branch,  // to `target`
  Switch,  // to Routine::branchTables[mode][s[0]]
  Call,    // Routine::calls[mode]
  Return,
  Exit,
  Collective,  // waits for the lanes in s[0]
  Barrier,     // s[0]: barrier, s[1]: thread count, s[2]: predicate, mode: BarrierKind
  Label,       // number `mode`; removed by layOut
};

enum BarrierKind : u32 { kBarrierSync, kBarrierArrive, kBarrierPopc, kBarrierAnd, kBarrierOr };

struct Op {
  Handler run = nullptr;
  Ref guard;
  u32 guardFlip = 0;
  Flow flow = Flow::Plain;
  u8 weight = 0;  // PTX instructions this op stands for
  u8 count = 1;   // vector elements
  Space space = Space::Generic;
  Ref d[4], s[6];
  u32 mode = 0;  // the handler's own
  union {
    i64 offset = 0;
    const Op* target;
    Handler inner;
  };
  const ptx::Instruction* source = nullptr;
};

// A parameter's place in a frame's local memory.
struct FrameSlot {
  u32 offset, size;
};

struct CallSite {
  const ptx::Function* callee = nullptr;  // null: the address is in s[0]
  std::vector<FrameSlot> arguments, results;
};

// A function decoded for one kernel.
struct Routine {
  std::vector<Op> ops;
  u32 registerBytes = 0, localBytes = 0;
  std::vector<FrameSlot> parameters, results;
  std::vector<CallSite> calls;
  std::vector<std::vector<u32>> branchTables;  // label numbers, then indices into `ops`
};

// Orders the basic blocks, resolves the labels and allocates the registers.
void layOut(Routine& routine, u32 labelCount, u32 registerCount);

}  // namespace ptxsim
