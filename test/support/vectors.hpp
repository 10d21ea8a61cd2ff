// Reads the files in test/vectors: one case a line, in fields that are separated by spaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/bits.hpp"

namespace test {

/// Hands out a line's fields from left to right.
class vector_case {
 public:
  explicit vector_case(const std::string& line) : fields_(line) {}

  std::string word() {
    std::string field;
    if (!(fields_ >> field)) throw std::runtime_error{"too few fields in: " + fields_.str()};
    return field;
  }

  std::uint64_t decimal() { return std::stoull(word()); }
  std::int64_t signed_decimal() { return std::stoll(word()); }

  /// A hexadecimal bit pattern.
  template <class T = std::uint64_t>
  T value() {
    return from_bits<T>(std::stoull(word(), nullptr, 16));
  }

  /// A decimal count, and that many values.
  template <class T>
  std::vector<T> array() {
    std::vector<T> values(decimal());
    for (T& element : values) element = value<T>();
    return values;
  }

 private:
  std::istringstream fields_;
};

inline std::vector<vector_case> read_vectors(const std::string& name) {
  const std::string path = SAMEBITS_SOURCE_DIR "/test/vectors/" + name;
  std::ifstream file{path};
  std::vector<vector_case> cases;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty() && line[0] != '#') cases.emplace_back(line);
  }
  if (cases.empty()) throw std::runtime_error{"no cases in " + path};
  return cases;
}

}  // namespace test
