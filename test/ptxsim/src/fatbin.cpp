#include "fatbin.hpp"

#include <dlfcn.h>

namespace ptxsim {
namespace {

struct Wrapper {
  u32 magic, version;
  const u8* data;
};

struct Header {
  u32 magic;
  u16 version, headerBytes;
  u64 payloadBytes;
};

struct Entry {
  u16 kind, version;
  u32 headerBytes;
  u64 payloadBytes;
  u32 compressedBytes, optionsOffset;
  u16 minor, major;
  u32 arch, nameOffset, nameBytes;
  u64 flags, reserved, plainBytes;
};

constexpr u32 kWrapperMagic = 0x466243b1, kHeaderMagic = 0xba55ed50;
constexpr u16 kPtxEntry = 1;
constexpr u64 kLz4 = 0x2000, kZstd = 0x8000;

template <class F>
F* importFunction(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* function = handle ? dlsym(handle, name) : nullptr;
  if (!function)
    die(format("compressed PTX needs %s; install it or build with nvcc --no-compress", library));
  return reinterpret_cast<F*>(function);
}

std::string payload(const Entry& entry) {
  const char* data = reinterpret_cast<const char*>(&entry) + entry.headerBytes;
  if ((entry.flags & (kZstd | kLz4)) == 0) return {data, entry.payloadBytes};
  std::string text(entry.plainBytes, '\0');
  size_t written;
  if ((entry.flags & kZstd) != 0) {
    static auto* unzstd = importFunction<size_t(void*, size_t, const void*, size_t)>(
        "libzstd.so.1", "ZSTD_decompress");
    written = unzstd(text.data(), text.size(), data, entry.compressedBytes);
  } else {
    static auto* unlz4 =
        importFunction<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe");
    written = unlz4(data, text.data(), entry.compressedBytes, text.size());
  }
  if (written != text.size()) die("cannot decompress the embedded PTX");
  return text;
}

}  // namespace

PtxImage extractPtx(const void* handle, int cc) {
  const auto& wrapper = *static_cast<const Wrapper*>(handle);
  const auto& header = *reinterpret_cast<const Header*>(wrapper.data);
  if (wrapper.magic != kWrapperMagic || header.magic != kHeaderMagic)
    die("unknown fat binary format");
  if (wrapper.version != 1) die("relocatable device code (-rdc) is not supported");

  const Entry* best = nullptr;
  const u8* at = wrapper.data + header.headerBytes;
  for (const u8* end = at + header.payloadBytes; at < end;) {
    const auto* entry = reinterpret_cast<const Entry*>(at);
    if (entry->kind == kPtxEntry && int(entry->arch) <= cc &&
        (best == nullptr || entry->arch > best->arch))
      best = entry;
    at += entry->headerBytes + entry->payloadBytes;
  }
  if (best == nullptr) return {};

  // The entry's header ends with the options meant for ptxas.
  const string_view settings(reinterpret_cast<const char*>(best), best->headerBytes);
  const bool noFmad =
      settings.find("fmad false") != settings.npos || settings.find("fmad=false") != settings.npos;
  std::string text = payload(*best);
  text.resize(std::strlen(text.c_str()));
  return {std::move(text), !noFmad};
}

}  // namespace ptxsim
