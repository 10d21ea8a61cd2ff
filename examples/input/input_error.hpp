#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace examples {

/// Input that cannot be read. `what()` is "FILE:LINE: cause", or "FILE: cause" for line 0.
class input_error : public std::runtime_error {
 public:
  input_error(std::string_view file, const std::string& cause)
      : std::runtime_error(std::string(file) + ": " + cause) {}
  input_error(std::string_view file, std::size_t line, const std::string& cause)
      : input_error(std::string(file) + (line == 0 ? "" : ':' + std::to_string(line)), cause) {}
};

namespace detail {

/// Quotes UTF-8 `text` for a message, cut short because a line can be as long as its file.
inline std::string excerpt(std::string_view text) {
  std::size_t length = 40;
  if (text.size() <= length) return '\'' + std::string(text) + '\'';
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) --length;
  return '\'' + std::string(text.substr(0, length)) + "...'";
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace detail
}  // namespace examples
