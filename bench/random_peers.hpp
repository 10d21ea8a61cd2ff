// Random123's Philox4x32-10 and its u01. Sizes are multiples of 4.
#pragma once

#include <cstdint>
#include <span>

namespace bench::peers {

template <class T>
struct random123 {
  /// A block at a time.
  static void uniform(std::uint32_t seed, std::span<T> out);
  /// The same loop, left for the compiler to vectorise across blocks, as GCC does at -O3.
  static void uniform_vectorised(std::uint32_t seed, std::span<T> out);
};

}  // namespace bench::peers
