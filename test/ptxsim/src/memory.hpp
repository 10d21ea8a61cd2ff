// The device's address space: every allocation a kernel may touch.
#pragma once

#include <deque>
#include <map>

#include "common.hpp"

namespace ptxsim {

enum class MemoryKind { Device, Managed, Pinned, Registered };

struct Allocation {
  u64 base, size;
  u8* host;  // the backing; differs from `base` for MemoryKind::Device
  MemoryKind kind;
  bool internal;  // belongs to a module or the simulator: not counted, and not for cudaFree
  bool readOnly = false;

  [[nodiscard]] bool contains(u64 address, u64 bytes) const {
    return address - base < size && bytes <= size - (address - base);
  }
};

// Device addresses come from a range that the host cannot access and are not reused until the
// range is exhausted. It starts with the windows that generic pointers use for the other spaces.
class Memory {
 public:
  static constexpr u64 kWindowBytes = 1 << 24;

  Memory();

  [[nodiscard]] u64 sharedWindow() const { return arena_; }
  [[nodiscard]] u64 localWindow() const { return arena_ + kWindowBytes; }
  [[nodiscard]] u64 paramWindow() const { return arena_ + 2 * kWindowBytes; }
  [[nodiscard]] u64 codeWindow() const { return arena_ + 3 * kWindowBytes; }
  [[nodiscard]] bool inArena(u64 address) const { return address - arena_ < arenaBytes_; }

  // Returns poisoned memory, or null if there is no room.
  Allocation* allocate(u64 size, MemoryKind kind, bool internal = false, u64 align = 256);
  void registerHost(void* data, u64 size);
  void release(u64 base);
  void releaseAll();
  [[nodiscard]] u64 bytesInUse() const { return used_; }

  const Allocation* find(u64 address) {
    return recent_ != nullptr && recent_->contains(address, 1) ? recent_ : search(address);
  }

  // The backing of a range inside one allocation, or null.
  u8* translate(u64 address, u64 bytes);

  // Says what is wrong with an address that `translate` refused.
  [[nodiscard]] std::string explain(u64 address) const;

 private:
  const Allocation* search(u64 address);
  u64 reserveAddresses(u64 size, u64 align);

  u64 arena_, arenaBytes_, next_, used_ = 0;
  std::map<u64, Allocation> live_;
  std::deque<Allocation> freed_;
  const Allocation* recent_ = nullptr;
};

inline Memory& memory() {
  static Memory& instance = *new Memory;  // must outlive exit handlers
  return instance;
}

}  // namespace ptxsim
