// Cuts text into lines and lines into cells, without copying either.
#pragma once

#include <vector>

#include "number.hpp"
#include "text.hpp"

namespace examples::detail {

/// The separator of a file with one column: a character that no text holds.
inline constexpr char no_separator = '\0';

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool has_content(std::string_view text) {
  return text.find_first_not_of(" \t,;|\"") != npos;
}

/// Where the quotes close that open a cell at `at`; or else `at`, as in 5" or an unmatched quote.
constexpr std::size_t skip_quotes(std::string_view text, std::size_t at) {
  const auto is_inside = [text](std::size_t i) {
    return i < text.size() && text[i] > ' ' && text[i] <= '~' && !contains(",;|", text[i]);
  };
  if (text[at] != '"' || is_inside(at - 1)) return at;
  std::size_t close = text.find('"', at + 1);
  while (close != npos && text.substr(close).starts_with("\"\"")) close = text.find('"', close + 2);
  return close == npos || is_inside(close + 1) ? at : close;
}

/// In "Item #" and "1,run #2" the sign is part of a name. A spreadsheet may quote a comment.
inline bool starts_comment(std::string_view text, std::size_t hash) {
  const std::string_view before = trim(text.substr(0, hash));
  if (starts_with_spreadsheet_error(text.substr(hash))) return false;
  return before.empty() ||
         (is_blank(text[hash - 1]) && !is_letter(before.back()) && resembles_number(before));
}

/// A line that holds more than separators and comments. It is false past the last.
struct line {
  std::string_view file, rest, text, comment;  // the last is of a "#" line just above
  std::size_t number = 0;

  line(std::string_view its_file, std::string_view all) : file(its_file), rest(all) {}
  line() = default;
  explicit operator bool() const { return !text.empty(); }

  [[nodiscard]] line next() const {
    line below{file, rest};
    for (below.number = number + (contains(text, '"') ? last_line_number(text) : 1);
         !below.rest.empty();) {
      const std::string_view all = below.rest;
      std::size_t end = 0;
      std::size_t hash = npos;  // the first
      bool commented = false;
      for (; end < all.size() && !is_line_end(all[end]); ++end) {
        if (all[end] > '#') continue;
        if (all[end] == '#' && hash == npos) commented = starts_comment(all, hash = end);
        if (all[end] == '"' && !commented) end = skip_quotes(all, end);
      }
      below.rest.remove_prefix(std::min(all.size(), end + (all.substr(end, 2) == "\r\n" ? 2 : 1)));
      const std::string_view kept = all.substr(0, commented ? hash : end);
      const bool is_quoted_comment = kept.starts_with("\"#") && starts_comment(kept.substr(1), 0);
      // pandas writes "" for a gap in a single column.
      if (kept == "\"\"" || (has_content(trim(kept)) && !is_quoted_comment)) {
        below.text = kept;
        break;
      }
      if (commented) below.comment = all.substr(hash + 1, end - hash - 1);
      below.number += last_line_number(kept);
    }
    return below;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw input_error(file, number, excerpt(trim(text)) + ' ' + cause);
  }
};

using cells = std::vector<std::string_view>;

/// A line's cells, without padding or quotes. The separator ' ' stands for a run of blanks. Paired
/// brackets keep a cell together, as in tensor(0.3, device='cpu').
inline cells split(std::string_view text, char separator, cells result = {}) {
  const auto step = [](char c) { return c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0; };
  std::ptrdiff_t unpaired = 0;
  const bool has_brackets = contains(text, '(') || contains(text, '[');
  for (const char c : has_brackets ? text : "") unpaired += step(c);
  const bool is_simple = !has_brackets && separator != ' ' && !contains(text, '"');
  result.clear();
  std::ptrdiff_t depth = 0;
  for (std::size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (is_simple) {
      end = std::min(text.find(separator, end), text.size());
    } else if (end < text.size()) {
      if (text[end] == '"') end = skip_quotes(text, end);
      if (has_brackets && unpaired == 0) depth += step(text[end]);
      if (depth > 0 || (separator == ' ' ? !is_blank(text[end]) : text[end] != separator)) continue;
    }
    const std::string_view cell = trim(text.substr(start, end - start));
    start = end + 1;
    if (separator == ' ' && cell.empty()) continue;
    const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
    result.push_back(is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell);
  }
  return result;
}

constexpr bool is_filled(std::string_view cell) { return !cell.empty(); }

/// The number of cells up to the last that is not empty.
inline std::size_t width_of(const cells& row) {
  return static_cast<std::size_t>(row.rend() - std::find_if(row.rbegin(), row.rend(), is_filled));
}

/// Of the cells that are not empty.
inline std::size_t count(const cells& row, bool (*holds)(std::string_view)) {
  const auto counts = [holds](std::string_view cell) { return !cell.empty() && holds(cell); };
  return static_cast<std::size_t>(std::count_if(row.begin(), row.end(), counts));
}

}  // namespace examples::detail
