// The state of a running kernel: the launch, its resident blocks and their warps.
#pragma once

#include <array>
#include <cstdlib>

#include "module.hpp"

namespace ptxsim {

using Dim3 = std::array<u32, 3>;

constexpr u64 volume(Dim3 d) { return u64(d[0]) * d[1] * d[2]; }
constexpr Dim3 unflatten(u64 i, Dim3 d) {
  return {u32(i % d[0]), u32(i / d[0] % d[1]), u32(i / d[0] / d[1])};
}

struct Stats {
  u64 instructions = 0;                            // per warp
  u64 loadBytes = 0, storeBytes = 0, sectors = 0;  // global memory
  u64 sharedAccesses = 0, shuffles = 0;            // per warp
  u64 globalAtomics = 0;                           // per thread
  u64 localAccesses = 0, approximations = 0;       // per warp
};

struct LaunchConfig {
  Kernel* kernel;
  Dim3 grid, block;
  u32 dynamicShared;
  bool cooperative;
  std::vector<u8> parameters;
};

struct Launch : LaunchConfig {
  Stats stats;
  Random random;
  bool seeded, countTraffic;
  u64 gridWorkspace = 0;  // for cooperative_groups::grid_group
};

struct Block {
  struct Barrier {
    u32 arrivedWarps = 0, expectedThreads = 0;  // 0: every warp that has not exited
    u32 voters = 0, votes = 0;
    std::vector<Warp*> waiting;
  };

  u64 number;
  Dim3 index;
  u32 sm;
  std::vector<u8> shared;  // indexed by shared address
  std::vector<std::unique_ptr<Warp>> warps;
  u32 liveWarps;
  Barrier barriers[16];
  u64 sinceSpin;  // instructions since one of its warps polled in vain
};

// One activation of a routine.
struct Frame {
  Frame(const Routine& routine, std::shared_ptr<Frame> caller, const Op* callOp);

  const Routine& routine;
  std::unique_ptr<u8, decltype(&std::free)> registers;
  std::shared_ptr<Frame> caller;
  const Op* callOp;
  u32 localBase, depth;
};

// A cp.async whose data has been read but not yet delivered.
struct PendingCopy {
  u8* target;
  u8 data[16];
  u8 bytes, lane;
  u32 group;
};

class Warp {
 public:
  enum class Status { Preempted, Spinning, AtBarrier, Stuck, Exited };

  // Lanes that are at the same place.
  struct Path {
    enum State { Ready, Yielded, AtCollective, AtBarrier };
    const Op* pc;
    u32 lanes;
    std::shared_ptr<Frame> frame;
    State state = Ready;
  };

  Warp(Launch& launch, Block& block, u32 index);

  // Puts the warp at the start of the kernel.
  void reset();

  // Runs until the warp has to wait or has done `fuel` memory operations and loop iterations.
  Status run(int fuel);

  // After Status::AtBarrier: adds the warp to a barrier of its block and returns that barrier.
  Block::Barrier& arrive();
  void leaveBarrier(const Block::Barrier& barrier);

  // Records what a volatile load or an atomic saw. Seeing the same again means the warp is
  // spinning.
  void notePoll(u64 observation);

  template <class T>
  [[nodiscard]] [[nodiscard]] [[nodiscard]] [[nodiscard]] T* at(Ref ref) const {
    return static_cast<T*>(ref.in(registers));
  }
  u8* localMemory(int lane) { return local.data() + size_t(lane) * localStride; }
  [[nodiscard]] Dim3 threadIndex(int lane) const {
    return unflatten(index * kLanes + lane, launch.block);
  }

  u8* registers = nullptr;  // of the running path
  Launch& launch;
  Block& block;
  const u32 index;
  u32 alive = 0;
  const Op* current = nullptr;  // for error messages
  u32 localBase = 0, localEnd = 0, localStride = 0;
  std::vector<u8> local;
  std::vector<Path> paths;
  u32 tid[3][kLanes];
  std::vector<PendingCopy> pendingCopies;
  u32 copyGroup[kLanes] = {};
  bool progressed = false;  // did something that could release a spinning warp
  u64 sinceWait = 0;        // instructions since it last spun or met a barrier

 private:
  int choosePath();
  void runPath(size_t which);
  void divert(size_t which, const Op& op, u32 lanes);
  void call(const Op& op, u32 lanes, const std::shared_ptr<Frame>& frame);
  void returnFrom(const Frame& frame, u32 lanes);
  void enter(const Frame& frame);
  void reserveLocal(u32 bytes);
  u32 readyLanes(const u32* members, u32 present) const;
  void completeCollectives();

  std::shared_ptr<Frame> root_;
  int fuel_ = 0;
  bool spinning_ = false;
  u32 polls_[32] = {}, pollCount_ = 0, repeatedPolls_ = 0;
};

// Runs a call to vprintf, __assertfail, malloc or free for one lane.
void callBuiltin(Warp& warp, int lane, const CallSite& site, string_view name);

// Runs a kernel to its end. Throws a Fault that says where it happened.
void runKernel(const LaunchConfig& config);

void reportStats(const Launch& launch);

}  // namespace ptxsim
