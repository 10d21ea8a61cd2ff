// The names of a table's columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "decode.hpp"
#include "outline.hpp"
#include "split.hpp"

namespace examples::detail {

/// Without the blanks and no-break spaces around it.
constexpr std::string_view without_padding(std::string_view text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  while ((text = trim(text)).starts_with(no_break)) text.remove_prefix(no_break.size());
  while ((text = trim(text)).ends_with(no_break)) text.remove_suffix(no_break.size());
  return text;
}

inline std::vector<std::string> names_in(std::string_view header, char separator) {
  std::vector<std::string> names;
  // A single name may hold a line break, which is what stands for no separator.
  cell_reader cells(header, separator == no_separator ? '\0' : separator);
  for (std::string_view cell; cells.next(cell);) {
    cell = without_padding(cell);
    const bool quoted = is_quoted(cell);
    cell = without_padding(unquote(cell));
    if (cell.empty()) continue;
    std::string& name = names.emplace_back();
    for (std::size_t i = 0; i < cell.size(); ++i) {
      name += cell[i];
      if (quoted && cell.substr(i).starts_with("\"\"")) ++i;
    }
  }
  return names;
}

/// Empty unless the header has a name for each column. `bytes` is the file before decoding.
inline std::vector<std::string> column_names(std::string_view bytes, const outline& parts,
                                             char separator, std::size_t columns) {
  if (parts.headings.empty()) return {};
  const line& last = parts.headings.back();
  // A quoted name may have begun on an earlier line.
  auto first = parts.headings.end();
  std::ptrdiff_t quotes = 0;
  do {
    --first;
    quotes += std::count(first->text.begin(), first->text.end(), '"');
  } while (quotes % 2 != 0 && first != parts.headings.begin());
  if (quotes % 2 != 0) first = parts.headings.end() - 1;

  std::vector<std::string> names =
      names_in(lines_as_written(bytes, first->number, last.number), separator);
  // Its separators may be full-width ones, which only the decoded line has as ASCII.
  if (names.size() != columns) names = names_in(last.text, separator);
  if (names.size() != columns) names.clear();
  return names;
}

}  // namespace examples::detail
