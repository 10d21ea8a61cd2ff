// Finds where a file's rows start, before its separator is known.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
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
  char stated_separator = 0;  // from a "sep=" line, or the header above rows with text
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

/// True if `text` has a cell for each name of the header in `parts`, with numbers and text among
/// them.
inline bool is_labelled_row(std::string_view text, const outline& parts) {
  const char separator = parts.stated_separator;
  const std::size_t cells = count_cells(text, separator);
  return cells == count_cells(parts.headings.back().text, separator) &&
         count_cells(text, separator, is_number) > 0 &&
         count_cells(text, separator, resembles_number) < cells;
}

/// The outline in which `row`, such as "run1,0.93", is the first below a header. Text can hold
/// anything, so the header shows the separator.
inline std::optional<outline> with_labelled_rows(outline parts, const line& row) {
  if (parts.headings.empty()) return std::nullopt;
  if (parts.stated_separator == 0) {
    const char separator = heading_separator(parts.headings.back().text, no_separator);
    parts.stated_separator = separator == no_separator ? ' ' : separator;
  }
  if (!is_labelled_row(row.text, parts) || is_labelled_row(parts.headings.back().text, parts)) {
    return std::nullopt;
  }
  parts.first_row = row;
  return parts;
}

/// Below a line with as many cells, "run1,failed" may be a row.
inline void check_header_is_no_row(const outline& parts, std::string_view file) {
  const line& header = parts.headings.back();
  const std::size_t names = count_cells(header.text, parts.stated_separator);
  for (const line& above : parts.headings) {
    if (&above == &header || count_cells(above.text, parts.stated_separator) != names) continue;
    throw input_error(file, header.number,
                      excerpt(header.text) +
                          " could be the header or a row without numbers; correct it, or start "
                          "line " +
                          std::to_string(above.number) + " with '#' if that is a title");
  }
}

inline outline find_outline(std::string_view text, std::string_view file, bool allow_labels) {
  outline result;
  std::optional<outline> labelled;  // a title such as "Year,2024" may yet turn out to be no row
  line_reader lines(text);
  while (result.headings.size() <= max_headings) {
    result.rows = lines;
    line current;
    if (!lines.next(current)) break;
    if (allow_labels && !labelled) labelled = with_labelled_rows(result, current);
    if (is_mostly_numbers(current.text)) {
      if (labelled && labelled->first_row.number == current.number) return *labelled;
      if (labelled && is_labelled_row(current.text, *labelled)) break;
      result.first_row = current;
      return result;
    }
    if (!read_setting(current, "sep=", ",;\t |", result.stated_separator, file) &&
        !read_setting(current, "decimal=", ".,", result.stated_decimal, file)) {
      result.headings.push_back(current);
    }
  }
  if (!labelled) fail_without_rows(result.headings, file);
  check_header_is_no_row(*labelled, file);
  return *labelled;
}

}  // namespace examples::detail
