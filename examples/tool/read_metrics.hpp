// Reads what `samebits compare` compares: the columns of a table or an array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <samebits/core/convert.hpp>
#include <samebits/core/half.hpp>
#include <samebits/core/text.hpp>
#include <samebits/nn/npz.hpp>

#include "input/read_table.hpp"

namespace tool {

inline constexpr std::size_t max_sample_file = std::size_t{1} << 30;
inline constexpr std::size_t max_sample_line = std::size_t{1} << 24;
inline constexpr std::size_t max_metrics = 10'000;

struct metric {
  std::string name;  ///< the column's number, from 1, if the file has no names
  std::vector<double> values;
};

struct metrics {
  std::string path;
  bool named = false;
  std::vector<metric> columns;
  std::vector<std::string> skipped;  ///< the names of columns of text

  /// The column of that name, or else the only one whose name differs from it just in case.
  [[nodiscard]] const metric* find(const std::string& name) const {
    const auto same = [](char a, char b) {
      return examples::detail::to_lower(a) == examples::detail::to_lower(b);
    };
    std::vector<const metric*> alike;
    for (const metric& column : columns) {
      if (column.name == name) return &column;
      if (std::equal(name.begin(), name.end(), column.name.begin(), column.name.end(), same)) {
        alike.push_back(&column);
      }
    }
    return alike.size() == 1 ? alike[0] : nullptr;
  }
};

/// True if the two are compared whatever their titles. One metric beside columns of text is still
/// matched by name, if the other file has names.
inline bool are_lone_samples(const metrics& a, const metrics& b) {
  const bool by_name = a.named && b.named && !(a.skipped.empty() && b.skipped.empty());
  return a.columns.size() == 1 && b.columns.size() == 1 && !by_name;
}

inline std::string quoted_name(const std::string& name) {
  return '\'' + samebits::detail::printable(name) + '\'';
}

inline metrics metrics_of(const std::string& path, examples::table table) {
  if (table.rows == 1 && table.names.empty()) std::swap(table.rows, table.columns);  // one sample
  if (table.columns > max_metrics) {
    throw examples::input_error(path, "has " + std::to_string(table.columns) +
                                          " columns; the limit is " + std::to_string(max_metrics));
  }
  metrics file{path, !table.names.empty(), {}, std::move(table.skipped)};
  for (std::size_t j = 0; j < table.columns; ++j) {
    metric column{file.named ? table.names[j] : std::to_string(j + 1), {}};
    if (const metric* twin = file.find(column.name); twin != nullptr && twin->name == column.name) {
      throw examples::input_error(path, "has two columns named " + quoted_name(column.name));
    }
    column.values.resize(table.rows);
    for (std::size_t i = 0; i < table.rows; ++i) {
      column.values[i] = table.values[i * table.columns + j];
    }
    file.columns.push_back(std::move(column));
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

/// The name's ending decides: .npy is one array, .npz has a metric for each array, all else is
/// text.
inline metrics read_metrics(const std::string& path) {
  const samebits::nn::npz_limits limits{.max_bytes = max_sample_file, .max_arrays = max_metrics};
  if (path.ends_with(".npz")) {
    metrics file{path, true, {}, {}};
    for (const auto& [name, array] : samebits::nn::load_npz(path, limits)) {
      file.columns.push_back({name, numbers_of(array, 1, path + ": " + quoted_name(name))});
    }
    if (file.columns.empty()) throw examples::input_error(path, "is empty");
    return file;
  }
  if (path.ends_with(".npy")) {
    const samebits::nn::npy_array array = samebits::nn::load_npy(path, limits);
    std::vector<double> values = numbers_of(array, 2, path);
    const std::size_t columns = array.shape().size() == 2 ? array.shape()[1] : 1;
    return metrics_of(path, {std::move(values), array.size() / columns, columns, {}});
  }
  return metrics_of(path, examples::read_table(path, {.max_file = max_sample_file,
                                                      .max_line = max_sample_line,
                                                      .skip_text_columns = true}));
}

}  // namespace tool
