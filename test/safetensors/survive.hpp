// What must hold for any bytes at all. The seeded mutation test and the fuzzer share it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include <samebits/safetensors.hpp>

namespace safetensors_test {

namespace sb = samebits;

inline sb::stored_tensors all_of(const sb::safetensors_reader& file) {
  sb::stored_tensors tensors;
  for (const auto& [name, entry] : file.entries()) tensors[name] = file.read(name);
  return tensors;
}

/// Reads `input` as a file and as an index. Each is refused with `format_error`, or else the file
/// survives being saved again, and the index names nothing outside its folder.
inline bool survives(std::span<const std::byte> input) {
  const auto unless_refused = [](const auto& read) {
    try {
      read();
    } catch (const sb::format_error&) {
      return;
    }
  };
  bool stays_inside = true;
  unless_refused([&] {
    for (const auto& [shard, names] : sb::detail::safetensors::read_index({"test", input})) {
      stays_inside = stays_inside && shard.find('/') == std::string::npos && shard != "..";
    }
  });
  sb::stored_tensors tensors;
  sb::safetensors_metadata metadata;
  unless_refused([&] {
    const sb::safetensors_reader file{input};
    tensors = all_of(file);
    metadata = file.metadata();
  });
  const auto saved = sb::to_safetensors_bytes(tensors, metadata);
  const sb::safetensors_reader again{saved};
  return stays_inside && all_of(again) == tensors && again.metadata() == metadata;
}

}  // namespace safetensors_test
