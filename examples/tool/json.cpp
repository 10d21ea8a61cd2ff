#include "json.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "input/input_error.hpp"

namespace {

constexpr std::size_t max_json_path = 4096;

/// Python writes NaN, Infinity and -Infinity, which JSON lacks. They become strings.
std::string with_python_words_quoted(std::string_view text) {
  std::string result;
  for (bool in_string = false; !text.empty();) {
    std::size_t length = text[0] == '\\' && text.size() > 1 ? 2 : 1;
    const char* quote = "";
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || text[0] != word[0] || !text.starts_with(word)) continue;
      length = word.size();
      quote = "\"";
    }
    if (text[0] == '"') in_string = !in_string;
    result.append(quote).append(text.substr(0, length)).append(quote);
    text.remove_prefix(length);
  }
  return result;
}

/// Takes the parser's events. It builds no tree, so no depth of lists can exhaust the stack.
struct flattener {
  const std::function<void(const tool::json_field&)>* take = nullptr;
  tool::json_field field;
  std::vector<std::size_t> lengths;  // of field.parent, outside each open object
  std::size_t lists = 0;
  std::string fault = "is not one whole JSON object";

  bool value(const std::string& text) {
    if (lengths.empty()) return false;
    field.values.push_back(text);
    return finish();
  }
  bool finish() {
    if (lists != 0) return true;
    (*take)(field);
    field.values.clear();
    return true;
  }

  bool null() { return value("null"); }
  bool boolean(bool truth) { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return value(std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& text) { return value(text); }
  bool string(const std::string& text) { return value(text); }
  static bool binary(const nlohmann::json::binary_t& /*not in text*/) { return false; }

  bool start_array(std::size_t /*size*/) {
    ++lists;
    return !lengths.empty();
  }
  bool end_array() {
    --lists;
    return finish();
  }
  bool start_object(std::size_t /*size*/) {
    if (lists != 0) return true;
    lengths.push_back(field.parent.size());
    if (lengths.size() > 1) field.parent += field.key + '/';
    return true;
  }
  bool end_object() {
    if (lists != 0) return true;
    field.parent.resize(lengths.back());
    lengths.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    if (lists == 0) field.key = name;
    if (field.parent.size() + field.key.size() <= max_json_path) return true;
    fault = "has a name longer than the limit of " + std::to_string(max_json_path) + " bytes";
    return false;
  }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const std::exception& error) {
    const std::string_view what = error.what();
    const std::size_t dash = what.find(" - ");
    const std::string_view cause =
        what.substr(dash == std::string_view::npos ? what.find(' ') + 1 : dash + 3);
    fault.append(": ").append(cause.substr(0, cause.find("; last read")).substr(0, 100));
    return false;
  }
};

}  // namespace

void tool::for_each_json_field(std::string_view text, const std::string& place,
                               const std::function<void(const json_field&)>& take) {
  flattener events;
  events.take = &take;
  if (nlohmann::json::sax_parse(with_python_words_quoted(text), &events)) return;
  throw examples::input_error(place, events.fault);
}
