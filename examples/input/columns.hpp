// Sorts a table's cells into columns. What a column may hold is for the caller to judge.
#pragma once

#include <utility>

#include "layout.hpp"

namespace examples {

struct cell {
  std::string text;
  std::size_t line = 0;
  std::size_t numbers_above = 0;  // in its column
};

struct column {
  std::string name;
  std::vector<double> numbers;
  std::vector<cell> words;
  std::vector<cell> not_finite;  // nan, inf, #DIV/0!
  std::vector<cell> gap;         // only the first cell that is empty, or NA or the like

  void add(const detail::reading& found, std::string_view text, std::size_t line) {
    using kind = detail::cell_kind;
    if (found.kind == kind::number) {
      numbers.push_back(found.value);
    } else if (found.kind != kind::missing || gap.empty()) {
      auto& list = found.kind == kind::word      ? words
                   : found.kind == kind::missing ? gap
                                                 : not_finite;
      list.push_back({std::string(text), line, numbers.size()});
    }
  }

  [[nodiscard]] std::size_t filled() const {
    return numbers.size() + words.size() + not_finite.size();
  }
};

struct sheet {
  std::vector<column> columns;
  std::size_t rows = 0;
  std::vector<std::string> headings;  // the lines above the rows, the header among them
  char separator = 0;
  bool has_header = false;         // without one, the names may come from a "#" line
  std::size_t guessed_header = 0;  // the line of pandas' 0,1,2, if that could also be a row
};

namespace detail {

/// pandas numbers the columns that have no name, and R quotes names that are numbers. Such a first
/// row is the header where the rest shows it, and is refused where it may be.
inline void find_numbered_header(layout& parts, bool trust_fractions, std::size_t& guessed) {
  const line top = parts.first;
  const line below = top.next();
  if (!parts.names.empty() || !below) return;
  const cells first = split(top.text, parts.separator);
  const cells second = split(below.text, parts.separator);
  const auto has_fraction = [](std::string_view cell) {
    return is_number(cell) && cell.find_first_of(".,eE") != npos;
  };
  const auto start =
      static_cast<std::size_t>(std::find(first.begin(), first.end(), "0") - first.begin());
  bool counts = start < width_of(first) && start < second.size();
  for (std::size_t j = 0; counts && j < width_of(first); ++j) {
    counts = j < start ? !is_number(first[j]) : first[j] == std::to_string(j - start);
  }
  const bool has_index =
      counts && start != 0 &&
      (first[0].empty() ? !second[0].empty() : is_word(first[0]) && is_number(second[0]));
  const std::size_t size = counts ? width_of(first) - start : 0;
  bool fractions = size == 1 || (counts && count(second, has_fraction) != 0);
  for (line row = below; trust_fractions && fractions && size == 1 && row; row = row.next()) {
    cells later = split(row.text, parts.separator);
    later.resize(start + 1);
    fractions = has_fraction(later[start]) || !is_number(later[start]);
  }
  const bool is_quoted =
      std::cmp_equal(std::count(top.text.begin(), top.text.end(), '"'), 2 * width_of(first)) &&
      !contains(below.text, '"') && count(first, has_fraction) == 0;
  // A short count above whole numbers, or one that goes on, is likelier to be typed data.
  if (has_index || (fractions && trust_fractions && (start == 0 || is_word(first[0])))) {
    if (start != 0) parts.names = first;
    guessed = has_index ? 0 : top.number;
    parts.first = below;
  } else if (is_quoted || (size == count(first, is_filled) && size > 1 &&
                           (fractions || (size >= 5 && second[start] != std::to_string(size))))) {
    top.refuse(
        "could be column names or data; start the line with '#' to skip it, or put a header above "
        "it to read it");
  }
}

}  // namespace detail

/// Reads the columns in the `text` of a file. With `trust_fractions`, a first row 0,1,2 above
/// fractions is pandas' header.
[[nodiscard]] inline sheet parse_columns(std::string_view text, std::string_view file,
                                         bool trust_fractions = false) {
  using namespace detail;
  layout parts = find_layout(text, file);
  sheet result;
  find_numbered_header(parts, trust_fractions, result.guessed_header);
  result.has_header = !parts.names.empty();
  result.headings.assign(parts.headings.begin(), parts.headings.end());
  result.separator = parts.separator;
  cells found = result.has_header ? parts.names : split(parts.first.text, parts.separator);
  const std::size_t width = std::max<std::size_t>(width_of(found), 1);
  std::vector<column>& all = result.columns;
  all.resize(result.has_header ? width : std::max(found.size(), width));
  const auto lines = static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
  for (column& each : all) each.numbers.reserve(std::min(lines + 1, text.size() / 2 / all.size()));

  char mark = parts.decimal;
  line marked;  // the first number that has it, unless it was stated
  bool is_sure = mark != 0;
  for (line row = parts.first; row; row = row.next(), ++result.rows) {
    found = split(row.text, parts.separator, std::move(found));
    if (found.size() < width || width_of(found) > all.size()) {
      if (result.rows == 1 && !result.has_header &&
          count(split(parts.first.text, parts.separator), is_word) != 0) {
        parts.first.refuse("could be a heading or a row; correct it, or start the line with '#'");
      }
      row.refuse("has " + counted(width_of(found), "value") + ", but the " +
                 (result.has_header ? "header" : "first row") + " has " + std::to_string(width) +
                 (result.rows < 2 ? "; if that is a title, start it with '#'" : ""));
    }
    for (std::size_t j = 0; j < std::min(found.size(), all.size()); ++j) {
      const reading value = read_cell(found[j]);
      all[j].add(value, found[j], row.number);
      if (value.mark == 0 || (value.mark == mark && is_sure)) continue;
      line number = row;
      number.text = found[j];
      if (mark == 0) std::tie(mark, marked) = std::tuple{value.mark, number};
      is_sure = mark == '.' || !fits_thousands(found[j], ",");
      if (value.mark == mark) continue;
      number.refuse("conflicts with " +
                    (marked ? excerpt(marked.text) + " on line " + std::to_string(marked.number)
                            : "the 'decimal=' line") +
                    "; use one decimal mark and no thousands separators");
    }
  }
  if (marked && !is_sure) {
    marked.refuse(
        "is ambiguous: add a first line 'decimal=,' if that is a decimal comma, or save the file "
        "without thousands separators");
  }

  for (std::size_t j = 0; j < width_of(parts.names); ++j) {
    const std::string_view name = parts.names[j];
    for (std::size_t i = 0; i < name.size(); i += name.substr(i, 2) == "\"\"" ? 2 : 1)
      all[j].name += name[i];
  }
  const auto is_used = [](const column& each) {
    return !each.name.empty() || each.filled() != 0 || !each.gap[0].text.empty();
  };
  all.erase(std::find_if(all.rbegin(), all.rend(), is_used).base(), all.end());
  all.erase(all.begin(), std::find_if(all.begin(), all.end(), is_used));
  if (all.empty()) throw input_error(file, "holds no numbers");
  for (const char c : {';', '\t', ',', ' '}) {  // numpy.savetxt's header need not match its rows
    const cells names = split(parts.first.comment, c);
    const bool fits =
        !result.has_header && width_of(names) == all.size() && count(names, is_number) == 0;
    for (std::size_t j = 0; fits && j < all.size(); ++j) all[j].name = names[j];
    if (names.size() > 1) break;
  }
  return result;
}

}  // namespace examples
