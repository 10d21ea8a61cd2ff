// JSON as a flat list, which is all that metrics need.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tool {

struct json_field {
  std::string parent;  ///< the keys of the objects around it, each followed by '/'
  std::string key;
  std::vector<std::string> values;  ///< one, or all in a list; numbers as they were written
  bool is_in_list = false;          ///< so the list's other objects may have this key too
};

/// The only value, or else all in brackets.
inline std::string as_one_value(const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) text.append(text.empty() ? "" : ", ") += value;
  return values.size() < 2 ? text : '[' + text + ']';
}

/// Calls `take` with each field that is no object, in the order of the text. NaN and Infinity count
/// as numbers, as in Python. Throws an `input_error` about `place`.
void for_each_json_field(std::string_view text, const std::string& place,
                         const std::function<void(const json_field&)>& take);

}  // namespace tool
