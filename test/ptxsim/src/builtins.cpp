// The functions that the driver provides to device code: printf, assert, malloc and free.
#include <cstdio>

#include "access.hpp"
#include "memory.hpp"

namespace ptxsim {
namespace {

class Caller {
 public:
  Caller(Warp& warp, int lane, const CallSite& site) : warp_(warp), lane_(lane), site_(site) {}

  [[nodiscard]] u64 argument(size_t index) const {
    const FrameSlot slot = site_.arguments.at(index);
    u64 value = 0;
    std::memcpy(&value, frame() + slot.offset, std::min(slot.size, 8u));
    return value;
  }

  void setResult(u64 value) const {
    for (FrameSlot slot : site_.results)
      std::memcpy(frame() + slot.offset, &value, std::min(slot.size, 8u));
  }

  [[nodiscard]] u64 read(u64 address, u32 bytes) const {
    u64 value = 0;
    std::memcpy(&value, resolveRange(warp_, lane_, Space::Generic, address, bytes, 1, Access::Load),
                bytes);
    return value;
  }

  [[nodiscard]] std::string string(u64 address) const {
    if (address == 0) return "(null)";
    std::string text;
    while (const char c = read(address++, 1)) text += c;
    return text;
  }

 private:
  [[nodiscard]] u8* frame() const { return warp_.localMemory(lane_) + warp_.localBase; }

  Warp& warp_;
  int lane_;
  const CallSite& site_;
};

void print(const Caller& caller) {
  const std::string pattern = caller.string(caller.argument(0));
  u64 cursor = caller.argument(1);
  u64 used = 0;
  const auto next = [&](u32 bytes) {
    ++used;
    cursor = alignUp(cursor, bytes) + bytes;
    return caller.read(cursor - bytes, bytes);
  };
  std::string out;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const size_t end = pattern[i] == '%' ? pattern.find_first_not_of("-+ #0123456789.*hlzjt", i + 1)
                                         : pattern.npos;
    if (end == pattern.npos) {
      out += pattern[i];
      continue;
    }
    std::string spec;
    for (; i < end; ++i)
      spec += pattern[i] == '*' ? std::to_string(i32(next(4))) : std::string(1, pattern[i]);
    const char kind = pattern[end];
    const bool wide = kind == 'p' || spec.find_first_of("lzjt") != spec.npos;
    spec += kind;
    if (kind == 's')
      out += format(spec.c_str(), caller.string(next(8)).c_str());
    else if (std::strchr("aAeEfFgG", kind) != nullptr)
      out += format(spec.c_str(), bit_cast<double>(next(8)));
    else if (std::strchr("cdiouxXp", kind) != nullptr)
      out += wide ? format(spec.c_str(), next(8)) : format(spec.c_str(), u32(next(4)));
    else
      out += kind == '%' ? "%" : spec;
  }
  std::fwrite(out.data(), 1, out.size(), stdout);
  caller.setResult(used);
}

}  // namespace

void callBuiltin(Warp& warp, int lane, const CallSite& site, string_view name) {
  const Caller caller(warp, lane, site);
  if (name == "vprintf") {
    print(caller);
  } else if (name == "__assertfail") {
    const auto text = [&](int index) { return caller.string(caller.argument(index)); };
    throw Fault{FaultKind::Assert,
                format("%s:%u: %s: Assertion `%s` failed.", text(1).c_str(),
                       u32(caller.argument(2)), text(3).c_str(), text(0).c_str()),
                lane};
  } else if (name == "malloc") {
    const Allocation* allocation = memory().allocate(caller.argument(0), MemoryKind::Device);
    caller.setResult(allocation != nullptr ? allocation->base : 0);
  } else if (name == "free") {
    const u64 address = caller.argument(0);
    const Allocation* allocation = memory().find(address);
    if (allocation != nullptr && allocation->base == address && !allocation->internal)
      memory().release(address);
    else if (address != 0)
      throw Fault{FaultKind::IllegalAddress, "free of an invalid pointer", lane};
  } else {
    throw Fault{FaultKind::Unsupported, "unsupported external function " + demangle(name), lane};
  }
}

}  // namespace ptxsim
