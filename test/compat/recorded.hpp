// Compares values with a framework's, as test/vectors/README.md lays them out.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <samebits/context.hpp>
#include <samebits/schedule/shuffled.hpp>

#include "support/bits.hpp"
#include "support/isas.hpp"
#include "support/vectors.hpp"

namespace test {

/// It cuts even short outputs into many tasks. Its seed and engine must not matter.
inline const samebits::context<samebits::threefry4x64, samebits::exact, samebits::shuffled> hostile{
    99, samebits::shuffled{7}};

/// The RESULT that ends a line.
class recorded {
 public:
  explicit recorded(vector_case& line)
      : size_(line.decimal()), digest_(line.value()), listed_(line.array<std::uint64_t>()) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  /// With a tolerance, the digest is ignored.
  template <class T>
  void check(const std::vector<T>& values, std::uint64_t ulps = 0) const {
    std::vector<std::uint64_t> bits(values.size());
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = bits_of<T>(values[i]).bits;
    check_bits(bits, ulps);
  }

  /// Checks what `fill(out)` writes.
  template <class T, class Fill>
  void check_filled(const Fill& fill, std::uint64_t ulps = 0) const {
    std::vector<T> out(size_);
    fill(out);
    check(out, ulps);
  }

 private:
  void check_bits(const std::vector<std::uint64_t>& bits, std::uint64_t ulps) const {
    REQUIRE(bits.size() == size_);
    for (std::size_t k = 0; k < listed_.size(); ++k) {
      const std::size_t i = k < listed_.size() / 2 ? k : size_ - (listed_.size() - k);
      if (bits[i] - listed_[k] + ulps > 2 * ulps) {
        FAIL_CHECK("element " << i << " is " << pattern{bits[i]}.text() << ", not "
                              << pattern{listed_[k]}.text());
        return;
      }
    }
    if (ulps != 0) return;
    std::uint64_t digest = 0xcbf29ce484222325;
    for (const std::uint64_t value : bits) {
      for (int shift = 0; shift < 64; shift += 8) {
        digest = (digest ^ (value >> shift & 0xff)) * 0x100000001b3;
      }
    }
    CHECK(pattern{digest} == digest_);
  }

  std::size_t size_;
  std::uint64_t digest_;
  std::vector<std::uint64_t> listed_;
};

/// Calls `replay(line)` on each case of a file in order, once for each instruction set.
template <class Replay>
void replay_file(const std::string& file, const Replay& replay) {
  for_each_isa([&] {
    std::size_t number = 0;
    for (vector_case& line : read_vectors(file)) {
      ++number;
      INFO(file << ", case " << number);
      replay(line);
    }
  });
}

/// first, first + 1, ...
template <class T>
std::vector<T> counting(std::size_t n, int first = 0) {
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(first++);
  return values;
}

/// The results of `n` calls.
template <class Draw>
auto repeated(std::size_t n, const Draw& draw) -> std::vector<decltype(draw())> {
  std::vector<decltype(draw())> values(n);
  for (auto& value : values) value = draw();
  return values;
}

/// Calls `use(low, high)` with bounds from text. `high` may be 2^63, which no signed type holds.
template <class Use>
void with_bounds(const std::string& low, const std::string& high, const Use& use) {
  if (high[0] == '-') {
    use(std::stoll(low), std::stoll(high));
  } else {
    use(std::stoll(low), std::stoull(high));
  }
}

}  // namespace test
