// A table in which every cell is a number. docs/input-files.md has the rules.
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
