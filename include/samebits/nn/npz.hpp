// NumPy's .npy and .npz files. docs/checkpoints.md says how to use them.
//
// It includes no kernels. It reads .npy versions 1.0 to 3.0 with up to 64 dimensions, floats of 16
// to 64 bits, and complex numbers through `bytes()`. Bytes after the array are refused. An archive
// may have stored and deflated members and zip64 records, but no other compression, encryption,
// name twice, or member that is no array. Loading takes the memory of all arrays, and briefly one
// more copy of a compressed or Fortran-order one.
//
// A save writes a new file in the same folder, flushes it and renames it. On macOS the flush is
// F_FULLFSYNC, which also empties the drive's cache, or fsync on a file system without that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/error.hpp>
#include <samebits/core/number.hpp>
#include <samebits/detail/io/npz/file.hpp>
#include <samebits/detail/io/npz/npy.hpp>
#include <samebits/detail/io/npz/text.hpp>
#include <samebits/detail/io/npz/zip_reader.hpp>
#include <samebits/detail/io/npz/zip_writer.hpp>
#include <samebits/detail/platform/file.hpp>
#include <samebits/nn/npz/array.hpp>

namespace samebits::nn {

/// The arrays of an .npz file, by name.
using npz_arrays = std::map<std::string, npy_array, std::less<>>;

/// What a file may ask for. One that asks for more is refused before its arrays are allocated.
/// By default only compression is limited, so whatever is saved can be loaded.
struct npz_limits {
  /// Of the file, and of its arrays together. Without it, they may be 4 GiB larger than the file.
  std::optional<std::uint64_t> max_bytes = std::nullopt;
  std::uint64_t max_arrays = detail::highest<std::uint64_t>;
};

}  // namespace samebits::nn

namespace samebits::SAMEBITS_DETAIL::npz {

inline constexpr std::string_view npy_suffix = ".npy";
inline constexpr std::uint64_t default_growth = std::uint64_t{4} << 30;

inline void check_file_size(const byte_source& source, nn::npz_limits limits) {
  if (limits.max_bytes && source.size() > *limits.max_bytes) {
    source.where().refuse("is too large: it has ", source.size(), " bytes, and the limit is ",
                          *limits.max_bytes, " (npz_limits::max_bytes)");
  }
}

inline nn::npy_array read_npy(const byte_source& source, nn::npz_limits limits) {
  check_file_size(source, limits);
  const std::vector<std::byte> start =
      source.read(0, smaller<std::uint64_t>(source.size(), npy_magic.size()));
  // A file of another kind is refused by its first bytes.
  return parse_npy(source.where(),
                   as_text(start) == npy_magic ? source.read(0, source.size()) : start);
}

/// With `pickled`, members that hold Python objects are named there, and not refused.
inline nn::npz_arrays read_npz(const byte_source& source, nn::npz_limits limits,
                               std::vector<std::string>* pickled = nullptr) {
  const place& where = source.where();
  check_file_size(source, limits);
  const zip_extent directory = find_zip_directory(source);
  if (directory.count > limits.max_arrays) {
    where.refuse("is too large: it has ", directory.count, " arrays, and the limit is ",
                 limits.max_arrays, " (npz_limits::max_arrays)");
  }
  const std::vector<zip_entry> entries = read_zip_entries(source, directory);
  const std::uint64_t most = limits.max_bytes.value_or(source.size() + default_growth);
  std::uint64_t room = most;
  for (const zip_entry& entry : entries) {
    if (entry.size > room) {
      where.refuse("is too large: with the ", entry.size, " bytes of ", in_quotes(entry.name),
                   ", it expands past the limit of ", most, " (npz_limits::max_bytes)");
    }
    room -= entry.size;
  }
  nn::npz_arrays arrays;
  for (const zip_entry& entry : entries) {
    std::string name = entry.name;
    if (name.ends_with('/') && entry.size == 0) continue;  // a folder, from another zip program
    if (name.ends_with(npy_suffix)) name.resize(name.size() - npy_suffix.size());
    const place member = where.array(name);
    if (arrays.contains(name)) member.refuse("is there twice");
    std::vector<std::byte> bytes = read_zip_member(source, entry, member);
    if (pickled != nullptr && is_pickled(bytes)) {
      pickled->push_back(name);
    } else {
      arrays[name] = parse_npy(member, std::move(bytes));
    }
  }
  return arrays;
}

template <class Sink>
void write_npy(const nn::npy_array& array, Sink& sink) {
  sink.write(bytes_in(npy_header(array)));
  sink.write(array.bytes());
}

inline void check_names(const char* call, const nn::npz_arrays& arrays) {
  for (const auto& [name, array] : arrays) {
    if (!decode_utf8(name) || name.find('\0') != std::string::npos ||
        name.size() + npy_suffix.size() > 0xffff) {
      fail(call, "the name ", in_quotes(name), " is not UTF-8 of up to 65531 bytes without a zero");
    }
  }
}

template <class Sink>
void write_npz(const nn::npz_arrays& arrays, Sink& sink) {
  zip_writer<Sink> zip{sink};
  for (const auto& [name, array] : arrays) {
    zip.add(std::string{name}.append(npy_suffix), npy_header(array), array.bytes());
  }
  zip.finish();
}

inline void replace_npz(const char* call, const std::string& path, const nn::npz_arrays& arrays) {
  check_names(call, arrays);
  atomic_file file{call, path};
  write_npz(arrays, file);
  file.commit();
}

}  // namespace samebits::SAMEBITS_DETAIL::npz

namespace samebits::nn {

/// Reads what `numpy.save` wrote. Raises `file_error` or `format_error`.
[[nodiscard]] SAMEBITS_API inline npy_array load_npy(const std::string& path,
                                                     npz_limits limits = {}) {
  return detail::npz::read_npy({"nn::load_npy", path}, limits);
}

/// Reads what `numpy.savez` or `numpy.savez_compressed` wrote, and checks every checksum.
[[nodiscard]] SAMEBITS_API inline npz_arrays load_npz(const std::string& path,
                                                      npz_limits limits = {}) {
  return detail::npz::read_npz({"nn::load_npz", path}, limits);
}

[[nodiscard]] SAMEBITS_API inline npy_array from_npy_bytes(std::span<const std::byte> bytes,
                                                           npz_limits limits = {}) {
  return detail::npz::read_npy({"nn::from_npy_bytes", bytes}, limits);
}

[[nodiscard]] SAMEBITS_API inline npz_arrays from_npz_bytes(std::span<const std::byte> bytes,
                                                            npz_limits limits = {}) {
  return detail::npz::read_npz({"nn::from_npz_bytes", bytes}, limits);
}

/// Replaces the file at `path`. Whatever happens, it is either the old file or the whole new one,
/// and it is on the disk when the call returns. Equal arrays give equal bytes.
SAMEBITS_API inline void save_npy(const std::string& path, const npy_array& array) {
  detail::atomic_file file{"nn::save_npy", path};
  detail::npz::write_npy(array, file);
  file.commit();
}

/// As `save_npy`, for `numpy.load` to open as an archive. It is not compressed.
SAMEBITS_API inline void save_npz(const std::string& path, const npz_arrays& arrays) {
  detail::npz::replace_npz("nn::save_npz", path, arrays);
}

[[nodiscard]] SAMEBITS_API inline std::vector<std::byte> to_npy_bytes(const npy_array& array) {
  detail::npz::memory_sink sink;
  detail::npz::write_npy(array, sink);
  return std::move(sink.bytes);
}

[[nodiscard]] SAMEBITS_API inline std::vector<std::byte> to_npz_bytes(const npz_arrays& arrays) {
  detail::npz::check_names("nn::to_npz_bytes", arrays);
  detail::npz::memory_sink sink;
  detail::npz::write_npz(arrays, sink);
  return std::move(sink.bytes);
}

}  // namespace samebits::nn
