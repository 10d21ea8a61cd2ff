// Reads UTF-8, and shows any bytes on one line of a terminal.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <samebits/core/config.hpp>

namespace samebits::SAMEBITS_DETAIL {

inline constexpr std::string_view hex_digits = "0123456789abcdef";

constexpr bool is_character(char32_t code) noexcept {
  return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

struct utf8_character {
  char32_t code;
  std::size_t length;  // in bytes
};

/// The start of `text`, which is not empty. Nothing if that is not well-formed UTF-8.
constexpr std::optional<utf8_character> first_character(std::string_view text) noexcept {
  const char32_t lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return utf8_character{lead, 1};
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return std::nullopt;
  char32_t code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const char32_t next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return std::nullopt;
    code = code << 6U | (next & 0x3fU);
  }
  const char32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  if (code < least || !is_character(code)) return std::nullopt;
  return utf8_character{code, length};
}

/// The length of the first character, or 0 if it is malformed or a control character.
constexpr std::size_t printable_length(std::string_view text) noexcept {
  const std::optional<utf8_character> first = first_character(text);
  if (!first || first->code < 0x20 || (first->code >= 0x7f && first->code < 0xa0)) return 0;
  return first->length;
}

/// `text` with backslash escapes for control characters and for bytes that are not UTF-8.
inline std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const unsigned byte = static_cast<unsigned char>(text.front());
    if (byte == '\t' || byte == '\n' || byte == '\r') {
      shown += byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : "\\r";
    } else if (length == 0) {
      shown += {'\\', 'x', hex_digits[byte >> 4U], hex_digits[byte & 15U]};
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return shown;
}

}  // namespace samebits::SAMEBITS_DETAIL
