// Settings taken from the PTXSIM_* environment, and the limits of the simulated device.
#pragma once

#include "common.hpp"

namespace ptxsim {

struct Options {
  int sms;
  int cc;
  u64 seed;  // 0: everything runs in order
  u64 memoryBytes;
  bool fuse;
  bool synchronous;
  bool keepGoing;
  std::string stats;  // empty: off; "-": stderr; otherwise a file

  [[nodiscard]] int threadsPerSm() const { return cc == 75 ? 1024 : 2048; }
  [[nodiscard]] int blocksPerSm() const { return cc == 75 ? 16 : 32; }
  [[nodiscard]] u32 sharedPerSm() const { return (cc == 75 ? 64 : cc == 80 ? 164 : 228) * 1024; }
  [[nodiscard]] u32 sharedReserved() const { return cc == 75 ? 0 : 1024; }
  [[nodiscard]] u32 sharedOptIn() const { return sharedPerSm() - sharedReserved(); }
};

constexpr u32 kMaxBlockThreads = 1024;
constexpr u32 kDefaultSharedLimit = 48 * 1024;

const Options& options();

}  // namespace ptxsim
