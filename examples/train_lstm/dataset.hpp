// Makes sequences and classes of a table. docs/training.md has the rules.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <samebits/core/operators.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/random/permutation.hpp>
#include <samebits/random/rng.hpp>

#include "../input/arguments.hpp"
#include "../input/read_table.hpp"
#include "class_words.hpp"
#include "options.hpp"

namespace train_lstm {

namespace sb = samebits;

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

inline constexpr std::size_t max_classes = 1000;
inline constexpr std::size_t rows_for_each_held_out = 5;

inline std::size_t find_label_column(const examples::table& table, const options& chosen,
                                     std::size_t unless_named) {
  const std::vector<std::string>& names = table.names;
  if (chosen.label.empty()) {
    for (std::size_t column = names.size(); column-- > 0;) {
      if (input::is_one_of(names[column], {"label", "class", "target"})) return column;
    }
    return unless_named;
  }
  const auto named = std::find(names.begin(), names.end(), chosen.label);
  if (named != names.end()) return static_cast<std::size_t>(named - names.begin());
  const std::uint64_t number = examples::parse_whole(chosen.label).value_or(0);
  if (number >= 1 && number <= table.columns) return number - 1;
  throw examples::input_error{chosen.file, "has no column '" + chosen.label +
                                               "'; --label takes a name from the header, or 1 to " +
                                               std::to_string(table.columns)};
}

inline examples::table read_labelled_table(const options& chosen, std::size_t& label_column) {
  examples::sheet read = examples::parse_columns(input::read_text(chosen.file), chosen.file);
  const std::optional<std::size_t> numbered = number_words(read, chosen.file);
  examples::table table = examples::table_of(read, chosen.file);
  if (table.columns < 2 || table.rows < rows_for_each_held_out) {
    throw examples::input_error{chosen.file, "has " + input::counted(table.rows, "row") + " of " +
                                                 input::counted(table.columns, "column") +
                                                 "; it needs at least 5, with a value and a class"};
  }
  label_column = find_label_column(table, chosen, numbered.value_or(table.columns - 1));
  if (numbered && *numbered != label_column) {
    throw examples::input_error{chosen.file,
                                "column " + std::to_string(*numbered + 1) +
                                    " has words, which only classes may be; remove it"};
  }
  return table;
}

/// The different values of a column, in ascending order.
inline std::vector<double> classes_in(const examples::table& table, std::size_t column,
                                      const std::string& file) {
  std::set<double> distinct;
  for (std::size_t row = 0; row < table.rows; ++row) {
    distinct.insert(table.values[row * table.columns + column]);
  }
  const auto refuse = [&](const std::string& cause) {
    throw examples::input_error{file, "column " + std::to_string(column + 1) + " has " + cause +
                                          "; --label chooses another column"};
  };
  const std::size_t most = std::min(max_classes, std::max<std::size_t>(table.rows / 2, 10));
  if (distinct.size() < 2 || distinct.size() > most) {
    refuse(input::counted(distinct.size(), "different value") + ", and there must be 2 to " +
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
    low_ = low_ ? sb::minimum{}(*low_, value) : value;
    high_ = high_ ? sb::maximum{}(*high_, value) : value;
  }

  float operator()(double value) const {
    using number = sb::strict<double>;
    const number low = number{low_.value_or(0)} / 2;  // halves, whose differences cannot overflow
    const number range = number{high_.value_or(0)} / 2 - low;
    if (range == 0) return 0;
    const number scaled = (number{value} / 2 - low) / range * 2 - 1;
    return sb::strict<float>{sb::maximum{}(sb::minimum{}(scaled, number{8}), number{-8})}.value();
  }

 private:
  std::optional<double> low_;
  std::optional<double> high_;
};

inline dataset read_dataset(const options& chosen) {
  dataset data;
  const examples::table table = read_labelled_table(chosen, data.label_column);
  const std::vector<double> classes = classes_in(table, data.label_column, chosen.file);
  const std::size_t features = table.columns - 1;
  data.classes = classes.size();
  data.width = std::min(chosen.width, features);
  while (chosen.width == 0 && data.width * data.width < features) ++data.width;
  data.steps = (features + data.width - 1) / data.width;
  data.training_rows = table.rows - table.rows / rows_for_each_held_out;

  // The split does not follow --seed, so that runs with different seeds can be compared.
  const sb::permutation order{sb::rng<sb::philox4x32>{0}.child("split"), table.rows};
  const std::size_t length = data.steps * data.width;  // zeros come first, if it is longer
  std::vector<column_scale> scales(table.columns);
  data.values.resize(table.rows * length);
  for (std::size_t row = 0; row < data.training_rows; ++row) {
    const double* const cells = &table.values[order[row] * table.columns];
    for (std::size_t column = 0; column < table.columns; ++column)
      scales[column].include(cells[column]);
  }
  for (std::size_t row = 0; row < table.rows; ++row) {
    const double* const cells = &table.values[order[row] * table.columns];
    float* next = &data.values[(row + 1) * length - features];
    for (std::size_t column = 0; column < table.columns; ++column) {
      if (column != data.label_column) *next++ = scales[column](cells[column]);
    }
    const auto label = std::lower_bound(classes.begin(), classes.end(), cells[data.label_column]);
    data.labels.push_back(static_cast<int>(label - classes.begin()));
  }
  return data;
}

}  // namespace train_lstm
