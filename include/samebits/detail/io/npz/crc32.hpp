// The CRC-32 of zip files, sixteen bytes a step.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

struct crc_tables {
  std::uint32_t followed_by[16][256]{};  // the remainder of a byte that so many zero bytes follow

  crc_tables() noexcept {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (auto& table : followed_by) {
        for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1) * 0xedb88320U;
        table[byte] = rest;
      }
    }
  }
};

/// `before` is the checksum of the bytes that came before these.
inline std::uint32_t crc32_of(std::span<const std::byte> bytes, std::uint32_t before = 0) noexcept {
  static const crc_tables tables;
  const auto* next = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const auto* const end = next + bytes.size();
  std::uint32_t rest = ~before;
  for (; end - next >= 16; next += 16) {
    std::uint32_t sum = 0;
#if !defined(__CUDACC__)
#pragma GCC unroll 16
#endif
    for (int i = 15; i >= 0; --i) {
      sum ^= tables.followed_by[15 - i][(next[i] ^ (i < 4 ? rest >> (8 * i) : 0)) & 0xff];
    }
    rest = sum;
  }
  for (; next != end; ++next) rest = rest >> 8 ^ tables.followed_by[0][(*next ^ rest) & 0xff];
  return ~rest;
}

}  // namespace samebits::SAMEBITS_DETAIL::npz
