// Cuts text into lines and lines into cells, without copying either.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "number.hpp"

namespace examples::detail {

/// The separator of a file with one column: a character that no line holds.
inline constexpr char no_separator = '\n';

/// What pandas writes for a missing value in a single column, to keep it from being a blank line.
inline constexpr std::string_view missing_cell = R"("")";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_delimiter(char c) {
  return is_blank(c) || c == ',' || c == ';' || c == '|' || c == '"';
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

constexpr std::string_view unquote(std::string_view cell) {
  return is_quoted(cell) ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

constexpr std::string_view without_comment(std::string_view text) {
  const std::size_t hash = text.find('#');
  if (hash == std::string_view::npos || starts_with_spreadsheet_error(text.substr(hash))) {
    return text;
  }
  const std::string_view before = trim(text.substr(0, hash));
  // A spreadsheet quotes a comment that holds a separator.
  if (before.empty() || before == "\"") return {};
  // In a header such as "Item #" the sign is part of a name.
  const bool follows_values = is_blank(text[hash - 1]) && resembles_number(before);
  return follows_values ? text.substr(0, hash) : text;
}

constexpr bool has_content(std::string_view text) {
  return text == missing_cell || !std::all_of(text.begin(), text.end(), is_delimiter);
}

struct line {
  std::string_view text;
  std::size_t number = 0;
};

/// Yields the lines that hold more than separators and comments. A copy is a bookmark.
class line_reader {
 public:
  explicit line_reader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool next(line& out) {
    while (!rest_.empty()) {
      std::size_t length = 0;
      while (length < rest_.size() && rest_[length] != '\n' && rest_[length] != '\r') ++length;
      out = {without_comment(rest_.substr(0, length)), ++number_};
      rest_.remove_prefix(length);
      if (rest_.starts_with('\r')) rest_.remove_prefix(1);
      if (rest_.starts_with('\n')) rest_.remove_prefix(1);
      if (has_content(out.text)) return true;
    }
    return false;
  }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

template <class Predicate>
bool all_lines(line_reader lines, Predicate holds) {
  for (line current; lines.next(current);) {
    if (!holds(current.text)) return false;
  }
  return true;
}

template <class Predicate>
bool any_line(line_reader lines, Predicate holds) {
  return !all_lines(lines, [&](std::string_view text) { return !holds(text); });
}

/// Yields a line's cells, trimmed but still quoted. The separator ' ' stands for a run of blanks.
class cell_reader {
 public:
  cell_reader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  [[nodiscard]] bool next(std::string_view& cell) {
    if (separator_ == ' ') {
      while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    }
    if (rest_.empty()) return false;
    std::size_t length = 0;
    for (bool in_quotes = false; length < rest_.size(); ++length) {
      const char c = rest_[length];
      if (c == '"') in_quotes = !in_quotes;
      if (!in_quotes && (c == separator_ || (separator_ == ' ' && c == '\t'))) break;
    }
    cell = trim(rest_.substr(0, length));
    rest_.remove_prefix(std::min(length + 1, rest_.size()));
    return true;
  }

 private:
  std::string_view rest_;
  char separator_;
};

/// Counts the cells that are not empty and whose unquoted text satisfies `holds`.
template <class Predicate>
std::size_t count_cells(std::string_view text, char separator, Predicate holds) {
  std::size_t count = 0;
  cell_reader cells(text, separator);
  for (std::string_view cell; cells.next(cell);) {
    if (!unquote(cell).empty() && holds(unquote(cell))) ++count;
  }
  return count;
}

inline std::size_t count_cells(std::string_view text, char separator) {
  return count_cells(text, separator, [](std::string_view) { return true; });
}

/// Counts the empty cells that a line starts with.
inline std::size_t margin_of(std::string_view text, char separator) {
  std::size_t count = 0;
  cell_reader cells(text, separator);
  for (std::string_view cell; cells.next(cell) && unquote(cell).empty();) ++count;
  return count;
}

}  // namespace examples::detail
