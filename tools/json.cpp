// All that needs nlohmann-json, which takes seconds to compile.
#include "json.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>
#include <samebits/safetensors.hpp>

#include "archive.hpp"
#include "input/input_error.hpp"

namespace {

constexpr std::size_t max_json_path = 4096;
constexpr std::size_t max_json_depth = 64;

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

/// Takes the parser's events, and builds no tree.
struct flattener {
  struct level {
    tool::json_field field;
    bool is_list = false;
    bool holds_objects = false;
  };
  const std::function<void(const tool::json_field&)>* take = nullptr;
  std::vector<level> open;
  std::size_t objects = 0;  // among those
  std::string fault = "is not one whole JSON object";

  bool value(std::string text) {
    if (open.empty()) return false;
    tool::json_field& field = open.back().field;
    field.values.push_back(std::move(text));
    if (open.back().is_list) return true;
    (*take)(field);
    field.values.clear();
    return true;
  }
  bool start(bool is_list) {
    level next{{}, is_list};
    if (!open.empty()) {
      const tool::json_field& outer = open.back().field;
      next.field = {outer.parent, outer.key, {}, outer.is_in_list || open.back().is_list};
      if (!is_list && objects != 0) next.field.parent += outer.key + '/';
      open.back().holds_objects |= !is_list;
    }
    open.push_back(std::move(next));
    objects += is_list ? 0 : 1;
    if (open.size() <= max_json_depth) return true;
    fault = "is nested deeper than the limit of " + std::to_string(max_json_depth);
    return false;
  }

  bool null() { return value("null"); }
  bool boolean(bool truth) { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return value(std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& text) { return value(text); }
  bool string(const std::string& text) { return value(text); }
  static bool binary(const nlohmann::json::binary_t& /*not in text*/) { return false; }

  bool start_array(std::size_t /*size*/) { return start(true); }
  bool start_object(std::size_t /*size*/) { return start(false); }
  bool end_array() {
    const level list = std::move(open.back());
    open.pop_back();
    if (list.holds_objects && list.field.values.empty()) return true;
    // The rows of a matrix must not run together into one sample.
    if (!open.empty() && open.back().is_list) return value(tool::as_one_value(list.field.values));
    (*take)(list.field);
    return true;
  }
  bool end_object() {
    open.pop_back();
    --objects;
    return true;
  }
  bool key(const std::string& name) {
    tool::json_field& field = open.back().field;
    field.key = name;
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
  const std::string json = with_python_words_quoted(text);
  if (nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &events)) return;
  throw examples::input_error(place, events.fault);
}

tool::archive tool::open_safetensors(const std::string& path) {
  const auto file = std::make_shared<const samebits::safetensors_reader>(path);
  archive members;
  for (const auto& named : file->entries()) {
    members[named.first] = [file, &named] {
      stored_array array = stored(file->read(named.first).array());
      const auto* const type = samebits::detail::safetensors::type_named(named.second.dtype);
      if (!type->name.empty()) array.type = type->name;
      return array;
    };
  }
  return members;
}
