// Shows any bytes on one line of a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace samebits::detail {

inline constexpr std::string_view hex_digits = "0123456789abcdef";

/// The length of the UTF-8 sequence that starts `text`, if it is well formed and no control
/// character. Otherwise 0.
constexpr std::size_t printable_length(std::string_view text) noexcept {
  const unsigned lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  unsigned code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const unsigned next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return 0;
    code = code << 6U | (next & 0x3fU);
  }
  const unsigned least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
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

}  // namespace samebits::detail
