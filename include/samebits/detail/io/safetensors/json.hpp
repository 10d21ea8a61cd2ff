// The JSON of headers and indexes. It is read as events, so that a bad file builds no tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include <samebits/detail/io/npz/text.hpp>

namespace samebits::SAMEBITS_DETAIL::safetensors {

inline constexpr std::size_t max_json_depth = 64;

enum class json_kind : std::uint8_t { object, list, string, size, null, other };

struct json_value {
  json_kind kind;
  std::string text;  // a string's contents, or else enough for a message
  std::uint64_t size = 0;
};

/// The keys that lead to a value. A list has the empty key.
using json_path = std::vector<std::string>;
using json_taker = std::function<void(const json_path&, const json_value&)>;

/// What nlohmann's parser calls.
class json_events {
 public:
  json_events(const npz::place& where, const json_taker& take) : where_(&where), take_(&take) {}

  bool null() { return give({json_kind::null, "null"}); }
  bool boolean(bool truth) { return give({json_kind::other, truth ? "true" : "false"}); }
  bool number_integer(std::int64_t n) { return give({json_kind::other, std::to_string(n)}); }
  bool number_unsigned(std::uint64_t n) { return give({json_kind::size, std::to_string(n), n}); }
  bool number_float(double /*n*/, const std::string& text) {
    return give({json_kind::other, text});
  }
  bool string(const std::string& text) { return give({json_kind::string, text}); }
  static bool binary(const nlohmann::json::binary_t& /*not in text*/) { return false; }

  bool start_array(std::size_t /*size*/) { return enter({json_kind::list, "["}); }
  bool start_object(std::size_t /*size*/) { return enter({json_kind::object, "{"}); }
  bool end_array() { return end_object(); }
  bool end_object() {
    path_.pop_back();
    keys_.pop_back();
    return true;
  }

  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second) where_->refuse("has ", npz::in_quotes(name), " twice");
    path_.back() = name;
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const std::exception& /*what*/) {
    where_->refuse("is not valid JSON at byte ", byte);
  }

 private:
  bool give(const json_value& value) {
    if (path_.empty() && value.kind != json_kind::object) where_->refuse("is no JSON object");
    if (!path_.empty()) (*take_)(path_, value);
    return true;
  }

  bool enter(const json_value& value) {
    if (path_.size() == max_json_depth) {
      where_->refuse("is nested deeper than the limit of ", max_json_depth);
    }
    give(value);
    path_.emplace_back();
    keys_.emplace_back();
    return true;
  }

  const npz::place* where_;
  const json_taker* take_;
  json_path path_;
  std::vector<std::set<std::string>> keys_;  // so far, in each open object
};

/// Calls `take` with each value in an object, at any depth. Objects and lists precede their
/// members.
inline void for_each_json_value(const npz::place& where, std::string_view text,
                                const json_taker& take) {
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    where.refuse("is not valid JSON at byte ", zero + 1);  // the parser would take it for the end
  }
  json_events events{where, take};
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &events);
}

/// `text`, which is UTF-8, in quotes.
inline std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

}  // namespace samebits::SAMEBITS_DETAIL::safetensors
