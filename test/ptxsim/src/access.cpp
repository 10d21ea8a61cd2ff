#include "access.hpp"

#include "lanes.hpp"
#include "memory.hpp"

namespace ptxsim {
namespace {

// A run of valid addresses.
struct Region {
  Space space;
  u64 base = 0, size = 0;
  u8* host = nullptr;
  u32 laneStride = 0;
  bool readOnly = false;

  [[nodiscard]] bool allows(u64 address, u64 bytes, Access access) const {
    return address - base < size && bytes <= size - (address - base) &&
           (access == Access::Load || !readOnly);
  }
};

inline Region regionAt(Warp& warp, Space space, u64 address) {
  u64 window = 0;
  if (space == Space::Generic) {
    static constexpr Space kWindows[] = {Space::Shared, Space::Local, Space::Param};
    const u64 index = (address - memory().sharedWindow()) / Memory::kWindowBytes;
    space = index < std::size(kWindows) ? kWindows[index] : Space::Global;
    window = memory().sharedWindow() + index * Memory::kWindowBytes;
  }
  switch (space) {
    case Space::Shared: {
      const u32 start = warp.launch.kernel->usesReservedShared ? 0 : Kernel::kSharedStart;
      return {space, window + start, warp.block.shared.size() - start,
              warp.block.shared.data() + start};
    }
    case Space::Local:
      return {space, window, warp.localEnd, warp.local.data(), warp.localStride};
    case Space::Param:
      return {space, window, warp.launch.parameters.size(), warp.launch.parameters.data(), 0, true};
    default:
      const Allocation* allocation = memory().find(address);
      if (allocation == nullptr) return {space};
      return {space, allocation->base, allocation->size, allocation->host, 0, allocation->readOnly};
  }
}

[[noreturn]] void reject(const Region& region, int lane, u64 address, u64 bytes, u32 align,
                         Access access) {
  static constexpr const char* kAccesses[] = {"load", "store", "atomic"};
  static constexpr const char* kSpaces[] = {"generic", "global", "constant",
                                            "shared",  "local",  "parameter"};
  const bool misaligned = address % align != 0;
  std::string reason;
  if (misaligned)
    reason = "misaligned address";
  else if (region.allows(address, bytes, Access::Load))
    reason = "read-only memory";
  else if (region.space == Space::Global || region.space == Space::Const)
    reason = memory().explain(address);
  else
    reason =
        format("out of bounds (offset %ld in %lu bytes)", i64(address - region.base), region.size);
  throw Fault{misaligned ? FaultKind::Misaligned : FaultKind::IllegalAddress,
              format("%s %s of %lu bytes at 0x%lx: %s", kSpaces[int(region.space)],
                     kAccesses[int(access)], bytes, address, reason.c_str()),
              lane};
}

u8* checked(const Region& region, int lane, u64 address, u64 bytes, u32 align, Access access) {
  if ((address % align) != 0 || !region.allows(address, bytes, access))
    reject(region, lane, address, bytes, align, access);
  return region.host + (address - region.base) + size_t(lane) * region.laneStride;
}

void countTraffic(Stats& stats, const LanePointers& pointers, u32 spaces, u32 bytes,
                  Access access) {
  const u32 threads = std::popcount(pointers.globalLanes);
  if (access == Access::Atomic)
    stats.globalAtomics += threads;
  else
    (access == Access::Load ? stats.loadBytes : stats.storeBytes) += threads * bytes;
  stats.sectors += countSectors(pointers.address, pointers.globalLanes);
  stats.sharedAccesses += spaces >> int(Space::Shared) & 1;
  stats.localAccesses += spaces >> int(Space::Local) & 1;
}

}  // namespace

u32 countSectors(const u64* address, u32 lanes) {
  u64 sectors[kLanes];
  u32 count = 0;
  forEachLane(lanes, [&](int l) { sectors[count++] = address[l] / 32; });
  std::sort(sectors, sectors + count);
  return std::unique(sectors, sectors + count) - sectors;
}

u8* resolveRange(Warp& warp, int lane, Space space, u64 address, u64 bytes, u32 align,
                 Access access) {
  return checked(regionAt(warp, space, address), lane, address, bytes, align, access);
}

void resolveLanes(Warp& warp, const Op& op, u32 lanes, u32 bytes, Access access,
                  LanePointers& out) {
  u64* __restrict address = out.address;
  const u64 offset = op.offset;
  if (op.s[0].wide()) {
    const Input<u64> base(warp, op.s[0]);
    for (int l = 0; l < kLanes; ++l) address[l] = base[l] + offset;
  } else {
    const Input<u32> base(warp, op.s[0]);
    for (int l = 0; l < kLanes; ++l) address[l] = base[l] + u32(offset);
  }
  const u64 first = address[std::countr_zero(lanes)];
  if (lanes != kAllLanes)
    for (int l = 0; l < kLanes; ++l)
      address[l] = (lanes & kLaneBit<u64>[l]) != 0 ? address[l] : first;

  // Usually every lane is in the first lane's region. Otherwise one of the two differences wraps.
  const Region region = regionAt(warp, op.space, first);
  const u64 last = region.base + region.size - bytes;
  const u64 shift = u64(region.host) - region.base;
  u64 outside = 0;
  u64 lowBits = 0;
  for (int l = 0; l < kLanes; ++l) {
    outside |= (address[l] - region.base) | (last - address[l]);
    lowBits |= address[l];
    out.host[l] = reinterpret_cast<u8*>(address[l] + shift);
  }
  u32 spaces = 1 << int(region.space);
  out.globalLanes = region.space == Space::Global ? lanes : 0;
  if (i64(outside) >= 0 && (lowBits & (bytes - 1)) == 0 && region.allows(first, bytes, access)) {
    if (region.laneStride != 0)
      for (int l = 0; l < kLanes; ++l) out.host[l] += size_t(l) * region.laneStride;
  } else {
    out.globalLanes = 0;
    forEachLane(lanes, [&](int l) {
      const Region own = regionAt(warp, op.space, address[l]);
      out.host[l] = checked(own, l, address[l], bytes, bytes, access);
      spaces |= 1 << int(own.space);
      out.globalLanes |= u32(own.space == Space::Global) << l;
    });
  }
  if (warp.launch.countTraffic && (op.mode & kUncounted) == 0)
    countTraffic(warp.launch.stats, out, spaces, bytes, access);
}

}  // namespace ptxsim
