// Finds where a file's rows start, before its separator is known.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "input_error.hpp"
#include "number.hpp"
#include "split.hpp"

namespace examples::detail {

/// Without a limit, prose that ends in a page number would read as a table of one value.
inline constexpr std::size_t max_headings = 20;

struct outline {
  std::vector<line> headings;  // titles, then the header if there is one
  line first_row;
  line_reader rows{{}};       // starts at first_row
  char stated_separator = 0;  // from a "sep=" line
  char stated_decimal = 0;    // from a "decimal=" line
};

/// Reads a line such as "sep=;" into `setting`, if `key` starts it.
inline bool read_setting(const line& current, std::string_view key, std::string_view allowed,
                         char& setting, std::string_view file) {
  std::string_view text = current.text;
  while (text.starts_with(' ') || text.starts_with('"')) text.remove_prefix(1);
  if (!equals_ignoring_case(text.substr(0, key.size()), key)) return false;
  text.remove_prefix(key.size());
  if (text.starts_with(' ') && !trim(text).empty()) text = trim(text);
  if (text.empty() || !contains(allowed, text.front()) ||
      !std::all_of(text.begin() + 1, text.end(), is_delimiter)) {
    throw input_error(file, current.number,
                      excerpt(current.text) +
                          " is not supported; 'sep=' takes a comma, semicolon, tab, space or '|', "
                          "and 'decimal=' a point or comma");
  }
  setting = text.front();
  return true;
}

/// True if most of the words between delimiters of any kind are numbers.
inline bool is_mostly_numbers(std::string_view text) {
  std::ptrdiff_t lead = 0;
  while (!text.empty()) {
    std::size_t length = 0;
    while (length < text.size() && !is_delimiter(text[length])) ++length;
    if (length > 0) lead += is_number(text.substr(0, length)) ? 1 : -1;
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lead > 0;
}

/// The separator that a line of text appears to use, trying `preferred` first.
inline char heading_separator(std::string_view text, char preferred) {
  for (const char c : {preferred, ';', '\t', ','}) {
    if (contains(text, c)) return c;
  }
  return preferred;
}

/// Explains a file that starts with no row of numbers, by the first cell that spoils a likely row.
[[noreturn]] inline void fail_without_rows(const std::vector<line>& lines, std::string_view file) {
  if (lines.empty()) throw input_error(file, "holds no numbers");
  for (const line& current : lines) {
    const char separator = heading_separator(current.text, no_separator);
    if (count_cells(current.text, separator, resembles_number) == 0) continue;
    cell_reader cells(current.text, separator);
    for (std::string_view cell; cells.next(cell);) {
      cell = unquote(cell);
      if (cell.empty() || is_number(cell)) continue;
      throw input_error(file, current.number, excerpt(cell) + ' ' + why_not_a_number(cell));
    }
  }
  const std::string limit = lines.size() > max_headings
                                ? " within " + counted(max_headings, "line") +
                                      "; start the lines of a longer preface with '#'"
                                : "";
  throw input_error(
      file, lines.front().number,
      excerpt(lines.front().text) + " is text, and no row of numbers follows" + limit);
}

inline outline find_outline(std::string_view text, std::string_view file) {
  outline result;
  line_reader lines(text);
  while (result.headings.size() <= max_headings) {
    result.rows = lines;
    line current;
    if (!lines.next(current)) break;
    if (is_mostly_numbers(current.text)) {
      result.first_row = current;
      return result;
    }
    if (!read_setting(current, "sep=", ",;\t |", result.stated_separator, file) &&
        !read_setting(current, "decimal=", ".,", result.stated_decimal, file)) {
      result.headings.push_back(current);
    }
  }
  fail_without_rows(result.headings, file);
}

}  // namespace examples::detail
