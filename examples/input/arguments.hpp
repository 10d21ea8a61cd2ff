// Numbers on the examples' command lines.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace examples {

class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The value of digits with an optional power of ten, as in 5e9, if it fits.
inline std::optional<std::uint64_t> parse_whole(std::string_view text) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  std::uint64_t value = 0;
  std::uint8_t zeros = 0;
  std::from_chars_result read = std::from_chars(begin, end, value);
  if (read.ec == std::errc{} && read.ptr != end && (*read.ptr == 'e' || *read.ptr == 'E')) {
    read = std::from_chars(read.ptr + 1, end, zeros);
  }
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  for (; zeros != 0; --zeros) {
    if (value > std::numeric_limits<std::uint64_t>::max() / 10) return std::nullopt;
    value *= 10;
  }
  return value;
}

/// The value of the option `name`.
inline std::uint64_t whole_number(const std::string& name, std::string_view text,
                                  std::uint64_t low = 0,
                                  std::uint64_t high = std::numeric_limits<std::uint64_t>::max()) {
  const std::optional<std::uint64_t> value = parse_whole(text);
  if (value && *value >= low && *value <= high) return *value;
  throw usage_error{name + " takes a whole number from " + std::to_string(low) + " to " +
                    std::to_string(high) + ", not '" + std::string{text} + "'"};
}

}  // namespace examples
