#include "memory.hpp"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "options.hpp"

namespace ptxsim {
namespace {

constexpr u64 kGap = 64 * 1024;  // unmapped addresses between device allocations
constexpr u64 kFirstAllocation = 8 * Memory::kWindowBytes;
constexpr size_t kRememberedFrees = 4096;

struct sigaction previousAction;

// Explains the crash, then lets it happen again under the previous handler.
void onSegfault(int, siginfo_t* info, void*) {
  constexpr string_view message =
      "ptxsim: error: the host dereferenced a pointer to device memory\n";
  if (memory().inArena(u64(info->si_addr)))
    (void)(write(STDERR_FILENO, message.data(), message.size()) == 0);
  sigaction(SIGSEGV, &previousAction, nullptr);
  if (info->si_code <= 0) raise(SIGSEGV);  // sent by a process, so it will not recur by itself
}

bool countsAsDeviceMemory(MemoryKind kind, bool internal) {
  return !internal && (kind == MemoryKind::Device || kind == MemoryKind::Managed);
}

}  // namespace

Memory::Memory() {
  void* range = MAP_FAILED;
  for (arenaBytes_ = u64(1) << 41; range == MAP_FAILED;) {
    arenaBytes_ /= 2;
    if (arenaBytes_ < 2 * kFirstAllocation) die("cannot reserve addresses for device memory");
    range = mmap(nullptr, arenaBytes_ + kWindowBytes, PROT_NONE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  arena_ = alignUp(u64(range), kWindowBytes);
  next_ = arena_ + kFirstAllocation;

  struct sigaction action = {};
  action.sa_sigaction = onSegfault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previousAction);
}

u64 Memory::reserveAddresses(u64 size, u64 align) {
  for (bool wrapped = false;;) {
    const u64 base = alignUp(next_, align);
    next_ = base + size + kGap;
    if (!inArena(next_)) {
      next_ = arena_ + kFirstAllocation;
      if (wrapped) return 0;
      wrapped = true;
    } else if (auto it = live_.lower_bound(base); it != live_.end() && it->first < next_) {
      next_ = it->first + it->second.size + kGap;
    } else {
      return base;
    }
  }
}

Allocation* Memory::allocate(u64 size, MemoryKind kind, bool internal, u64 align) {
  const bool counted = countsAsDeviceMemory(kind, internal);
  if (size >= arenaBytes_ || (counted && size > options().memoryBytes - used_)) return nullptr;
  align = std::max<u64>(align, 256);
  u8* host = static_cast<u8*>(std::aligned_alloc(align, alignUp(size + 256, align)));
  const u64 base =
      host != nullptr && kind == MemoryKind::Device ? reserveAddresses(size, align) : u64(host);
  if (base == 0) {
    std::free(host);
    return nullptr;
  }
  poison(host, size);
  if (counted) used_ += size;
  return &(live_[base] = {base, size, host, kind, internal});
}

void Memory::registerHost(void* data, u64 size) {
  live_[u64(data)] = {u64(data), size, static_cast<u8*>(data), MemoryKind::Registered, false};
}

void Memory::release(u64 base) {
  const auto it = live_.find(base);
  if (it == live_.end()) return;
  const Allocation& allocation = it->second;
  if (countsAsDeviceMemory(allocation.kind, allocation.internal)) used_ -= allocation.size;
  if (allocation.kind != MemoryKind::Registered) std::free(allocation.host);
  freed_.push_front(allocation);
  if (freed_.size() > kRememberedFrees) freed_.pop_back();
  live_.erase(it);
  recent_ = nullptr;
}

void Memory::releaseAll() {
  for (auto it = live_.begin(); it != live_.end();)
    if (const Allocation& allocation = (it++)->second; !allocation.internal)
      release(allocation.base);
}

const Allocation* Memory::search(u64 address) {
  auto it = live_.upper_bound(address);
  if (it == live_.begin()) return nullptr;
  --it;
  if (!it->second.contains(address, 1)) return nullptr;
  return recent_ = &it->second;
}

u8* Memory::translate(u64 address, u64 bytes) {
  const Allocation* allocation = find(address);
  return allocation != nullptr && allocation->contains(address, bytes)
             ? allocation->host + (address - allocation->base)
             : nullptr;
}

std::string Memory::explain(u64 address) const {
  if (address < kGap) return "null pointer";
  for (const Allocation& old : freed_)
    if (old.contains(address, 1))
      return format("freed memory (offset %lu in %lu bytes)", address - old.base, old.size);
  const u64 reach = inArena(address) ? kGap / 2 : 256;
  for (const auto& [base, allocation] : live_)
    if (address + reach >= base && address < base + allocation.size + reach)
      return format("out of bounds (offset %ld in an allocation of %lu bytes)", i64(address - base),
                    allocation.size);
  return inArena(address) ? "out of bounds (near no allocation)"
                          : "pageable host memory or a wild pointer";
}

}  // namespace ptxsim
