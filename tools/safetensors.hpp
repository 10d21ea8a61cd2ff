// The safetensors format: the size of a JSON header, that header, and the tensors' bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/detail/io/trace/cells.hpp>
#include <samebits/nn/npz.hpp>

#include "archive.hpp"
#include "json.hpp"

namespace tool::safetensors {

namespace npz = samebits::detail::npz;

inline constexpr std::uint64_t max_header = 100'000'000;  // the format's own limit

struct dtype {
  std::string_view code;
  samebits::nn::npy_type held_as;
  std::string_view name = {};  // NOLINT(readability-redundant-member-init): if NumPy lacks it
};

inline constexpr std::array<dtype, 19> dtypes{{
    {"BOOL", {'b', 1}},
    {"U8", {'u', 1}},
    {"U16", {'u', 2}},
    {"U32", {'u', 4}},
    {"U64", {'u', 8}},
    {"I8", {'i', 1}},
    {"I16", {'i', 2}},
    {"I32", {'i', 4}},
    {"I64", {'i', 8}},
    {"F16", {'f', 2}},
    {"F32", {'f', 4}},
    {"F64", {'f', 8}},
    {"C64", {'c', 8}},
    {"BF16", {'u', 2}, "bfloat16"},
    {"F8_E4M3", {'u', 1}, "float8_e4m3fn"},
    {"F8_E5M2", {'u', 1}, "float8_e5m2"},
    {"F8_E8M0", {'u', 1}, "float8_e8m0fnu"},
    {"F8_E4M3FNUZ", {'u', 1}, "float8_e4m3fnuz"},
    {"F8_E5M2FNUZ", {'u', 1}, "float8_e5m2fnuz"},
}};

struct entry {
  const dtype* type = nullptr;
  std::optional<std::vector<std::size_t>> shape;
  std::optional<std::vector<std::size_t>> offsets;  // from the end of the header
};

inline void add_field(entry& tensor, const json_field& field, const npz::place& where) {
  if (field.key == "dtype") {
    const std::string code = field.values.size() == 1 ? field.values[0] : "";
    const auto known = std::find_if(dtypes.begin(), dtypes.end(),
                                    [&](const dtype& each) { return each.code == code; });
    if (known == dtypes.end())
      where.refuse("has the type ", npz::in_quotes(code), ", which is not read");
    if (std::exchange(tensor.type, &*known) != nullptr) where.refuse("is there twice");
  } else if (field.key == "shape" || field.key == "data_offsets") {
    std::vector<std::size_t>& list =
        (field.key == "shape" ? tensor.shape : tensor.offsets).emplace();
    for (const std::string& text : field.values) {
      const std::optional<std::uint64_t> number = samebits::detail::parse_unsigned(text, 10);
      if (!number) where.refuse("has ", npz::in_quotes(text), " in its ", field.key.c_str());
      list.push_back(*number);
    }
  }
}

/// Checks the whole header. A tensor is read only when it is asked for.
inline archive open(const std::shared_ptr<const npz::byte_source>& source) {
  const npz::place& where = source->where();
  std::uint64_t length = 0;
  std::memcpy(&length, source->read(0, sizeof length).data(), sizeof length);
  if (length > max_header) {
    where.refuse("is not a safetensors file: its header would have ", length,
                 " bytes, and the limit is ", max_header);
  }
  std::map<std::string, entry> entries;
  for_each_json_field(
      npz::as_text(source->read(sizeof length, length)), where.what + ": the header",
      [&](const json_field& field) {
        if (field.is_in_list || (field.parent.empty() && field.key != "__metadata__")) {
          where.array(field.key).refuse("is described by no JSON object");
        }
        if (field.parent.empty() || field.parent == "__metadata__/") return;
        const std::string name = field.parent.substr(0, field.parent.size() - 1);
        add_field(entries[name], field, where.array(name));
      });

  const std::uint64_t start = sizeof length + length;
  archive members;
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  for (const auto& [name, tensor] : entries) {
    const npz::place member = where.array(name);
    if (tensor.type == nullptr || !tensor.shape || !tensor.offsets || tensor.offsets->size() != 2) {
      member.refuse("lacks its dtype, its shape or its two data_offsets");
    }
    if (tensor.shape->size() > npz::max_dimensions)
      member.refuse("has more than ", npz::max_dimensions, " dimensions");
    const std::size_t begin = tensor.offsets->front();
    const std::size_t end = tensor.offsets->back();
    if (begin > end || npz::byte_count(tensor.type->held_as, *tensor.shape) != end - begin) {
      member.refuse("has the offsets ", begin, " and ", end, ", which do not fit ",
                    tensor.type->code, " ", npz::tuple_text(*tensor.shape).c_str());
    }
    spans.emplace_back(begin, end);
    members[name] = [=, type = *tensor.type, shape = *tensor.shape] {
      stored_array array = stored({type.held_as, shape, source->read(start + begin, end - begin)});
      if (!type.name.empty()) array.type = type.name;
      return array;
    };
  }
  std::sort(spans.begin(), spans.end());
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : spans) {
    if (begin != covered)
      where.refuse("has tensors that overlap or leave a hole, at offset ", begin);
    covered = end;
  }
  const std::uint64_t present = source->size() - start;
  if (covered != present) {
    where.refuse(present < covered ? "is cut short" : "has bytes left over", ": its tensors take ",
                 covered, " bytes, and there are ", present);
  }
  return members;
}

}  // namespace tool::safetensors
