// Safetensors files, whole or in shards. This header needs nlohmann-json 3.10 or later.
// docs/checkpoints.md says how to use it.
//
// It includes no kernels. A reader's open files count against `ulimit -n`. Where shards differ in
// their metadata, the one whose name sorts first counts. These are refused:
// - a Git LFS pointer or a web page in place of the file, and a file that is cut short;
// - a header or an index of over 100 MB, nested over 64 deep, or with a name twice;
// - a shape with over 64 axes, or that overflows or does not fit its offsets;
// - tensors that overlap, and bytes that belong to none;
// - an index and shards that disagree on where a tensor is;
// - a shard that is not named as a .safetensors file in the index's folder. That file may be a
//   symbolic link to anywhere, as in Hugging Face's cache.
//
// The `safetensors` package writes the same bytes, except that it gives its metadata no fixed
// order. A shard's name ends in its digest, so new shards overwrite no old ones, and after a
// failure the folder reads as all the old tensors or all the new. An interrupted save may leave
// shards that no index names. A finished one removes only the old index's shards and
// model.safetensors. If the old index is damaged, the save raises `format_error` before it writes:
// remove that index first.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/detail/io/npz/file.hpp>
#include <samebits/detail/io/safetensors/file.hpp>
#include <samebits/detail/io/safetensors/shards.hpp>
#include <samebits/safetensors/tensor.hpp>

namespace samebits {

/// Checks all headers at once, and reads a tensor when it is asked for. It keeps its files open,
/// and several threads may read. Bad contents raise `format_error`, and a bad path `file_error`.
class safetensors_reader {
 public:
  /// `path` is a file, an index of shards, or a folder that has model.safetensors or
  /// model.safetensors.index.json.
  SAMEBITS_API explicit safetensors_reader(const std::string& path)
      : contents_(detail::safetensors::open_path("safetensors_reader", path)) {}

  /// The bytes of one file, which must outlive the reader.
  SAMEBITS_API explicit safetensors_reader(std::span<const std::byte> bytes)
      : contents_(detail::safetensors::read_header(
            std::make_shared<const detail::npz::byte_source>("safetensors_reader", bytes))) {}

  SAMEBITS_SPECIAL_MEMBERS(safetensors_reader);

  [[nodiscard]] SAMEBITS_API const tensor_entries& entries() const noexcept {
    return contents_.entries;
  }
  [[nodiscard]] SAMEBITS_API const safetensors_metadata& metadata() const noexcept {
    return contents_.metadata;
  }

  [[nodiscard]] SAMEBITS_API stored_tensor read(std::string_view name) const {
    const tensor_entry& entry = entry_of(name);
    const auto& [source, offset, size] = contents_.locations.find(name)->second;
    return {entry.dtype, entry.shape, source->read(offset, size)};
  }

  /// Without a copy in between. `out` is contiguous, and has the tensor's type and size.
  template <class Out, class T = typename decltype(std::span{std::declval<Out&>()})::element_type>
    requires(safetensors_element<T> && !std::same_as<T, bool>)
  SAMEBITS_API void read(std::string_view name, Out&& out) const {
    const tensor_entry& entry = entry_of(name);
    const auto& [source, offset, size] = contents_.locations.find(name)->second;
    const std::span<T> to{out};
    const std::string_view wanted = detail::safetensors::dtype_of<T>();
    if (entry.dtype != wanted || size != to.size_bytes()) {
      source->where().array(name).refuse("is ", entry.dtype, " ",
                                         detail::npz::tuple_text(entry.shape), ", but out has ",
                                         to.size(), " elements of ", wanted);
    }
    source->read_into(offset, std::as_writable_bytes(to));
  }

 private:
  [[nodiscard]] SAMEBITS_API const tensor_entry& entry_of(std::string_view name) const {
    const auto found = contents_.entries.find(name);
    if (found == contents_.entries.end()) {
      detail::fail<format_error>("safetensors_reader", "there is no tensor ",
                                 detail::npz::in_quotes(name));
    }
    return found->second;
  }

  detail::safetensors::contents contents_;
};

inline namespace SAMEBITS_ABI {

/// Replaces the file at `path`. Whatever happens, it is either the old file or the whole new one,
/// and it is on the disk when the call returns. Equal arguments give equal bytes.
inline void save_safetensors(const std::string& path, const stored_tensors& tensors,
                             const safetensors_metadata& metadata = {}) {
  const char* const call = "save_safetensors";
  const auto image = detail::safetensors::image_of_all(call, tensors, metadata);
  detail::atomic_file file{call, path};
  image.write_to(file);
  file.commit();
}

/// The same for the weights in a folder, which is made if need be. They become an index, and shards
/// with up to `shard_bytes` of tensors, or one larger tensor. The old weights' files are removed.
inline void save_safetensors_shards(const std::string& folder, const stored_tensors& tensors,
                                    std::uint64_t shard_bytes,
                                    const safetensors_metadata& metadata = {}) {
  detail::safetensors::replace_shards("save_safetensors_shards", folder, tensors, shard_bytes,
                                      metadata);
}

[[nodiscard]] inline std::vector<std::byte> to_safetensors_bytes(
    const stored_tensors& tensors, const safetensors_metadata& metadata = {}) {
  detail::npz::memory_sink sink;
  detail::safetensors::image_of_all("to_safetensors_bytes", tensors, metadata).write_to(sink);
  return std::move(sink.bytes);
}

}  // namespace SAMEBITS_ABI
}  // namespace samebits
