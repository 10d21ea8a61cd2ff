// Values as bit patterns, for comparing them and for making special ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <ostream>
#include <string>
#include <type_traits>

namespace test {

/// A bit pattern that prints in hexadecimal.
struct pattern {
  std::uint64_t bits;

  friend bool operator==(pattern a, pattern b) { return a.bits == b.bits; }
  friend bool operator==(pattern a, std::uint64_t b) { return a.bits == b; }

  [[nodiscard]] std::string text() const {
    std::string digits;
    for (std::uint64_t rest = bits; rest != 0 || digits.empty(); rest >>= 4) {
      digits.insert(digits.begin(), "0123456789abcdef"[rest & 15]);
    }
    return "0x" + digits;
  }

  friend std::ostream& operator<<(std::ostream& out, pattern p) { return out << p.text(); }
};

/// The bits of a number, zero-extended: `CHECK(bits_of(a) == bits_of(b))`.
template <class T>
  requires(std::is_trivially_copyable_v<T> && sizeof(T) <= 8)
pattern bits_of(const T& value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return {bits};
}

/// The number with these bits, hidden from the optimiser so that fast math cannot alter it.
template <class T>
T from_bits(std::uint64_t bits) {
  asm("" : "+r"(bits));
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Empty if the two host ranges have the same bits, and otherwise says where they first differ:
/// `CHECK(difference(actual, expected) == "")`.
template <class A, class B>
std::string difference(const A& actual, const B& expected) {
  if (std::size(actual) != std::size(expected)) {
    return std::to_string(std::size(actual)) + " elements, not " +
           std::to_string(std::size(expected));
  }
  for (std::size_t i = 0; i < std::size(actual); ++i) {
    if (bits_of(actual[i]) != bits_of(expected[i])) {
      return "element " + std::to_string(i) + " is " + bits_of(actual[i]).text() + ", not " +
             bits_of(expected[i]).text();
    }
  }
  return {};
}

/// The bits of the special values of `float` or `double`.
template <class T>
struct special {
  static constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;
  static constexpr std::uint64_t bias = sizeof(T) == 4 ? 127 : 1023;
  static constexpr std::uint64_t sign = std::uint64_t{1} << (8 * sizeof(T) - 1);
  static constexpr std::uint64_t min_normal = std::uint64_t{1} << fraction_bits;
  static constexpr std::uint64_t one = bias * min_normal;
  static constexpr std::uint64_t infinity = sign - min_normal;
  static constexpr std::uint64_t max = infinity - 1;
  static constexpr std::uint64_t nan = infinity + min_normal / 2;  // the canonical one
  static constexpr std::uint64_t odd_nan = sign + nan + 0x1234;
  static constexpr std::uint64_t signalling_nan = infinity + 1;
};

}  // namespace test
