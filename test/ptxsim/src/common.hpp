// Basic types and utilities used by every part of the simulator.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace ptxsim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using u128 = __uint128_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using i128 = __int128_t;
using std::bit_cast;
using std::string_view;

constexpr int kLanes = 32;
constexpr u32 kAllLanes = ~0u;
constexpr u32 kPoison = 0xfff5a5a5;  // a NaN as a float, and twice over as a double

// Why a kernel stopped. The values are the matching cudaError_t codes.
enum class FaultKind {
  InvalidPtx = 218,
  IllegalAddress = 700,
  Deadlock = 702,
  Assert = 710,
  IllegalInstruction = 715,
  Misaligned = 716,
  Trap = 719,
  Unsupported = 801,
};

struct Fault {
  FaultKind kind;
  std::string message;
  int lane = -1;
};

__attribute__((format(printf, 1, 2))) std::string format(const char* pattern, ...);
std::string demangle(string_view symbol);
void poison(void* data, size_t bytes);

// Prints the message and ends the process with status 70.
[[noreturn]] void die(const std::string& message);

constexpr u64 alignUp(u64 value, u64 alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// The SplitMix64 finaliser.
constexpr u64 mix(u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

struct Random {
  u64 state;
  u64 next() { return mix(state += 0x9e3779b97f4a7c15); }
  u64 below(u64 bound) { return u64((u128(next()) * bound) >> 64); }
};

template <class F>
inline void forEachLane(u32 mask, F f) {
  for (; mask; mask &= mask - 1) f(std::countr_zero(mask));
}

}  // namespace ptxsim
