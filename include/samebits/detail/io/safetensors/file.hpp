// One safetensors file: the size of a JSON header in 8 bytes, that header, and the tensors' bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/detail/io/npz/file.hpp>
#include <samebits/detail/io/npz/npy.hpp>
#include <samebits/detail/io/npz/text.hpp>
#include <samebits/detail/io/safetensors/json.hpp>
#include <samebits/detail/prim/xxh64.hpp>
#include <samebits/safetensors/tensor.hpp>

namespace samebits::SAMEBITS_DETAIL::safetensors {

inline constexpr std::uint64_t max_header = 100'000'000;  // the format's own limit
inline constexpr std::string_view metadata_key = "__metadata__";
inline constexpr std::string_view again = "; download or copy it again";

struct location {
  std::shared_ptr<const npz::byte_source> source;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// What the headers of a file or of its shards say.
struct contents {
  tensor_entries entries;
  std::map<std::string, location, std::less<>> locations;
  safetensors_metadata metadata;
};

/// What a download leaves in place of a large file.
inline void refuse_stand_ins(const npz::byte_source& source) {
  const std::vector<std::byte> bytes = source.read(0, smaller<std::uint64_t>(source.size(), 32));
  const std::string_view start = npz::as_text(bytes);
  if (start.starts_with("version https://git-lfs")) {
    source.where().refuse("is a Git LFS pointer, not the file itself; run `git lfs pull`");
  }
  for (const std::string_view tag : {"<!doctype", "<!DOCTYPE", "<html"}) {
    if (start.starts_with(tag)) source.where().refuse("is a web page, not the file itself", again);
  }
}

/// A tensor's part of the header, before it is checked.
struct description {
  const element_type* type = nullptr;
  std::optional<std::vector<std::size_t>> shape;
  std::optional<std::vector<std::size_t>> offsets;  // from the end of the header

  /// `path` starts with the tensor's name.
  void take(const npz::place& file, const json_path& path, const json_value& value) {
    const auto refuse = [&](auto... parts) { file.array(path[0]).refuse(parts...); };
    if (path.size() == 1) {
      if (value.kind != json_kind::object) refuse("is described by no JSON object");
    } else if (path[1] == "dtype") {
      type = type_named(value.text);
      if (type == nullptr)
        refuse("has the type ", npz::in_quotes(value.text), ", which is not read");
    } else if (path[1] == "shape" || path[1] == "data_offsets") {
      auto& list = path[1] == "shape" ? shape : offsets;
      if (value.kind != (list ? json_kind::size : json_kind::list)) {
        refuse("has ", npz::in_quotes(value.text), list ? " in its " : " as its ", path[1]);
      } else if (!list) {
        list.emplace();
      } else if (list->size() == npz::max_dimensions) {
        refuse("has more than ", npz::max_dimensions, " numbers in its ", path[1]);
      } else {
        list->push_back(value.size);
      }
    }
  }
};

inline std::uint64_t header_size(const npz::byte_source& source) {
  const npz::place& where = source.where();
  refuse_stand_ins(source);
  if (source.size() < 8) where.refuse("is cut short: it has ", source.size(), " bytes", again);
  const auto size = read_little_endian<std::uint64_t>(source.read(0, 8).data());
  if (size > max_header) {
    where.refuse("is not a safetensors file: its header would have ", size,
                 " bytes, and the limit is ", max_header);
  }
  if (size > source.size() - 8) {
    where.refuse("is cut short: its header takes ", size, " bytes, and there are ",
                 source.size() - 8, again);
  }
  return size;
}

/// Checks the whole header, and reads no tensor.
inline contents read_header(const std::shared_ptr<const npz::byte_source>& source) {
  const npz::place& where = source->where();
  const npz::place header{where.call, where.what + ": the header"};
  const std::uint64_t start = 8 + header_size(*source);
  contents file;
  std::map<std::string, description> described;
  description* current = nullptr;  // a look-up for each value would compare a long name each time
  const auto take = [&](const json_path& path, const json_value& value) {
    if (path[0] != metadata_key) {
      if (path.size() == 1) current = &described[path[0]];
      current->take(where, path, value);
    } else if (path.size() == 2 && value.kind == json_kind::string) {
      file.metadata[path[1]] = value.text;
    } else if (path.size() == 2 ||
               (value.kind != json_kind::object && value.kind != json_kind::null)) {
      header.refuse("has ", npz::in_quotes(value.text), " in its ", metadata_key,
                    ", which must map names to strings");
    }
  };
  for_each_json_value(header, npz::as_text(source->read(8, start - 8)), take);

  std::multiset<std::pair<std::size_t, std::size_t>> spans;
  for (const auto& [name, tensor] : described) {
    if (tensor.type == nullptr || !tensor.shape || !tensor.offsets || tensor.offsets->size() != 2) {
      where.array(name).refuse("lacks its dtype, its shape or its two data_offsets");
    }
    const std::size_t begin = tensor.offsets->front();
    const std::size_t end = tensor.offsets->back();
    if (begin > end || npz::byte_count(tensor.type->held_as, *tensor.shape) != end - begin) {
      where.array(name).refuse("has the offsets ", begin, " and ", end, ", which do not fit ",
                               tensor.type->dtype, " ", npz::tuple_text(*tensor.shape));
    }
    spans.emplace(begin, end);
    file.entries[name] = {std::string{tensor.type->dtype}, *tensor.shape};
    file.locations[name] = {source, start + begin, end - begin};
  }
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : spans) {
    if (begin != covered)
      where.refuse("has tensors that overlap or leave a hole, at offset ", begin);
    covered = end;
  }
  const std::uint64_t present = source->size() - start;
  if (covered != present) {
    where.refuse(present < covered ? "is cut short" : "has bytes left over", ": its tensors take ",
                 covered, " bytes, and there are ", present, present < covered ? again : "");
  }
  return file;
}

using tensor_list = std::vector<const stored_tensors::value_type*>;

/// A file, ready to be written. It refers to its tensors.
class file_image {
 public:
  /// The tensors come in the order of their names.
  file_image(const char* call, const tensor_list& tensors, const safetensors_metadata& metadata) {
    const auto quoted = [&](const std::string& text) {
      if (!npz::decode_utf8(text)) fail(call, npz::in_quotes(text), " is not UTF-8");
      return json_string(text);
    };
    const auto start_member = [&](const std::string& key) {
      header_.append(header_.back() == '{' ? "" : ",").append(quoted(key)) += ':';
    };
    if (!metadata.empty()) {
      start_member(std::string{metadata_key});
      header_ += '{';
      for (const auto& [key, text] : metadata) {
        start_member(key);
        header_ += quoted(text);
      }
      header_ += '}';
    }
    std::uint64_t end = 0;
    for (const element_type& type : element_types) {
      for (const auto* const named : tensors) {
        const auto& [name, tensor] = *named;
        if (tensor.dtype() != type.dtype) continue;
        if (name == metadata_key) fail(call, "no tensor may be named ", metadata_key);
        start_member(name);
        header_.append(R"({"dtype":")").append(type.dtype) += R"(","shape":[)";
        for (const std::size_t size : tensor.shape()) {
          header_.append(header_.back() == '[' ? "" : ",") += std::to_string(size);
        }
        header_.append(R"(],"data_offsets":[)").append(std::to_string(end)) += ',';
        end += data_.emplace_back(tensor.array().bytes()).size();
        header_.append(std::to_string(end)) += "]}";
      }
    }
    header_ += '}';
    header_.resize(divide_up(header_.size(), std::size_t{8}) * 8, ' ');
    if (header_.size() > max_header) {
      fail(call, "the header would have ", header_.size(), " bytes, and the limit is ", max_header);
    }
  }

  template <class Sink>
  void write_to(Sink& sink) const {
    const std::uint64_t size = header_.size();
    sink.write(std::as_bytes(std::span{&size, 1}));
    sink.write(std::as_bytes(std::span{header_}));
    for (const std::span<const std::byte> bytes : data_) sink.write(bytes);
  }

 private:
  std::string header_ = "{";
  std::vector<std::span<const std::byte>> data_;
};

inline file_image image_of_all(const char* call, const stored_tensors& tensors,
                               const safetensors_metadata& metadata) {
  tensor_list all;
  for (const auto& named : tensors) all.push_back(&named);
  return {call, all, metadata};
}

}  // namespace samebits::SAMEBITS_DETAIL::safetensors
