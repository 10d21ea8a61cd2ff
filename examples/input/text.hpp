// From a path to the bytes of its text. Only UTF-16 is converted: all else stays as it was written.
#pragma once

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "input_error.hpp"

namespace examples::detail {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

/// The number of the line that is open at the end of `text`.
constexpr std::size_t last_line_number(std::string_view text) {
  std::size_t number = 1;
  for (char previous = 0; const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++number;
    if (c != 0) previous = c;  // in UTF-16, a zero parts CR from LF
  }
  return number;
}

/// Without a byte-order mark or DOS's end-of-file mark.
inline std::string text_of(std::string bytes, std::string_view file) {
  if (is_utf16(bytes)) {
    std::string text(bytes.size() / 2 * 3, '\0');
    auto [in, unread] = std::pair{bytes.data(), bytes.size()};
    auto [out, room] = std::pair{text.data(), text.size()};
    if (iconv_t from = iconv_open("UTF-8", "UTF-16"); std::intptr_t(from) != -1) {
      iconv(from, &in, &unread, &out, &room);
      iconv_close(from);
    }
    if (unread != 0) throw input_error(file, "cannot be converted from UTF-16; is it cut short?");
    bytes.assign(text.data(), out);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.ends_with('\x1A')) bytes.pop_back();
  const auto control = std::find_if(bytes.begin(), bytes.end(), [](unsigned char c) {
    return (c < ' ' && c != '\t' && c != '\n' && c != '\r') || c == 0x7F;
  });
  if (control == bytes.end()) return bytes;
  throw input_error(file, last_line_number({bytes.begin(), control}),
                    "a control character, so this is a workbook, an archive, other binary data, "
                    "UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8 text");
}

/// More bytes than the limits are refused as soon as they are seen.
inline std::string read_text(const std::string& path, std::size_t max_file = SIZE_MAX,
                             std::size_t max_line = SIZE_MAX) {
  const auto failure = [&](const std::string& cause) { return input_error(path, cause); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fopen(path.c_str(), "rb"), fclose);
  if (!file) throw failure(std::string("cannot open: ") + std::strerror(errno));
  std::error_code no_size;  // as for a pipe
  if (std::filesystem::is_directory(path, no_size)) throw failure("is a directory, not a file");
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::string bytes;
  if (!no_size && size <= max_file) bytes.reserve(size);
  std::string chunk(65536, '\0');
  for (std::size_t length = 0; std::feof(file.get()) == 0;) {
    chunk.resize(std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (ferror(file.get()) != 0) throw failure(std::string("cannot read: ") + std::strerror(errno));
    bytes += chunk;
    if (bytes.size() > max_file || (!no_size && size > max_file)) {
      throw failure("is larger than the limit of " + counted(max_file, "byte"));
    }
    // `text_of` will refuse this byte, and a binary stream may never end.
    if (!is_utf16(bytes) && chunk.find('\0') != std::string::npos) break;
    for (std::size_t i = bytes.size() - chunk.size(); i < bytes.size() && max_line != SIZE_MAX;
         ++i) {
      length = is_line_end(bytes[i]) ? 0 : length + 1;
      if (length <= max_line) continue;
      throw input_error(path, last_line_number({bytes.data(), i}),
                        "the line is longer than the limit of " + counted(max_line, "byte"));
    }
  }
  return text_of(std::move(bytes), path);
}

}  // namespace examples::detail
