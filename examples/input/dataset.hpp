// Makes sequences and classes of a table, for train_lstm. docs/training.md has the rules.
//
// Words are numbered in sorted order, and one that only a single row has is refused as a likely
// slip. Beyond 10 classes, there are at most half as many as rows. The default width is the square
// root of the number of values, rounded up, and zeros fill the start of the first step. There are
// at least 5 rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/core/operators.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/rng.hpp>

#include "arguments.hpp"
#include "read_table.hpp"

namespace examples {

struct dataset {
  std::size_t steps = 0;
  std::size_t width = 0;
  std::size_t classes = 0;
  std::size_t label_column = 0;
  std::size_t training_rows = 0;  // the first ones; the others are held out
  std::vector<float> values;      // (rows, steps, width)
  std::vector<int> labels;

  [[nodiscard]] std::size_t held_out_rows() const { return labels.size() - training_rows; }

  [[nodiscard]] std::span<const float> at(std::size_t row, std::size_t step) const {
    return {&values[(row * steps + step) * width], width};
  }
};

namespace detail {

inline constexpr std::size_t max_classes = 1000;
inline constexpr std::size_t rows_for_each_held_out = 5;

/// Replaces each word with its place in sorted order, in the column that has only words, and
/// returns that column. What is irregular stays as it is, for `table_of` to report.
inline std::optional<std::size_t> number_words(sheet& read, std::string_view file) {
  const auto has_classes = [](const column& each) {
    const auto is_value = [](const cell& word) { return resembles_number(word.text); };
    return each.numbers.empty() && each.words.size() > 1 &&
           std::none_of(each.words.begin(), each.words.end(), is_value);
  };
  const auto end = read.columns.end();
  const auto found = std::find_if(read.columns.begin(), end, has_classes);
  if (found == end) return std::nullopt;
  if (const auto second = std::find_if(found + 1, end, has_classes); second != end) {
    throw input_error{file, found->words.back().line,
                      excerpt(found->words.back().text) + " and " +
                          excerpt(second->words.back().text) +
                          " are both words, which only the classes may be"};
  }

  struct use {
    std::size_t rows = 0;
    std::size_t number = 0;
  };
  std::map<std::string_view, use> classes;
  for (const cell& word : found->words) ++classes[word.text].rows;
  std::size_t count = 0;
  for (auto& each : classes) each.second.number = count++;
  for (const cell& word : found->words) {
    if (classes[word.text].rows == 1) {
      throw input_error{file, word.line,
                        excerpt(word.text) +
                            " is the class of no other row; correct it, start the line "
                            "with '#', or remove the column if it is not the classes"};
    }
    found->numbers.push_back(static_cast<double>(classes[word.text].number));
  }
  found->words.clear();
  return static_cast<std::size_t>(found - read.columns.begin());
}

inline std::size_t find_label_column(const table& numbers, const std::string& file,
                                     const std::string& label, std::size_t unless_named) {
  const std::vector<std::string>& names = numbers.names;
  if (label.empty()) {
    for (std::size_t j = names.size(); j-- > 0;) {
      if (is_one_of(names[j], {"label", "class", "target"})) return j;
    }
    return unless_named;
  }
  const auto named = std::find(names.begin(), names.end(), label);
  if (named != names.end()) return static_cast<std::size_t>(named - names.begin());
  const std::uint64_t number = parse_whole(label).value_or(0);
  if (number >= 1 && number <= numbers.columns) return number - 1;
  throw input_error{file, "has no column '" + label +
                              "'; --label takes a name from the header, or 1 to " +
                              std::to_string(numbers.columns)};
}

inline table read_labelled_table(const std::string& file, const std::string& label,
                                 std::size_t& label_column) {
  sheet read = parse_columns(read_text(file), file);
  const std::optional<std::size_t> numbered = number_words(read, file);
  table numbers = table_of(read, file);
  if (numbers.columns < 2 || numbers.rows < rows_for_each_held_out) {
    throw input_error{file, "has " + counted(numbers.rows, "row") + " of " +
                                counted(numbers.columns, "column") +
                                "; it needs at least 5, with a value and a class"};
  }
  label_column = find_label_column(numbers, file, label, numbered.value_or(numbers.columns - 1));
  if (numbered && *numbered != label_column) {
    throw input_error{file, "column " + std::to_string(*numbered + 1) +
                                " has words, which only classes may be; remove it"};
  }
  return numbers;
}

/// The different values of column j, in ascending order.
inline std::vector<double> classes_in(const table& numbers, std::size_t j,
                                      const std::string& file) {
  std::set<double> distinct;
  for (std::size_t row = 0; row < numbers.rows; ++row) {
    distinct.insert(numbers.values[row * numbers.columns + j]);
  }
  const auto refuse = [&](const std::string& cause) {
    throw input_error{file, "column " + std::to_string(j + 1) + " has " + cause +
                                "; --label chooses another column"};
  };
  const std::size_t most = std::min(max_classes, std::max<std::size_t>(numbers.rows / 2, 10));
  if (distinct.size() < 2 || distinct.size() > most) {
    refuse(counted(distinct.size(), "different value") + ", and there must be 2 to " +
           std::to_string(most) + " classes");
  }
  for (const double value : distinct) {
    if (std::trunc(value) != value) refuse("fractions, and classes are whole numbers or words");
  }
  return {distinct.begin(), distinct.end()};
}

/// Maps the training rows of a column onto [-1, 1], so that its unit does not matter.
class column_scale {
 public:
  void include(double value) {
    low_ = low_ ? samebits::minimum{}(*low_, value) : value;
    high_ = high_ ? samebits::maximum{}(*high_, value) : value;
  }

  float operator()(double value) const {
    using number = samebits::strict<double>;
    const number low = number{low_.value_or(0)} / 2;  // halves, whose differences cannot overflow
    const number range = number{high_.value_or(0)} / 2 - low;
    if (range == 0) return 0;
    const number scaled = (number{value} / 2 - low) / range * 2 - 1;
    return samebits::strict<float>{
        samebits::maximum{}(samebits::minimum{}(scaled, number{8}), number{-8})}
        .value();
  }

 private:
  std::optional<double> low_;
  std::optional<double> high_;
};

}  // namespace detail

/// `label` and `width` are those of train_lstm's options: empty and 0 for the defaults.
inline dataset read_dataset(const std::string& file, const std::string& label, std::size_t width) {
  dataset data;
  const table numbers = detail::read_labelled_table(file, label, data.label_column);
  const std::vector<double> classes = detail::classes_in(numbers, data.label_column, file);
  const std::size_t features = numbers.columns - 1;
  data.classes = classes.size();
  data.width = std::min(width, features);
  while (width == 0 && data.width * data.width < features) ++data.width;
  data.steps = (features + data.width - 1) / data.width;
  data.training_rows = numbers.rows - numbers.rows / detail::rows_for_each_held_out;

  // The split does not follow --seed, so that runs with different seeds can be compared.
  const samebits::permutation order{samebits::rng<samebits::philox4x32>{0}.child("split"),
                                    numbers.rows};
  const std::size_t length = data.steps * data.width;  // zeros come first, if it is longer
  std::vector<detail::column_scale> scales(numbers.columns);
  data.values.resize(numbers.rows * length);
  for (std::size_t row = 0; row < data.training_rows; ++row) {
    const double* const cells = &numbers.values[order[row] * numbers.columns];
    for (std::size_t j = 0; j < numbers.columns; ++j) scales[j].include(cells[j]);
  }
  for (std::size_t row = 0; row < numbers.rows; ++row) {
    const double* const cells = &numbers.values[order[row] * numbers.columns];
    float* next = &data.values[(row + 1) * length - features];
    for (std::size_t j = 0; j < numbers.columns; ++j) {
      if (j != data.label_column) *next++ = scales[j](cells[j]);
    }
    const auto found = std::lower_bound(classes.begin(), classes.end(), cells[data.label_column]);
    data.labels.push_back(static_cast<int>(found - classes.begin()));
  }
  return data;
}

}  // namespace examples
