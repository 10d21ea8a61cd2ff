// The table reader takes only numbers, so classes that are words, such as "setosa", are numbered
// before it sees them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "../input/number.hpp"
#include "../input/outline.hpp"
#include "../input/split.hpp"

namespace train_lstm {

struct numbered_words {
  std::string text;  // the file, with each word's place in sorted order instead of the word
  std::size_t column = 0;
};

inline std::vector<std::string_view> cells_of(std::string_view row, char separator) {
  std::vector<std::string_view> cells;
  examples::detail::cell_reader reader{row, separator};
  for (std::string_view cell; reader.next(cell);) {
    cell = examples::detail::unquote(cell);
    if (!cell.empty()) cells.push_back(cell);
  }
  return cells;
}

/// Empty unless one column has words where the others have numbers. What is irregular stays as it
/// is, for the reader to report.
inline std::optional<numbered_words> number_words(std::string_view text) {
  namespace input = examples::detail;
  input::line row;
  std::string_view last;
  for (input::line_reader lines{text}; lines.next(row);) last = row.text;
  const char likely = input::heading_separator(last, input::no_separator);
  const char separator = likely == input::no_separator ? ' ' : likely;
  const std::vector<std::string_view> model = cells_of(last, separator);
  const auto word = std::find_if_not(model.begin(), model.end(), input::resembles_number);
  if (word == model.end() || model.size() < 2) return {};
  const auto column = static_cast<std::size_t>(word - model.begin());

  std::vector<std::string_view> words;  // of the rows, as parts of `text`
  bool has_header = false;
  for (input::line_reader lines{text}; lines.next(row);) {
    const std::vector<std::string_view> cells = cells_of(row.text, separator);
    if (cells.size() <= column) continue;
    const auto numbers =
        static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), input::is_number));
    if (numbers == model.size() && numbers == cells.size()) return {};
    if (words.empty() && (cells.size() != model.size() || numbers + 1 != cells.size())) {
      has_header = cells.size() == model.size();
    } else if (!input::resembles_number(cells[column])) {
      words.push_back(cells[column]);
    }
  }
  if (words.empty()) return {};
  // "0,1,2,species" could be the header.
  if (!has_header && std::count(words.begin(), words.end(), words[0]) == 1)
    words.erase(words.begin());

  const std::set<std::string_view> distinct(words.begin(), words.end());
  const std::vector<std::string_view> sorted(distinct.begin(), distinct.end());
  numbered_words result{{}, column};
  const char* copied = text.data();
  for (const std::string_view cell : words) {
    const auto place = std::lower_bound(sorted.begin(), sorted.end(), cell) - sorted.begin();
    result.text.append(copied, cell.data()).append(std::to_string(place));
    copied = cell.data() + cell.size();
  }
  result.text.append(copied, text.data() + text.size());
  return result;
}

}  // namespace train_lstm
