// Checks that the lines above the rows are safe to skip, and that the first row is no header.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "input_error.hpp"
#include "number.hpp"
#include "outline.hpp"
#include "split.hpp"

namespace examples::detail {

/// The number of names in the last heading; a heading that reads as a title has at most one.
inline std::size_t count_names(const outline& parts, char separator) {
  if (parts.headings.empty()) return 0;
  const std::string_view text = parts.headings.back().text;
  const auto has_spaced_comma = [](std::string_view s) {
    return count_cells(s, ',') > 1 && s.find(", ") != std::string_view::npos;
  };
  // "Weight, kg" is one phrase unless the rows space their commas too.
  const bool is_phrase = separator == ',' && count_cells(text, ',') == 2 && !contains(text, '"') &&
                         has_spaced_comma(text) && !has_spaced_comma(parts.first_row.text);
  // An odd quote ends a name that began on an earlier line, so the count would be partial.
  const bool is_partial = std::count(text.begin(), text.end(), '"') % 2 != 0;
  return is_phrase || is_partial ? 1 : count_cells(text, separator);
}

/// True for "O.5", "l2" and "x1.5", but not for names such as "x1" and "V1".
inline bool is_number_with_wrong_start(std::string_view cell) {
  const std::string_view rest = cell.substr(1);
  const bool looks_like_digit = contains("OolI", cell.front());
  return (looks_like_digit && is_number('0' + std::string(rest))) ||
         (is_number(rest) && rest.find_first_of(".,-") != std::string_view::npos);
}

/// True for "about 3" and "Ca. 1.5", but not for titles such as "Run 3".
inline bool is_number_after_word(std::string_view cell) {
  const std::size_t space = cell.find(' ');
  if (space == std::string_view::npos) return false;
  const spelling kind = spelling_of(trim(cell.substr(space)));
  const bool is_capitalised = to_lower(cell.front()) != cell.front();
  return kind != spelling::invalid && (kind != spelling::no_mark || !is_capitalised);
}

inline bool could_be_damaged_row(std::string_view text, char separator, std::size_t columns) {
  separator = heading_separator(text, separator);
  const std::size_t cells = count_cells(text, separator);
  if (2 * count_cells(text, separator, resembles_number) >= cells && 2 * cells >= columns) {
    return true;
  }
  // A single column has no neighbouring cells to give a typo away.
  if (columns == 1) {
    return count_cells(text, separator, is_number_with_wrong_start) > 0 ||
           count_cells(text, no_separator, is_number_after_word) > 0;
  }
  return separator != ' ' && cells == columns && count_cells(text, separator, is_number) > 0;
}

inline void check_no_row_is_skipped(const outline& parts, char separator, std::size_t columns,
                                    std::string_view file) {
  if (columns == 1 && !parts.headings.empty() && parts.headings.back().text == missing_cell) {
    throw input_error(file, parts.headings.back().number,
                      "an empty quoted cell could be a missing value or a spacer under a title; "
                      "fill it in or remove the line");
  }
  // Lines above a full header, such as "Year,2024", cannot be rows.
  const bool has_header = columns > 1 && count_names(parts, separator) == columns;
  if (has_header && !could_be_damaged_row(parts.headings.back().text, separator, columns)) {
    return;
  }
  for (const line& heading : parts.headings) {
    if (!could_be_damaged_row(heading.text, separator, columns)) continue;
    throw input_error(file, heading.number,
                      excerpt(heading.text) +
                          " could be a heading or a row with a value that is not a number; "
                          "correct the value, or start the line with '#' to skip it");
  }
}

inline void check_header_fits(const outline& parts, char separator, std::size_t columns,
                              std::string_view file) {
  const std::size_t names = count_names(parts, separator);
  if (names == 0 || names == columns) return;
  const line& header = parts.headings.back();
  const std::string_view row = trim(parts.first_row.text);
  const bool pandas_index =
      margin_of(header.text, separator) > margin_of(parts.first_row.text, separator);
  const bool r_row_names = header.text.starts_with('"') && row.starts_with("\"1\"");
  if (names + 1 == columns && (pandas_index || r_row_names)) {
    throw input_error(file, header.number,
                      "the first column has no name, so it may hold row labels; save without them "
                      "(pandas: index=False, R: row.names=FALSE), or name the column to read it");
  }
  // Any title splits at spaces, so a count of its words says nothing.
  if (names == 1 || separator == ' ') return;
  throw input_error(file, header.number,
                    "the header has " + counted(names, "name") + ", but line " +
                        std::to_string(parts.first_row.number) + " has " +
                        counted(columns, "value") + "; if it is a title, start it with '#'");
}

/// True if the cells are `first`, `first` + 1 and so on.
inline bool counts_from(std::size_t first, std::string_view text, char separator) {
  const auto is_off = [&first](std::string_view cell) { return cell != std::to_string(first++); };
  return count_cells(text, separator, is_off) == 0;
}

/// pandas names unnamed columns 0, 1, 2, ..., and R quotes names that are numbers.
inline bool could_be_numeric_header(std::string_view first, std::string_view second, char separator,
                                    std::size_t columns) {
  const auto has_mark = [](std::string_view cell) {
    return spelling_of(cell) != spelling::no_mark;
  };
  if (count_cells(first, separator, has_mark) > 0) return false;
  const auto quotes = static_cast<std::size_t>(std::count(first.begin(), first.end(), '"'));
  if (quotes == 2 * columns && !contains(second, '"')) return true;
  if (columns < 2 || !counts_from(0, first, separator)) return false;
  // A short count above whole numbers, or one that goes on, is likelier to be typed data.
  return count_cells(second, separator, has_mark) > 0 ||
         (columns >= 5 && !counts_from(columns, second, separator));
}

inline void check_first_row_is_data(const outline& parts, char separator, std::size_t columns,
                                    std::string_view file) {
  if (count_names(parts, separator) == columns) return;
  line_reader rows = parts.rows;
  line first;
  line second;
  if (!rows.next(first) || !rows.next(second)) return;
  if (!could_be_numeric_header(first.text, second.text, separator, columns)) return;
  throw input_error(file, first.number,
                    excerpt(first.text) +
                        " could be column names or data; start the line with '#' to skip it, or "
                        "put a header above it to read it");
}

/// The first column, from 1, that has a name in `header` and nothing in `row`, or else 0.
inline std::size_t first_gap(std::string_view header, std::string_view row, char separator) {
  cell_reader names(header, separator);
  cell_reader cells(row, separator);
  std::size_t column = 1;
  for (std::string_view name; names.next(name); ++column) {
    std::string_view cell;
    const bool is_filled = cells.next(cell) && !unquote(cell).empty();
    if (!is_filled && !unquote(name).empty()) return column;
  }
  return 0;
}

/// A first row with a gap passes for a heading or a narrower table, so that the next row would get
/// the blame. Only for a file that is refused anyway.
inline void blame_gap_in_first_row(line_reader lines, std::string_view file) {
  line header;
  line first;
  line second;
  if (!lines.next(header) || !lines.next(first)) return;
  for (std::size_t k = 0; k < max_headings && lines.next(second); ++k) {
    const char separator = heading_separator(header.text, no_separator);
    if (contains(first.text, separator) && count_cells(header.text, separator, is_number) == 0 &&
        count_cells(second.text, separator, is_number) > 0 &&
        count_cells(second.text, separator) == count_cells(header.text, separator)) {
      const std::size_t gap = first_gap(header.text, first.text, separator);
      if (gap != 0) throw input_error(file, first.number, empty_column(gap));
    }
    header = std::exchange(first, second);
  }
}

inline void check_headings(const outline& parts, char separator, std::string_view file) {
  const std::size_t columns = count_cells(parts.first_row.text, separator);
  check_no_row_is_skipped(parts, separator, columns, file);
  check_header_fits(parts, separator, columns, file);
  check_first_row_is_data(parts, separator, columns, file);
}

}  // namespace examples::detail
