// JSON Lines, or one JSON document, as a table with a column for each key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "input/columns.hpp"
#include "json.hpp"

namespace tool {

inline bool is_json(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n[");
  const std::size_t second = text.find_first_not_of(" \t\r\n", first + 1);
  return first < second && second < text.size() && text[first] == '{' &&
         (text[second] == '"' || text[second] == '}');
}

/// A key that a line lacks is a gap. In one document, such as Keras' history or the Hugging Face
/// Trainer's state, all values of a key are its column. Reading stops past `max_columns`.
inline examples::sheet parse_json_lines(std::string_view text, const std::string& file,
                                        std::size_t max_columns) {
  namespace input = examples::detail;
  const std::size_t start = text.find_first_of("[{");
  const std::size_t end = text.find_first_of("\r\n", start);
  const bool is_document = text.find_first_not_of(" \t\r\n", end) == input::npos ||
                           text[start] == '[' || !input::trim(text.substr(0, end)).ends_with('}');
  examples::sheet result;
  result.has_header = true;
  std::map<std::string, std::size_t> places;  // of the columns
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view object = is_document ? text : text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(object.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (input::trim(object).empty()) continue;
    const std::string place = is_document ? file : file + ':' + std::to_string(line);
    const auto add = [&](std::size_t j, const std::string& cell) {
      const input::reading value = input::read_cell(cell);
      result.columns[j].add(value.mark == ',' ? input::reading{} : value, cell,
                            is_document ? 0 : line);
    };
    std::map<std::size_t, std::vector<std::string>> row;
    for_each_json_field(input::trim(object), place, [&](const json_field& field) {
      const std::string name = field.parent + field.key;
      const auto [column, is_new] = places.try_emplace(name, places.size());
      if (places.size() > max_columns) {
        throw examples::input_error(
            place, "has more keys than the limit of " + std::to_string(max_columns));
      }
      if (is_new) result.columns.emplace_back().name = name;
      if (row.contains(column->second) && !field.is_in_list)
        throw examples::input_error(place, "has the key " + input::excerpt(name) + " twice");
      std::vector<std::string>& values = row[column->second];
      if (field.is_in_list) {
        values.push_back(as_one_value(field.values));
      } else {
        values = field.values;
      }
    });
    for (const auto& [j, values] : row) {
      if (is_document) {
        for (const std::string& value : values) add(j, value);
        result.rows = std::max(result.rows, values.size());
      } else {
        add(j, as_one_value(values));
      }
    }
    if (!is_document) ++result.rows;
  }
  if (result.rows < 2 || result.columns.empty()) {
    throw examples::input_error(file,
                                "has no two values under one key; save a list for each metric, or "
                                "an object for each row (pandas: orient='records')");
  }
  return result;
}

}  // namespace tool
