// JSON Lines as a table: an object for each row, and a column for each key.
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

inline std::string list_text(const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) text.append(text.empty() ? "[" : ", ") += value;
  return values.empty() ? text : text + ']';
}

/// A key that a line lacks is a gap. If there is one line, as in Keras' history, each list is a
/// column. Reading stops past `max_columns`.
inline examples::sheet parse_json_lines(std::string_view text, const std::string& file,
                                        std::size_t max_columns) {
  const std::string advice =
      "; JSON Lines has an object on each line (pandas: orient='records', lines=True)";
  if (text.find('[') < text.find('{')) throw examples::input_error(file, "is a JSON list" + advice);
  examples::sheet result;
  result.has_header = true;
  struct use {
    std::size_t column;
    std::size_t line;  // the last
  };
  std::map<std::string, use> uses;
  const std::size_t end = text.find_first_of("\r\n", text.find('{'));
  const bool is_alone = text.find_first_not_of(" \t\r\n", end) == std::string_view::npos;
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view object = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(object.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (examples::detail::trim(object).empty()) continue;
    const std::string place = file + ':' + std::to_string(line);
    for_each_json_field(examples::detail::trim(object), place, [&](const json_field& field) {
      const std::string name = field.parent + field.key;
      const auto [found, is_new] = uses.try_emplace(name, use{uses.size(), 0});
      if (uses.size() > max_columns) {
        throw examples::input_error(
            place, "has more keys than the limit of " + std::to_string(max_columns));
      }
      if (found->second.line == line) {
        throw examples::input_error(place,
                                    "has the key " + examples::detail::excerpt(name) + " twice");
      }
      found->second.line = line;
      if (is_new) result.columns.emplace_back().name = name;
      auto& column = result.columns[found->second.column];
      const auto add = [&](const std::string& cell) {
        const examples::detail::reading value = examples::detail::read_cell(cell);
        column.add(value.mark == ',' ? examples::detail::reading{} : value, cell, line);
      };
      if (is_alone) {
        for (const std::string& value : field.values) add(value);
        result.rows = std::max(result.rows, field.values.size());
      } else {
        add(field.values.size() == 1 ? field.values[0] : list_text(field.values));
      }
    });
    if (!is_alone) ++result.rows;
  }
  if (result.rows < 2 || result.columns.empty()) {
    throw examples::input_error(file, "has no two values under one key" + advice);
  }
  return result;
}

}  // namespace tool
