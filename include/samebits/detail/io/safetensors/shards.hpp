// A model's folder: one file, or shards and an index that says which holds each tensor.
#pragma once

#include <array>
#include <cinttypes>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <samebits/detail/io/npz/file.hpp>
#include <samebits/detail/io/safetensors/file.hpp>
#include <samebits/detail/io/safetensors/json.hpp>
#include <samebits/detail/platform/file.hpp>
#include <samebits/detail/prim/xxh64.hpp>

namespace samebits::SAMEBITS_DETAIL::safetensors {

inline constexpr const char* single_name = "model.safetensors";
inline constexpr const char* index_name = "model.safetensors.index.json";

/// For each shard's name, those of its tensors.
using shard_map = std::map<std::string, std::set<std::string>>;

inline shard_map read_index(const npz::byte_source& source) {
  const npz::place& where = source.where();
  refuse_stand_ins(source);
  if (source.size() > max_header) {
    where.refuse("is too large: it has ", source.size(), " bytes, and the limit is ", max_header);
  }
  shard_map shards;
  bool has_map = false;
  const auto take = [&](const json_path& path, const json_value& value) {
    if (path[0] != "weight_map") return;
    if (path.size() == 1) has_map = value.kind == json_kind::object;
    if (path.size() == 1 || !has_map) return;
    // Only the name is checked. The file may be a link to anywhere, as in Hugging Face's cache.
    if (!value.text.ends_with(".safetensors") ||
        value.text.find_first_of({"/\\\0", 3}) != std::string::npos) {
      where.array(path[1]).refuse("is in ", npz::in_quotes(value.text),
                                  ", which names no .safetensors file in the same folder");
    }
    shards[value.text].insert(path[1]);
  };
  for_each_json_value(where, npz::as_text(source.read(0, source.size())), take);
  if (!has_map) where.refuse("has no weight_map");
  return shards;
}

inline contents open_shards(const char* call, const std::string& index) {
  const std::string folder = index.substr(0, index.rfind('/') + 1);
  contents all;
  for (const auto& [shard, names] : read_index({call, index})) {
    const auto source = std::make_shared<const npz::byte_source>(call, folder + shard);
    contents part = read_header(source);
    for (const std::string& name : names) {
      if (part.entries.contains(name)) continue;
      source->where().array(name).refuse("is missing, though the index puts it here");
    }
    for (const auto& [name, entry] : part.entries) {
      if (names.contains(name)) continue;
      source->where().array(name).refuse("is here, though the index does not put it here");
    }
    all.entries.merge(part.entries);
    all.locations.merge(part.locations);
    all.metadata.merge(part.metadata);
  }
  return all;
}

/// A broken link counts, so that the error names it.
inline bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

inline std::string as_folder(const std::string& path) {
  return path.ends_with('/') ? path : path + '/';
}

/// `path` is a file, an index or a folder. There, as in `transformers`, the single file comes
/// first.
inline contents open_path(const char* call, std::string path) {
  check_path(call, path);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    const std::string folder = as_folder(path);
    if (!is_there(folder + single_name) && !is_there(folder + index_name)) {
      fail_on_file(call, "read", path,
                   std::string{"it has neither "} + single_name + " nor " + index_name);
    }
    path = folder + (is_there(folder + single_name) ? single_name : index_name);
  }
  if (path.ends_with(".json")) return open_shards(call, path);
  return read_header(std::make_shared<const npz::byte_source>(call, path));
}

/// Such as "model-00001-of-00002-0123456789abcdef.safetensors".
inline std::string shard_name(std::size_t number, std::size_t count, const file_image& image) {
  struct {
    xxh64 hash;
    void write(std::span<const std::byte> bytes) noexcept { hash.add(bytes); }
  } sink;
  image.write_to(sink);
  std::array<char, 96> name{};
  static_cast<void>(std::snprintf(name.data(), name.size(),
                                  "model-%05zu-of-%05zu-%016" PRIx64 ".safetensors", number, count,
                                  sink.hash.result()));
  return name.data();
}

/// A shard's name has its digest, so it replaces no shard with other bytes. The folder therefore
/// reads as the old tensors until one step makes it read as the new ones.
inline void replace_shards(const char* call, const std::string& path, const stored_tensors& tensors,
                           std::uint64_t shard_bytes, const safetensors_metadata& metadata) {
  check_path(call, path);
  const std::string folder = as_folder(path);
  std::vector<tensor_list> lists;
  std::uint64_t total = 0;
  std::uint64_t in_last = 0;
  for (const auto& named : tensors) {
    const std::uint64_t bytes = named.second.array().bytes().size();
    if (lists.empty() || in_last + bytes > shard_bytes) {
      lists.emplace_back();
      in_last = 0;
    }
    lists.back().push_back(&named);
    in_last += bytes;
    total += bytes;
  }

  std::map<std::string, file_image> shards;
  std::string index = "{\n  \"metadata\": {\n    \"total_size\": " + std::to_string(total) +
                      "\n  },\n  \"weight_map\": {";
  for (const tensor_list& list : lists) {
    const file_image image{call, list, metadata};
    const std::string name = shard_name(shards.size() + 1, lists.size(), image);
    shards.emplace(name, image);
    for (const auto* const named : list) {
      index.append(index.back() == '{' ? "\n    " : ",\n    ").append(json_string(named->first));
      index.append(": ") += json_string(name);
    }
  }
  index += "\n  }\n}\n";

  const shard_map old =
      is_there(folder + index_name) ? read_index({call, folder + index_name}) : shard_map{};
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) fail_on_file(call, "make the folder", path, failure.message());
  // A link leads to another folder's file, where this index would name shards that are not there.
  const auto start = [&](const std::string& name) {
    return atomic_file{call, folder + name, std::filesystem::is_symlink(folder + name, failure)};
  };
  for (const auto& [name, image] : shards) {
    atomic_file shard = start(name);
    image.write_to(shard);
    shard.commit();
  }
  atomic_file file = start(index_name);
  file.write(std::as_bytes(std::span{index}));
  file.commit();

  const auto remove_unless_new = [&](const std::string& name) {
    if (shards.contains(name)) return;
    std::filesystem::remove(folder + name, failure);
    if (failure) fail_on_file(call, "remove", folder + name, failure.message());
  };
  remove_unless_new(single_name);  // it would hide the index, also after a loss of power
  if (descriptor listing; listing.open(path, open_for::folder) && !listing.synchronize()) {
    fail_on_file(call, "write", path);
  }
  for (const auto& [name, held] : old) remove_unless_new(name);
}

}  // namespace samebits::SAMEBITS_DETAIL::safetensors
