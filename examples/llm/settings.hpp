// Reads JSON files so that no setting goes unnoticed: one that nobody asks for is refused by name.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

namespace llm {

using nlohmann::json;

inline json read_json(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rb"),
                                                             std::fclose};
  std::string text;
  for (char block[65536]; file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0;) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw std::runtime_error{"cannot read " + path + ": " + std::strerror(errno)};
  }
  if (text.starts_with("version https://git-lfs")) {
    throw std::runtime_error{path +
                             " is a Git LFS pointer, not the file itself; run `git lfs pull`"};
  }
  try {
    return json::parse(text.data(), text.data() + text.size());
  } catch (const json::exception& failure) {
    const std::string what = failure.what();
    const std::string cause = what.substr(0, what.find("; last read")).substr(what.find(' ') + 1);
    throw std::runtime_error{path + " is not valid JSON: " + cause};
  }
}

/// A missing file has no settings. A broken link is an error, as its settings would be lost.
inline json read_optional_json(const std::string& path) {
  const bool is_there = std::filesystem::exists(std::filesystem::symlink_status(path));
  return is_there ? read_json(path) : json::object();
}

/// A short form of a value, for messages.
inline std::string shown(const json& value) {
  if (value.is_primitive()) return value.dump();
  if (value.is_object()) {
    const auto type = value.find("type");
    return type != value.end() && type->is_string() ? type->dump() : "{...}";
  }
  return value.size() == 1 && value[0].is_primitive() ? value.dump() : "[...]";
}

/// One object of a file. A setting that is null counts as absent.
class settings {
 public:
  settings(std::string path, const json& object) : settings(std::move(path), "", object) {}

  [[noreturn]] void refuse(const std::string& key, const std::string& complaint) const {
    throw std::runtime_error{file_ + ": " + prefix_ + key + ' ' + complaint};
  }

  [[noreturn]] void unimplemented(const std::string& key) {
    refuse(key, "is " + shown(get(key)) + ", which is not implemented");
  }

  const json& get(const std::string& key) {
    static const json absent;
    asked_.insert(key);
    const auto found = object_->find(key);
    return found == object_->end() ? absent : *found;
  }

  bool has(const std::string& key) { return !get(key).is_null(); }

  /// The setting, which must be there and pass the test.
  const json& get(const std::string& key, bool (json::*test)() const, const std::string& wanted) {
    const json& value = get(key);
    if (value.is_null()) refuse(key, "is missing");
    if (!(value.*test)()) refuse(key, "is " + shown(value) + ", but must be " + wanted);
    return value;
  }

  const std::string& text(const std::string& key) {
    return get(key, &json::is_string, "a string").get_ref<const std::string&>();
  }

  bool flag(const std::string& key, bool otherwise) {
    return has(key) ? get(key, &json::is_boolean, "true or false").get<bool>() : otherwise;
  }

  /// Small enough that the product of two fits.
  std::size_t count(const std::string& key, std::optional<std::size_t> otherwise = {}) {
    if (otherwise && !has(key)) return *otherwise;
    const auto value = get(key, &json::is_number_unsigned, "a whole number").get<std::uint64_t>();
    if (value == 0 || value > 1U << 30) refuse(key, "must be from 1 to 2^30");
    return value;
  }

  double positive(const std::string& key, std::optional<double> otherwise = {}) {
    if (otherwise && !has(key)) return *otherwise;
    const auto value = get(key, &json::is_number, "a number").get<double>();
    if (value <= 0) refuse(key, "must be above 0");
    return value;
  }

  /// One of `limit` tokens. `value` is the setting `key`, or a part of it.
  [[nodiscard]] std::uint32_t id(const std::string& key, const json& value,
                                 std::size_t limit) const {
    if (value.is_number_unsigned() && value.get<std::uint64_t>() < limit) {
      return value.get<std::uint32_t>();
    }
    refuse(key, "has " + shown(value) + ", which is no token id below " + std::to_string(limit));
  }

  settings object(const std::string& key) {
    return {file_, prefix_ + key + '.', get(key, &json::is_object, "an object")};
  }

  std::vector<settings> objects(const std::string& key) {
    std::vector<settings> all;
    for (const json& each : get(key, &json::is_array, "a list")) {
      all.push_back({file_, prefix_ + key + '[' + std::to_string(all.size()) + "].", each});
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> all;
    for (auto each = object_->begin(); each != object_->end(); ++each) all.push_back(each.key());
    return all;
  }

  /// If the setting is there, it must have one of these values.
  void only(const std::string& key, std::initializer_list<json> values) {
    if (has(key) && std::find(values.begin(), values.end(), get(key)) == values.end()) {
      unimplemented(key);
    }
  }

  /// Refuses each setting that was not asked for, but for those that cannot change a result.
  void finish(std::initializer_list<std::string_view> harmless = {}) {
    for (const std::string_view key : harmless) asked_.emplace(key);
    for (const std::string& key : keys()) {
      if (!asked_.contains(key)) only(key, {});
    }
  }

 private:
  settings(std::string file, std::string prefix, const json& object)
      : file_(std::move(file)), prefix_(std::move(prefix)), object_(&object) {
    if (object.is_object()) return;
    const std::string part = prefix_.empty() ? "" : ": " + prefix_.substr(0, prefix_.size() - 1);
    throw std::runtime_error{file_ + part + " is no JSON object"};
  }

  std::string file_;
  std::string prefix_;  // such as "model."
  const json* object_;
  std::set<std::string> asked_;
};

}  // namespace llm
