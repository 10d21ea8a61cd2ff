// The reader that the examples share. docs/input-files.md has its rules.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "decode.hpp"
#include "headings.hpp"
#include "input_error.hpp"
#include "names.hpp"
#include "outline.hpp"
#include "rows.hpp"
#include "separator.hpp"
#include "split.hpp"

namespace examples {

struct table {
  std::vector<double> values;  // row-major
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::string> names;  // one for each column, or none if there is no header
  // The names of the columns that `skip_text_columns` left out.
  std::vector<std::string> skipped = {};  // NOLINT(readability-redundant-member-init): optional
};

struct table_options {
  std::size_t max_file = SIZE_MAX;  // in bytes; more is refused as soon as it is seen
  std::size_t max_line = SIZE_MAX;
  bool skip_text_columns = false;  // those that have a name, and no number in any row
};

namespace detail {

struct file_closer {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

[[noreturn]] inline void fail_with_errno(const std::string& path, const char* action) {
  const int code = errno;
  throw input_error(path, action + std::generic_category().message(code));
}

/// Checks the lines that `bytes` has from `start` on, and returns where the open one starts.
inline std::size_t check_line_lengths(std::string_view bytes, std::size_t start, std::size_t limit,
                                      const std::string& path) {
  while (bytes.size() - start > limit) {
    const std::size_t end = bytes.substr(start, limit + 1).find_last_of("\r\n");
    if (end == std::string_view::npos) {
      std::string before{bytes.substr(0, start)};
      std::erase(before, '\0');  // in UTF-16, one parts CR from LF
      throw input_error(path, last_line_number(before),
                        "the line is longer than the limit of " + counted(limit, "byte"));
    }
    start += end + 1;
  }
  return start;
}

inline std::string read_bytes(const std::string& path, const table_options& options) {
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= options.max_file) return;
    throw input_error(path, "is larger than the limit of " + counted(options.max_file, "byte"));
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw input_error(path, "is a directory, not a file");
  }
  const std::unique_ptr<std::FILE, file_closer> file(std::fopen(path.c_str(), "rb"));
  if (!file) fail_with_errno(path, "cannot open: ");
  std::string bytes;
  // A pipe has no size, so the size is only a hint.
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error) check_size(size);
  if (!error && size < bytes.max_size()) bytes.reserve(static_cast<std::size_t>(size));
  std::vector<char> buffer(std::size_t{1} << 16U);
  for (std::size_t checked = 0; std::feof(file.get()) == 0;) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_with_errno(path, "cannot read: ");
    const std::string_view chunk(buffer.data(), count);
    bytes += chunk;
    // Decoding will refuse this byte, and a binary stream may never end.
    if (!is_utf16(bytes) && contains(chunk, '\0')) break;
    check_size(bytes.size());
    checked = check_line_lengths(bytes, checked, options.max_line, path);
  }
  return bytes;
}

inline std::size_t count_lines(line_reader lines) {
  std::size_t count = 0;
  for (line current; lines.next(current);) ++count;
  return count;
}

/// `text` is the decoded `bytes`.
inline table table_of(std::string_view bytes, std::string_view text, std::string_view file_name,
                      const table_options& options) {
  const outline parts = find_outline(text, file_name, options.skip_text_columns);
  const char separator = find_separator(parts, file_name);
  row_parser parser(parts, separator, file_name);
  table result{{}, count_lines(parts.rows), parser.columns(), {}};
  result.names = column_names(bytes, parts, separator, result.columns);
  if (options.skip_text_columns && !result.names.empty()) {
    const std::vector<bool>& is_text = parser.skip_text_columns(parts.first_row.text);
    std::vector<std::string> kept;
    for (std::size_t j = 0; j < is_text.size(); ++j) {
      (is_text[j] ? result.skipped : kept).push_back(result.names[j]);
    }
    if (kept.empty()) fail_without_rows({parts.first_row}, file_name);
    result.columns = kept.size();
    result.names = kept;
  }
  // A ragged file can promise more values than its text has room for.
  const std::size_t room = (text.size() / 2) + 1;
  result.values.reserve(std::min(result.columns, (room / result.rows) + 1) * result.rows);
  line_reader rows = parts.rows;
  for (line row; rows.next(row);) parser.append(row, result.values);
  // The headings are judged against the rows' shape, which only now is known to be sound.
  check_headings(parts, separator, file_name);
  parser.finish();
  return result;
}

}  // namespace detail

/// Reads the table of numbers in the `bytes` of a file. `file_name` is for messages.
///
/// Bits:        each value is the double nearest to its decimal text, ties to even.
/// Same across: separator, decimal mark, encoding, line ending, locale and fast-math options.
/// Edges:       the table has at least one value, and all are finite. Anything else, and any text
///              with two readings, throws `input_error`.
[[nodiscard]] inline table parse_table(std::string_view bytes, std::string_view file_name,
                                       const table_options& options = {}) {
  std::string storage;
  const std::string_view text = detail::decode(bytes, file_name, storage);
  try {
    return detail::table_of(bytes, text, file_name, options);
  } catch (const input_error&) {
    detail::blame_gap_in_first_row(detail::line_reader(text), file_name);
    throw;
  }
}

/// Reads the file or pipe at `path` as `parse_table` does.
[[nodiscard]] inline table read_table(const std::string& path, const table_options& options = {}) {
  try {
    return parse_table(detail::read_bytes(path, options), path, options);
  } catch (const std::bad_alloc&) {
    throw input_error(path, "does not fit in memory");
  }
}

}  // namespace examples
