// Classes that are words, such as "setosa", become numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "../input/columns.hpp"

namespace train_lstm {

namespace input = examples::detail;

/// Replaces each word with its place in sorted order, in the column that has only words, and
/// returns that column. What is irregular stays as it is, for `table_of` to report.
inline std::optional<std::size_t> number_words(examples::sheet& read, std::string_view file) {
  const auto has_classes = [](const examples::column& each) {
    const auto is_value = [](const examples::cell& word) {
      return input::resembles_number(word.text);
    };
    return each.numbers.empty() && each.words.size() > 1 &&
           std::none_of(each.words.begin(), each.words.end(), is_value);
  };
  const auto end = read.columns.end();
  const auto found = std::find_if(read.columns.begin(), end, has_classes);
  if (found == end) return std::nullopt;
  if (const auto second = std::find_if(found + 1, end, has_classes); second != end) {
    throw examples::input_error{file, found->words.back().line,
                                input::excerpt(found->words.back().text) + " and " +
                                    input::excerpt(second->words.back().text) +
                                    " are both words, which only the classes may be"};
  }

  struct use {
    std::size_t rows = 0;
    std::size_t number = 0;
  };
  std::map<std::string_view, use> classes;
  for (const examples::cell& word : found->words) ++classes[word.text].rows;
  std::size_t count = 0;
  for (auto& each : classes) each.second.number = count++;
  for (const examples::cell& word : found->words) {
    if (classes[word.text].rows == 1) {
      throw examples::input_error{file, word.line,
                                  input::excerpt(word.text) +
                                      " is the class of no other row; correct it, start the line "
                                      "with '#', or remove the column if it is not the classes"};
    }
    found->numbers.push_back(static_cast<double>(classes[word.text].number));
  }
  found->words.clear();
  return static_cast<std::size_t>(found - read.columns.begin());
}

}  // namespace train_lstm
