// Turns a file's bytes into UTF-8 in which digits, signs and padding are ASCII.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "input_error.hpp"
#include "number.hpp"

namespace examples::detail {

inline constexpr char dos_end_of_file = '\x1A';

constexpr char32_t byte_at(std::string_view bytes, std::size_t i) {
  return static_cast<unsigned char>(bytes[i]);
}

constexpr bool is_control(char32_t c) {
  return (c < 0x20 && c != '\t' && c != '\n' && c != '\r') || c == 0x7F;
}

constexpr bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

/// Removes one character from `bytes`. A byte that is not UTF-8 counts as Latin-1, which agrees
/// with Windows-1252 on the only such byte that data rows hold, the no-break space.
constexpr char32_t take_utf8(std::string_view& bytes) {
  const char32_t lead = byte_at(bytes, 0);
  std::size_t length = 1;
  if (lead >= 0xC2 && lead <= 0xF4)
    length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  char32_t code = lead & (0x7FU >> length);
  std::size_t used = 1;
  for (; used < std::min(length, bytes.size()) && (byte_at(bytes, used) & 0xC0U) == 0x80; ++used) {
    code = (code << 6U) | (byte_at(bytes, used) & 0x3FU);
  }
  const bool is_multibyte = length > 1 && used == length && code >= 0x80;
  bytes.remove_prefix(is_multibyte ? length : 1);
  return is_multibyte ? code : lead;
}

constexpr char32_t take_utf16(std::string_view& bytes, bool big_endian) {
  const auto unit = [&] {
    return (byte_at(bytes, big_endian ? 0 : 1) << 8U) | byte_at(bytes, big_endian ? 1 : 0);
  };
  const char32_t first = unit();
  bytes.remove_prefix(2);
  if (first >> 10U != 0x36 || bytes.empty() || unit() >> 10U != 0x37) return first;
  const char32_t second = unit();  // of a surrogate pair
  bytes.remove_prefix(2);
  return 0x10000 + ((first & 0x3FFU) << 10U) + (second & 0x3FFU);
}

inline void append_utf8(std::string& text, char32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) code = 0xFFFD;
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  unsigned rest = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> rest) | (code >> (6 * rest)));
  while (rest-- != 0) text += static_cast<char>(0x80U | ((code >> (6 * rest)) & 0x3FU));
}

inline void append_simplified(std::string& text, char32_t code, char32_t next) {
  const bool is_wide_space = code == 0xA0 || code == 0x202F || (code >= 0x2000 && code <= 0x200A);
  const bool is_invisible = code == 0xFEFF || code == 0x200B || code == 0x200E || code == 0x200F;
  if (code == 0x2212) {
    text += '-';
  } else if (code >= 0xFF01 && code <= 0xFF5E) {
    text += static_cast<char>(code - 0xFEE0);  // full-width forms, in the order of ASCII
  } else if (!is_wide_space && !is_invisible) {
    append_utf8(text, code);
  } else if (!text.empty() && is_digit(text.back()) && next >= '0' && next <= '9') {
    // Between digits it may group thousands, so it must neither split the number nor vanish.
    append_utf8(text, 0xA0);
  } else if (is_wide_space) {
    text += ' ';
  }
}

/// The number of the line that is open at the end of `text`.
constexpr std::size_t last_line_number(std::string_view text) {
  std::size_t number = 1;
  char previous = '\0';
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++number;
    previous = c;
  }
  return number;
}

inline void reject_known_formats(std::string_view bytes, std::string_view file) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw input_error(file, "is a workbook or a zip archive, not text; export or unpack it as CSV");
  }
  if (bytes.starts_with("\x1F\x8B")) throw input_error(file, "is gzip data, not text; unpack it");
  if (bytes.starts_with("\x93NUMPY")) {
    throw input_error(file, "is a NumPy array, not text; write it with numpy.savetxt");
  }
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    throw input_error(file, "is UTF-32; save it as UTF-8");
  }
}

inline std::string transcode(std::string_view bytes, std::string_view file) {
  const bool utf16 = is_utf16(bytes);
  const bool big_endian = bytes.starts_with('\xFE');
  if (utf16 && bytes.size() % 2 != 0) {
    throw input_error(file, "ends in the middle of a UTF-16 character; it may be truncated");
  }
  constexpr char32_t end = 0xFFFF'FFFF;
  const auto take = [&]() -> char32_t {
    if (bytes.empty()) return end;
    return utf16 ? take_utf16(bytes, big_endian) : take_utf8(bytes);
  };
  std::string text;
  text.reserve(bytes.size() / (utf16 ? 2 : 1));
  for (char32_t code = take(); code != end;) {
    const char32_t next = take();
    if (code == dos_end_of_file && next == end) break;
    if (is_control(code)) {
      throw input_error(file, last_line_number(text),
                        "control character " + std::to_string(unsigned{code}) +
                            ": the file is binary, or UTF-16 without a byte-order mark; save it "
                            "as UTF-8 text");
    }
    append_simplified(text, code, next);
    code = next;
  }
  return text;
}

/// The lines of `bytes` from `first` to `last`, in UTF-8 but otherwise as they were written.
/// `decode` has accepted the bytes.
inline std::string lines_as_written(std::string_view bytes, std::size_t first, std::size_t last) {
  const bool utf16 = is_utf16(bytes);
  const bool big_endian = bytes.starts_with('\xFE');
  std::string text;
  char32_t previous = 0;
  for (std::size_t number = 1; !bytes.empty();) {
    const char32_t code = utf16 ? take_utf16(bytes, big_endian) : take_utf8(bytes);
    const bool ends_crlf = code == '\n' && previous == '\r';
    if (number >= first && code != 0xFEFF && !(ends_crlf && text.empty())) append_utf8(text, code);
    if ((code == '\r' || code == '\n') && !ends_crlf && ++number > last) {
      text.pop_back();
      break;
    }
    previous = code;
  }
  return text;
}

/// Returns the text of `bytes`. Plain ASCII is not copied; other text is kept in `storage`.
inline std::string_view decode(std::string_view bytes, std::string_view file,
                               std::string& storage) {
  reject_known_formats(bytes, file);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  const auto is_plain = [](unsigned char c) { return c < 0x80 && !is_control(c); };
  if (std::all_of(bytes.begin(), bytes.end(), is_plain)) return bytes;
  storage = transcode(bytes, file);
  return storage;
}

}  // namespace examples::detail
