// A file of named arrays, whichever its format.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <samebits/nn/npz.hpp>

namespace tool {

struct stored_array {
  std::string type;              ///< as NumPy names it, or one that it lacks, such as bfloat16
  samebits::nn::npy_array data;  ///< unsigned integers, for those

  [[nodiscard]] std::string description() const {
    return type + ' ' + samebits::detail::npz::tuple_text(data.shape());
  }
  friend bool operator==(const stored_array&, const stored_array&) = default;
};

inline stored_array stored(samebits::nn::npy_array array) {
  return {array.type().name(), std::move(array)};
}

/// Each call gives its array, once. A member that holds pickled Python objects has no call.
using archive = std::map<std::string, std::function<stored_array()>>;

inline archive open_npz(const std::string& path, samebits::nn::npz_limits limits = {}) {
  std::vector<std::string> pickled;
  archive members;
  for (auto& [name, array] :
       samebits::detail::npz::read_npz({"nn::load_npz", path}, limits, &pickled)) {
    members[name] = [held = std::move(array)]() mutable { return stored(std::move(held)); };
  }
  for (const std::string& name : pickled) members.try_emplace(name);
  return members;
}

/// A file, an index of shards, or a folder with either. It is in json.cpp.
archive open_safetensors(const std::string& path);

}  // namespace tool
