// Decides what separates the columns, or stops where the file has two readings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "headings.hpp"
#include "input_error.hpp"
#include "number.hpp"
#include "outline.hpp"
#include "split.hpp"

namespace examples::detail {

/// The separator that one row shows. A comma comes last because it may be a decimal mark, and
/// blanks next to a comma are padding.
inline char apparent_separator(std::string_view row) {
  if (contains(row, ';')) return ';';
  char result = ',';
  char previous = ',';
  char gap = 0;
  bool in_quotes = false;
  for (const char c : row) {
    if (is_blank(c) && !in_quotes) {
      if (gap != '\t') gap = c;
      continue;
    }
    if (gap != 0 && previous != ',' && c != ',' && result != '\t') result = gap;
    if (c == '"') in_quotes = !in_quotes;
    previous = c;
    gap = 0;
  }
  return result;
}

inline bool is_one_comma_number(std::string_view row) {
  const spelling kind = spelling_of(trim(row));
  return kind == spelling::no_mark || kind == spelling::decimal_comma;
}

/// True if rows that each read as one number make no sense as two columns.
inline bool rules_out_two_columns(line_reader rows) {
  std::size_t without_comma = 0;
  std::size_t shortest = std::string_view::npos;
  std::size_t longest_with_zero = 0;
  for (line row; rows.next(row);) {
    const std::size_t comma = row.text.find(',');
    if (comma == std::string_view::npos) {
      ++without_comma;
      continue;
    }
    std::string_view decimals = row.text.substr(comma + 1);
    const bool starts_with_zero = decimals.starts_with('0');
    const std::size_t digits = skip_digits(decimals);
    shortest = std::min(shortest, digits);
    if (starts_with_zero) longest_with_zero = std::max(longest_with_zero, digits);
  }
  // One line without a comma could be a short row. The "05" of "1,05" is no zero-padded integer if
  // another line has "2,5".
  return without_comma > 1 || longest_with_zero > shortest;
}

/// True for "1,5, 2,5", a list of decimal commas as people type it.
inline bool is_list_of_comma_numbers(std::string_view row) {
  const auto is_item = [](std::string_view cell) {
    if (cell.ends_with(',')) cell.remove_suffix(1);
    return is_one_comma_number(cell);
  };
  const std::size_t items = count_cells(row, ' ');
  return items > 1 && items < count_cells(row, ',') && count_cells(row, ' ', is_item) == items;
}

/// True if every row could be one number in groups of thousands, and something besides the groups'
/// width suggests so: "255,128,100" alone is an ordinary row.
inline bool could_be_thousands(const line_reader& rows, char separator) {
  const std::string mark(1, separator);
  const char decimal = separator == ',' ? '.' : ',';
  const auto fits = [&](std::string_view row) { return fits_thousands(trim(row), mark); };
  const auto suggests = [&](std::string_view row) {
    return contains(row, decimal) || row.find(mark + '0') != std::string_view::npos;
  };
  return all_lines(rows, fits) && any_line(rows, suggests);
}

[[noreturn]] inline void fail_on_commas(line_reader rows, const std::string& other_fix,
                                        std::string_view file) {
  line row;
  while (rows.next(row) && !contains(row.text, ',')) continue;
  throw input_error(file, row.number,
                    excerpt(trim(row.text)) +
                        " is ambiguous: if the commas separate columns, add a first line 'sep=,'; "
                        "if they are decimal commas, " +
                        other_fix);
}

inline char resolve_commas(const outline& parts, std::string_view file) {
  const auto has_comma = [](std::string_view row) { return contains(row, ','); };
  if (!any_line(parts.rows, has_comma)) return ',';
  if (all_lines(parts.rows, is_one_comma_number)) {
    if (parts.stated_decimal == ',' || rules_out_two_columns(parts.rows)) return no_separator;
    fail_on_commas(parts.rows, "add a first line 'decimal=,'", file);
  }
  if (all_lines(parts.rows, is_list_of_comma_numbers)) {
    fail_on_commas(parts.rows, "put semicolons between the numbers", file);
  }
  return ',';
}

inline char find_separator(const outline& parts, std::string_view file) {
  if (parts.stated_separator != 0) return parts.stated_separator;
  const std::string_view row = parts.first_row.text;
  char separator = apparent_separator(row);
  // One stray semicolon after "1,2" must not turn two columns into decimals.
  const auto has_semicolon = [](std::string_view text) { return contains(text, ';'); };
  if (separator == ';' && count_cells(row, ';') == 1 && contains(row, ',') &&
      !all_lines(parts.rows, has_semicolon)) {
    return ',';
  }
  if (separator != ',' && separator != ' ') return separator;
  if (separator == ',' && parts.stated_decimal != ',' && count_names(parts, ',') > 1) return ',';
  if (separator == ',' && parts.stated_decimal != '.') separator = resolve_commas(parts, file);
  if (separator != no_separator && could_be_thousands(parts.rows, separator)) {
    throw input_error(file, parts.first_row.number,
                      excerpt(trim(row)) + " is ambiguous: add a first line 'sep=" + separator +
                          "' if it is several columns, or save the file without thousands "
                          "separators");
  }
  return separator;
}

}  // namespace examples::detail
