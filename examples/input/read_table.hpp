// A table in which every cell is a number. docs/equivalence.md lists the dialects.
//
// The file may be /dev/stdin. Time is linear in its size, and memory is the file, up to 24 bytes a
// value and about 200 a column. Names are kept byte for byte, and in quotes may hold separators and
// line breaks. Only UTF-16 is converted, by iconv, for which macOS needs -liconv.
//
// Commas, with / for a new line:
//
//   1,5,7   1,2.5   1, 5   x,y / 1,5     columns
//   1,5;2   1,5 2   "1,5",2              decimal: something else parts the cells
//   1,5 / 2 / 3                          decimal: two lines have no comma
//   1,5 / 2,05   1,234;0,5               decimal: 05 and 0,5 have no other reading
//   1,5 / 2,7   1,234;5,678   1,234.5    refused as ambiguous, as is 1,000,000 on every line
//
// These are refused too: gaps, rows of another length, NaN, infinities, text and dates; a number
// that overflows or rounds to zero; a heading that could be a mistyped row, or has another number
// of names; row labels from pandas or R; a first row that could be pandas' 0,1,2,3,4; and
// workbooks, archives, binary data, UTF-32, and UTF-16 without a byte-order mark.
//
// Some files look just like another table, and are read as that. pandas' default header is a row
// above one column, or above up to four whose first row has whole numbers. A first row of words
// alone is a header. 1.234 is never 1234, and 1,234,567 and 1 234 are columns unless a group starts
// with a zero. A row of only separators is skipped even if it stands for missing values.
#pragma once

#include <new>

#include "columns.hpp"

namespace examples {

struct table {
  std::vector<double> values;  // row-major
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<std::string> names;  // one for each column, or none if there is no header
};

/// Refuses the first cell that is no finite number.
[[nodiscard]] inline table table_of(const sheet& read, std::string_view file) {
  table result{{}, read.rows, read.columns.size(), {}};
  cell first{"", SIZE_MAX};
  std::string place;
  for (std::size_t j = 0; j < result.columns; ++j) {
    const column& each = read.columns[j];
    if (read.has_header) result.names.push_back(each.name);
    for (const std::vector<cell>* bad : {&each.words, &each.not_finite, &each.gap}) {
      if (bad->empty() || bad->front().line >= first.line) continue;
      first = bad->front();
      place = "column " + std::to_string(j + 1);
    }
  }
  if (!place.empty())
    throw input_error(file, first.line, detail::why_not_a_number(first.text, place));
  if (read.has_header && result.names[0].empty()) {
    throw input_error(file,
                      "the first column has no name, so it may hold row labels; save without them "
                      "(pandas: index=False, R: row.names=FALSE), or name the column to read it");
  }
  result.values.reserve(result.rows * result.columns);
  for (std::size_t i = 0; i < result.rows; ++i) {
    for (const column& each : read.columns) result.values.push_back(each.numbers[i]);
  }
  return result;
}

/// Reads the table of numbers in the `bytes` of a file. `file` is its name, for messages.
///
/// Bits:        each value is the double nearest to its decimal text, ties to even.
/// Same across: separator, decimal mark, encoding, line ending, locale and fast-math options.
/// Edges:       the table has at least one value, and all are finite. Anything else, and any text
///              with two readings, throws `input_error`.
[[nodiscard]] inline table parse_table(std::string_view bytes, std::string_view file) {
  return table_of(parse_columns(detail::text_of(std::string(bytes), file), file), file);
}

/// Reads the file or pipe at `path` as `parse_table` does.
[[nodiscard]] inline table read_table(const std::string& path) try {
  const sheet read = parse_columns(detail::read_text(path), path);  // the text is freed here
  return table_of(read, path);
} catch (const std::bad_alloc&) {
  throw input_error(path, "does not fit in memory");
}

}  // namespace examples
