// Expands DEFLATE data (RFC 1951), which numpy.savez_compressed writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <samebits/core/number.hpp>
#include <samebits/detail/io/npz/text.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// Two bits can repeat 258 bytes.
inline constexpr std::uint64_t max_expansion = 1032;

/// A canonical Huffman code. Short codes are looked up, and long ones are counted out.
class prefix_code {
 public:
  struct match {
    std::uint16_t symbol;
    std::uint8_t length;  // 0 if the bits are no code
  };

  /// Returns false if there are more codes than the lengths have room for.
  [[nodiscard]] bool assign(std::span<const std::uint8_t> lengths) noexcept {
    std::memset(counts_, 0, sizeof counts_);
    std::memset(short_codes_, 0, sizeof short_codes_);
    for (const std::uint8_t length : lengths) ++counts_[length];
    unsigned next_code[max_length + 2]{};
    unsigned next_place[max_length + 2]{};
    for (unsigned length = 1; length <= max_length; ++length) {
      if (next_code[length] + counts_[length] > 1U << length) return false;
      next_code[length + 1] = 2 * (next_code[length] + counts_[length]);
      next_place[length + 1] = next_place[length] + counts_[length];
    }
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const match found{static_cast<std::uint16_t>(i), lengths[i]};
      if (found.length == 0) continue;
      sorted_[next_place[found.length]++] = found.symbol;
      const unsigned code = next_code[found.length]++;
      if (found.length > short_length) continue;
      unsigned bits = 0;  // the code's first bit is the stream's lowest
      for (unsigned bit = 0; bit < found.length; ++bit) bits = bits << 1 | (code >> bit & 1);
      for (; bits < 1U << short_length; bits += 1U << found.length) short_codes_[bits] = found;
    }
    return true;
  }

  [[nodiscard]] match find(std::uint64_t bits) const noexcept {
    const match known = short_codes_[bits % (1U << short_length)];
    if (known.length != 0) return known;
    unsigned rank = 0;  // among the codes of this length and the prefixes of longer ones
    unsigned shorter = 0;
    for (std::uint8_t length = 1; length <= max_length; ++length, bits >>= 1) {
      rank = 2 * rank + static_cast<unsigned>(bits & 1);
      if (rank < counts_[length]) return {sorted_[shorter + rank], length};
      rank -= counts_[length];
      shorter += counts_[length];
    }
    return {};
  }

 private:
  static constexpr unsigned max_length = 15;
  static constexpr unsigned short_length = 10;

  unsigned counts_[max_length + 1]{};
  std::uint16_t sorted_[288]{};
  match short_codes_[1U << short_length]{};
};

class inflater {
 public:
  inflater(const place& where, std::span<const std::byte> in, std::span<std::byte> out) noexcept
      : where_(&where), in_(in), out_(out) {}

  /// The input must give exactly the output's size.
  void run() {
    for (bool last = false; !last;) {
      last = take(1) != 0;
      const unsigned kind = take(2);
      require(kind != 3, "a block is of no known kind");
      if (kind == 0) {
        copy_block();
        continue;
      }
      kind == 1 ? use_fixed_codes() : read_codes();
      expand_block();
    }
    require(written_ == out_.size(), "it is shorter than its stated size");
  }

 private:
  void require(bool holds, const char* cause) const {
    if (!holds) where_->refuse("has damaged compressed data: ", cause);
  }

  /// The next 57 bits or more, with zeros past the end.
  [[nodiscard]] std::uint64_t peek() const noexcept {
    std::uint64_t bits = 0;
    const std::size_t at = bit_ / 8;
    if (at + sizeof bits <= in_.size()) {
      std::memcpy(&bits, &in_[at], sizeof bits);
    } else if (at < in_.size()) {
      std::memcpy(&bits, &in_[at], in_.size() - at);
    }
    return bits >> bit_ % 8;
  }

  void skip(std::size_t count) {
    bit_ += count;
    require(bit_ <= 8 * in_.size(), "it ends too soon");
  }

  unsigned take(unsigned count) {
    const unsigned bits = static_cast<unsigned>(peek()) & ((1U << count) - 1);
    skip(count);
    return bits;
  }

  unsigned take(const prefix_code& code) {
    const prefix_code::match found = code.find(peek());
    require(found.length != 0, "some bits are no code");
    skip(found.length);
    return found.symbol;
  }

  /// Where the next `count` bytes go.
  std::byte* claim(std::size_t count) {
    require(count <= out_.size() - written_, "it is longer than its stated size");
    written_ += count;
    return out_.data() + (written_ - count);
  }

  void copy_block() {
    skip((8 - bit_ % 8) % 8);
    const std::size_t size = take(16);
    require((size ^ take(16)) == 0xffff, "a block's two sizes disagree");
    skip(8 * size);
    if (size != 0) std::memcpy(claim(size), &in_[bit_ / 8 - size], size);
  }

  void assign(prefix_code& code, std::span<const std::uint8_t> lengths) const {
    require(code.assign(lengths), "a table has too many codes");
  }

  void use_fixed_codes() {
    if (fixed_) return;  // an empty block has ten bits, far fewer than these tables have entries
    std::uint8_t lengths[288];
    for (unsigned i = 0; i < 288; ++i) lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    assign(literals_, lengths);
    std::memset(lengths, 5, 32);
    assign(distances_, {lengths, 32});
    fixed_ = true;
  }

  void read_codes() {
    fixed_ = false;
    const unsigned literal_count = 257 + take(5);
    const unsigned total = literal_count + 1 + take(5);
    const unsigned length_count = 4 + take(4);
    constexpr std::uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                      11, 4,  12, 3, 13, 2, 14, 1, 15};
    std::uint8_t lengths[288 + 32]{};
    for (unsigned i = 0; i < length_count; ++i) {
      lengths[order[i]] = static_cast<std::uint8_t>(take(3));
    }
    assign(literals_, {lengths, sizeof order});  // for now, the code of the other codes' lengths
    for (unsigned filled = 0; filled < total;) {
      const unsigned symbol = take(literals_);
      const unsigned count = symbol < 16 ? 1 : symbol < 18 ? 3 + take(symbol - 14) : 11 + take(7);
      require(count <= total - filled && (symbol != 16 || filled != 0), "a table is malformed");
      const unsigned length = symbol < 16 ? symbol : symbol == 16 ? lengths[filled - 1] : 0U;
      std::memset(lengths + filled, static_cast<int>(length), count);
      filled += count;
    }
    assign(literals_, {lengths, literal_count});
    assign(distances_, {lengths + literal_count, total - literal_count});
  }

  /// Lengths and distances have 2^`precision` symbols for each doubling, and then extra bits.
  unsigned take_scaled(unsigned symbol, unsigned precision) {
    const unsigned steps = 1U << precision;
    if (symbol < 2 * steps) return symbol;
    const unsigned extra = symbol / steps - 1;
    return ((steps + symbol % steps) << extra) + take(extra);
  }

  void expand_block() {
    for (unsigned symbol = take(literals_); symbol != 256; symbol = take(literals_)) {
      if (symbol < 256) {
        *claim(1) = static_cast<std::byte>(symbol);
        continue;
      }
      require(symbol <= 285, "a length is out of range");
      const std::size_t length = symbol == 285 ? 258 : 3 + take_scaled(symbol - 257, 2);
      const unsigned far = take(distances_);
      const std::size_t distance = 1 + take_scaled(far, 1);
      require(far < 30 && distance <= written_, "a distance is out of range");
      std::byte* const to = claim(length);
      const std::byte* const from = to - distance;
      for (std::size_t i = 0; i < length; ++i) to[i] = from[i];  // they may overlap
    }
  }

  const place* where_;
  std::span<const std::byte> in_;
  std::span<std::byte> out_;
  std::size_t bit_ = 0;
  std::size_t written_ = 0;
  prefix_code literals_;
  prefix_code distances_;
  bool fixed_ = false;
};

}  // namespace samebits::SAMEBITS_DETAIL::npz
