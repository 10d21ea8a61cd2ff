// The table reader takes only numbers, so classes that are words, such as "setosa", are numbered
// before it sees them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../input/input_error.hpp"
#include "../input/number.hpp"
#include "../input/outline.hpp"
#include "../input/split.hpp"

namespace train_lstm {

namespace input = examples::detail;

struct numbered_words {
  std::string text;  // the file, with each word's place in sorted order instead of the word
  std::size_t column = 0;
};

/// Without the empty ones at the end.
inline std::vector<std::string_view> cells_of(std::string_view row, char separator) {
  std::vector<std::string_view> cells;
  input::cell_reader reader{row, separator};
  for (std::string_view cell; reader.next(cell);) cells.push_back(input::unquote(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

inline bool is_word(std::string_view cell) {
  return !cell.empty() && !input::resembles_number(cell);
}

/// The cells of `column` that are words, from the first row of `width` cells on. There are none if
/// a row has a number there, which could not be told from a numbered word.
inline std::vector<input::line> words_in(std::string_view text, char separator, std::size_t width,
                                         std::size_t column) {
  std::vector<input::line> words;
  input::line row;
  for (input::line_reader lines{text}; lines.next(row);) {
    const std::vector<std::string_view> cells = cells_of(row.text, separator);
    const std::size_t numbers = input::count_cells(row.text, separator, input::is_number);
    const bool is_row = cells.size() == width && numbers != 0 &&
                        2 * numbers >= input::count_cells(row.text, separator);
    if (cells.size() <= column || (words.empty() && !is_row)) continue;
    if (input::is_number(cells[column])) return {};
    if (is_word(cells[column])) words.push_back({cells[column], row.number});
  }
  return words;
}

/// Empty unless a column has words where the others have numbers. What is irregular stays as it is,
/// for the reader to report.
inline std::optional<numbered_words> number_words(std::string_view text, std::string_view file) {
  input::line last;
  input::line row;
  for (input::line_reader lines{text}; lines.next(row);) {
    if (std::any_of(row.text.begin(), row.text.end(), input::is_digit)) last = row;
  }
  const char likely = input::heading_separator(last.text, input::no_separator);
  const char separator = likely == input::no_separator ? ' ' : likely;
  const std::vector<std::string_view> model = cells_of(last.text, separator);
  const auto first = std::find_if(model.begin(), model.end(), is_word);
  const auto column = static_cast<std::size_t>(first - model.begin());
  const std::vector<input::line> words = words_in(text, separator, model.size(), column);
  if (words.size() < 2) return {};
  if (const auto second = std::find_if(first + 1, model.end(), is_word); second != model.end()) {
    throw examples::input_error{file, last.number,
                                input::excerpt(*first) + " and " + input::excerpt(*second) +
                                    " are both words, which only the classes may be"};
  }

  struct use {
    std::size_t rows = 0;
    std::size_t number = 0;
  };
  std::map<std::string_view, use> classes;
  for (const input::line& word : words) ++classes[word.text].rows;
  std::size_t count = 0;
  for (auto& each : classes) each.second.number = count++;

  numbered_words result{{}, column - input::margin_of(last.text, separator)};
  std::size_t copied = 0;
  for (const input::line& word : words) {
    if (classes[word.text].rows == 1) {
      throw examples::input_error{file, word.number,
                                  input::excerpt(word.text) +
                                      " is the class of no other row; correct it, start the line "
                                      "with '#', or remove the column if it is not the classes"};
    }
    const auto at = static_cast<std::size_t>(word.text.data() - text.data());
    result.text.append(text, copied, at - copied).append(std::to_string(classes[word.text].number));
    copied = at + word.text.size();
  }
  result.text.append(text, copied);
  return result;
}

}  // namespace train_lstm
