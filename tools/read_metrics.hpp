// Reads what `samebits compare` compares: the columns of a table or an array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/half.hpp>
#include <samebits/core/strict.hpp>
#include <samebits/detail/platform/convert.hpp>
#include <samebits/detail/platform/text.hpp>
#include <samebits/nn/npz.hpp>

#include "archive.hpp"
#include "input/columns.hpp"
#include "json_lines.hpp"

namespace tool {

namespace input = examples::detail;
using examples::column;

inline constexpr std::size_t max_sample_file = std::size_t{1} << 30;
inline constexpr std::size_t max_sample_line = std::size_t{1} << 24;
inline constexpr std::size_t max_metrics = 10'000;

/// Columns without names are numbered from 1, but an index keeps its empty name.
struct metrics : examples::sheet {
  std::string path;
  bool named = false;
  std::vector<std::string> pickled;
  bool has_rows = true;  ///< or else arrays, whose sizes may differ

  void number_columns() {
    named = false;
    for (std::size_t j = 0; j < columns.size(); ++j) columns[j].name = std::to_string(j + 1);
  }
};

inline std::string quoted_name(const std::string& name) {
  return '\'' + samebits::detail::printable(name) + '\'';
}

/// One row without a header is one sample.
inline void turn_row(examples::sheet& read) {
  column all;
  for (const column& each : read.columns) {
    for (const examples::cell& bad : each.not_finite)
      all.not_finite.push_back({bad.text, bad.line, all.numbers.size()});
    all.numbers.insert(all.numbers.end(), each.numbers.begin(), each.numbers.end());
    all.words.insert(all.words.end(), each.words.begin(), each.words.end());
  }
  read.rows = read.columns.size();
  read.columns = {std::move(all)};
}

/// pandas writes a line for each level of the columns' names, and then one for the index's name.
inline void join_levels(examples::sheet& read) {
  std::vector<std::string> names(read.columns.size());
  std::size_t levels = 0;
  for (auto text = read.headings.rbegin(); text != read.headings.rend(); ++text) {
    const input::cells level = input::split(*text, read.separator);
    if (level.size() != names.size()) break;
    if (text == read.headings.rbegin() && input::width_of(level) == 1) {
      names[0] = level[0];
    } else if (level[0].empty() && input::count(level, input::is_filled) + 1 == level.size()) {
      for (std::size_t j = 1; j < names.size(); ++j)
        names[j].insert(0, std::string{level[j]} + (levels == 0 ? "" : "/"));
      ++levels;
    } else {
      break;
    }
  }
  if (levels < 2) return;
  read.has_header = true;
  for (std::size_t j = 0; j < names.size(); ++j) read.columns[j].name = names[j];
}

/// The mean or the total of the rows is no further result.
inline void check_no_summary_row(const metrics& file) {
  for (const examples::cell& label : file.columns[0].words) {
    const bool is_later =
        label.line != file.columns[0].words[0].line || !file.columns[0].numbers.empty();
    if (is_later &&
        input::is_one_of(label.text, {"total", "sum", "mean", "average", "avg", "median", "std"})) {
      throw examples::input_error(
          file.path, label.line,
          input::excerpt(label.text) +
              " could label a summary of the other rows; remove the row, or rename it");
    }
  }
}

inline void check_column_count(const std::string& path, std::size_t columns) {
  if (columns <= max_metrics) return;
  throw examples::input_error(path, "has " + std::to_string(columns) + " columns; the limit is " +
                                        std::to_string(max_metrics));
}

inline metrics metrics_of(const std::string& path, examples::sheet read) {
  if (read.rows == 1 && !read.has_header && read.guessed_header == 0) turn_row(read);
  check_column_count(path, read.columns.size());
  join_levels(read);
  metrics file{std::move(read), path, false, {}};
  std::set<std::string_view> seen;
  for (std::size_t j = 0; j < file.columns.size(); ++j) {
    std::string& name = file.columns[j].name;
    if (name.empty() && !seen.empty()) name = "column " + std::to_string(j + 1);
    if (name.empty() || seen.insert(name).second) continue;
    if (file.has_header)
      throw examples::input_error(path, "has two columns named " + quoted_name(name));
    seen.clear();  // the comment was no header
    break;
  }
  file.named = !seen.empty();
  if (!file.named) file.number_columns();
  return file;
}

inline metrics parse_metrics(std::string_view text, const std::string& path) {
  if (is_json(text)) return metrics_of(path, parse_json_lines(text, path, max_metrics));
  metrics file = metrics_of(path, examples::parse_columns(text, path, true));
  check_no_summary_row(file);
  for (const column& each : file.columns) {
    // Nothing tells such a first row from a header with a number among its names.
    if (file.named || !each.numbers.empty() || each.words.empty() ||
        input::resembles_number(each.words[0].text))
      continue;
    throw examples::input_error(
        path, each.words[0].line,
        input::excerpt(each.words[0].text) +
            " is not a number; a table with text needs a header of words above it");
  }
  return file;
}

template <class... Types>
std::vector<double> widened_values(const samebits::nn::npy_array& array, const std::string& where) {
  std::vector<double> wide;
  const auto read_as = [&]<class T>(T /*type*/) {
    if (array.type() != samebits::nn::npy_type_of<T>) return false;
    for (const T value : array.values<T>()) {
      wide.push_back(samebits::detail::host_cast<double>(value));
    }
    return true;
  };
  if (!(read_as(Types{}) || ...)) {
    throw examples::input_error(where, "holds " + array.type().name() + ", not real numbers");
  }
  return wide;
}

inline std::vector<double> numbers_of(const samebits::nn::npy_array& array, std::size_t dimensions,
                                      const std::string& where) {
  if (array.size() == 0) throw examples::input_error(where, "is empty");
  if (array.shape().size() > dimensions) {
    throw examples::input_error(where, "is " + array.description() +
                                           "; flatten it to one sample, or save a .npy file with "
                                           "one column for each metric");
  }
  return widened_values<double, float, samebits::half, std::int64_t, std::int32_t, std::int16_t,
                        std::int8_t, std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t,
                        bool>(array, where);
}

inline void add_number(column& to, double value) {
  if (samebits::detail::is_finite(value)) {
    to.numbers.push_back(value);
  } else {
    const char* const infinity = samebits::strict{value} < 0 ? "-inf" : "inf";
    to.not_finite.push_back(
        {samebits::detail::is_nan(value) ? "nan" : infinity, 0, to.numbers.size()});
  }
}

inline metrics read_npz_metrics(const std::string& path, samebits::nn::npz_limits limits) {
  metrics file{{}, path, true, {}, false};
  file.has_header = true;
  for (const auto& [name, load] : open_npz(path, limits)) {
    if (!load) {
      file.pickled.push_back(name);
      continue;
    }
    const samebits::nn::npy_array array = load().data;
    column& next = file.columns.emplace_back();
    next.name = name;
    if (array.type().kind == 'U' || array.type().kind == 'S') {
      next.words.push_back({array.description(), 0});
      continue;
    }
    for (const double value : numbers_of(array, 1, path + ": " + quoted_name(name)))
      add_number(next, value);
    file.rows = std::max(file.rows, array.size());
  }
  if (file.columns.empty()) throw examples::input_error(path, "holds no array of numbers");
  return file;
}

/// The name's ending decides: .npy is one array, .npz has a metric for each array, all else is
/// text.
inline metrics read_metrics(const std::string& path) {
  const samebits::nn::npz_limits limits{.max_bytes = max_sample_file, .max_arrays = max_metrics};
  if (path.ends_with(".npz")) return read_npz_metrics(path, limits);
  if (!path.ends_with(".npy")) {
    return parse_metrics(input::read_text(path, max_sample_file, max_sample_line), path);
  }
  const samebits::nn::npy_array array = samebits::nn::load_npy(path, limits);
  const std::vector<double> values = numbers_of(array, 2, path);
  const bool is_matrix = array.shape().size() == 2 && array.shape()[0] != 1;
  const std::size_t columns = is_matrix ? array.shape()[1] : 1;
  check_column_count(path, columns);
  examples::sheet read;
  read.columns.resize(columns);
  read.rows = values.size() / columns;
  for (std::size_t i = 0; i < values.size(); ++i) add_number(read.columns[i % columns], values[i]);
  return metrics_of(path, std::move(read));
}

}  // namespace tool
