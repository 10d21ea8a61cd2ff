#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <samebits/core/number.hpp>
#include <samebits/detail/platform/float_bits.hpp>

namespace samebits::SAMEBITS_DETAIL {

template <integer T>
T read_little_endian(const std::byte* bytes) noexcept {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Yann Collet's XXH64 with seed 0, fed in pieces of any size.
class xxh64 {
 public:
  void add(std::span<const std::byte> bytes) noexcept {
    if (bytes.empty()) return;
    const std::size_t held = length_ % stripe;
    length_ += bytes.size();
    if (held != 0) {
      const std::size_t taken = smaller(stripe - held, bytes.size());
      std::memcpy(rest_.data() + held, bytes.data(), taken);
      if (held + taken < stripe) return;
      absorb(rest_.data(), 1);
      bytes = bytes.subspan(taken);
    }
    absorb(bytes.data(), bytes.size() / stripe);
    const std::span<const std::byte> rest = bytes.last(bytes.size() % stripe);
    std::memcpy(rest_.data(), rest.data(), rest.size());
  }

  [[nodiscard]] std::uint64_t result() const noexcept {
    std::uint64_t hash = (length_ < stripe ? prime5 : converge()) + length_;
    const std::size_t held = length_ % stripe;
    std::size_t i = 0;
    for (; i + 8 <= held; i += 8) {
      hash ^= round(0, read_little_endian<std::uint64_t>(&rest_[i]));
      hash = std::rotl(hash, 27) * prime1 + prime4;
    }
    if (i + 4 <= held) {
      hash ^= read_little_endian<std::uint32_t>(&rest_[i]) * prime1;
      hash = std::rotl(hash, 23) * prime2 + prime3;
      i += 4;
    }
    for (; i < held; ++i) {
      hash = std::rotl(hash ^ (std::to_integer<std::uint64_t>(rest_[i]) * prime5), 11) * prime1;
    }
    hash = (hash ^ (hash >> 33)) * prime2;
    hash = (hash ^ (hash >> 29)) * prime3;
    return hash ^ (hash >> 32);
  }

  [[nodiscard]] static std::uint64_t of(std::span<const std::byte> bytes) noexcept {
    xxh64 hash;
    hash.add(bytes);
    return hash.result();
  }

 private:
  static constexpr std::size_t stripe = 32;
  static constexpr std::uint64_t prime1 = 0x9e3779b185ebca87;
  static constexpr std::uint64_t prime2 = 0xc2b2ae3d27d4eb4f;
  static constexpr std::uint64_t prime3 = 0x165667b19e3779f9;
  static constexpr std::uint64_t prime4 = 0x85ebca77c2b2ae63;
  static constexpr std::uint64_t prime5 = 0x27d4eb2f165667c5;

  static std::uint64_t round(std::uint64_t lane, std::uint64_t input) noexcept {
    // Kept in general registers: vectorised, the 64-bit multiplies are slower.
    return opaque_bits(std::rotl(lane + input * prime2, 31) * prime1);
  }

  void absorb(const std::byte* bytes, std::size_t stripes) noexcept {
    auto [a, b, c, d] = lanes_;
    for (; stripes != 0; --stripes, bytes += stripe) {
      a = round(a, read_little_endian<std::uint64_t>(bytes));
      b = round(b, read_little_endian<std::uint64_t>(bytes + 8));
      c = round(c, read_little_endian<std::uint64_t>(bytes + 16));
      d = round(d, read_little_endian<std::uint64_t>(bytes + 24));
    }
    lanes_ = {a, b, c, d};
  }

  [[nodiscard]] std::uint64_t converge() const noexcept {
    std::uint64_t hash = std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) +
                         std::rotl(lanes_[2], 12) + std::rotl(lanes_[3], 18);
    for (const std::uint64_t lane : lanes_) hash = (hash ^ round(0, lane)) * prime1 + prime4;
    return hash;
  }

  std::array<std::uint64_t, 4> lanes_{prime1 + prime2, prime2, 0, 0 - prime1};
  std::array<std::byte, stripe> rest_{};
  std::uint64_t length_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL
