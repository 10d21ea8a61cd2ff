// Reads the directory and the members of a zip archive, with or without zip64 records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/io/npz/crc32.hpp>
#include <samebits/detail/io/npz/file.hpp>
#include <samebits/detail/io/npz/inflate.hpp>
#include <samebits/detail/io/npz/npy.hpp>
#include <samebits/detail/io/npz/text.hpp>
#include <samebits/detail/io/npz/zip.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// Hands out the fields of records from left to right.
class field_reader {
 public:
  field_reader(const place& where, std::span<const std::byte> bytes) noexcept
      : where_(&where), rest_(bytes) {}

  [[nodiscard]] std::size_t left() const noexcept { return rest_.size(); }

  std::span<const std::byte> bytes(std::size_t count) {
    if (count > left()) where_->refuse("is damaged: a zip record ends too soon");
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::uint64_t take(std::size_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes(width).data(), width);
    return value;
  }

  bool accept(zip_record kind) { return take(4) == static_cast<std::uint32_t>(kind); }

  void expect(zip_record kind) {
    if (!accept(kind)) where_->refuse("is damaged: a zip record is not where it should be");
  }

 private:
  const place* where_;
  std::span<const std::byte> rest_;
};

struct zip_extent {
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

struct zip_entry {
  std::string name;
  std::uint64_t flags = 0;
  std::uint64_t method = 0;
  std::uint64_t checksum = 0;
  std::uint64_t size = 0;
  std::uint64_t stored_size = 0;
  std::uint64_t offset = 0;
};

/// The position of the end record, which only its comment may follow.
inline std::uint64_t find_zip_end(const byte_source& source) {
  const place& where = source.where();
  const std::uint64_t size = source.size();
  if (size == 0) where.refuse("is empty");
  const std::vector<std::byte> start = source.read(0, smaller<std::uint64_t>(size, 6));
  if (as_text(start) == npy_magic) where.refuse("is one .npy array, and not an .npz archive");
  if (!std::string_view{"PK"}.starts_with(as_text(start).substr(0, 2))) {
    where.refuse("is not an .npz archive: it does not start with PK");
  }
  const std::uint64_t window = smaller<std::uint64_t>(size, zip_end_size + 0xffff);
  const std::vector<std::byte> tail = source.read(size - window, window);
  for (std::size_t length = zip_end_size; length <= window; ++length) {
    field_reader end{where, std::span{tail}.last(length)};
    if (!end.accept(zip_record::end)) continue;
    end.bytes(16);
    if (end.take(2) == length - zip_end_size) return size - length;
  }
  where.refuse("is cut short or damaged: its ", size, " bytes do not end with a zip directory");
}

inline zip_extent find_zip_directory(const byte_source& source) {
  const place& where = source.where();
  std::uint64_t end = find_zip_end(source);
  std::vector<std::byte> record = source.read(end, zip_end_size);
  field_reader fields{where, std::span{record}.subspan(10)};
  zip_extent directory{fields.take(2), fields.take(4), fields.take(4)};
  if (end >= zip_locator_size) {
    record = source.read(end - zip_locator_size, zip_locator_size);
    fields = {where, record};
    if (fields.accept(zip_record::locator)) {
      fields.bytes(4);
      end = fields.take(8);
      record = source.read(end, zip_end64_size);
      fields = {where, record};
      fields.expect(zip_record::end64);
      fields.bytes(28);
      directory = {fields.take(8), fields.take(8), fields.take(8)};
    }
  }
  if (directory.offset > end || directory.size != end - directory.offset ||
      directory.count > directory.size / zip_entry_size) {
    where.refuse("is damaged: its zip directory is not where it should be");
  }
  return directory;
}

inline zip_entry take_zip_entry(const place& where, field_reader& fields) {
  zip_entry entry;
  fields.expect(zip_record::entry);
  fields.bytes(4);  // versions
  entry.flags = fields.take(2);
  entry.method = fields.take(2);
  fields.bytes(4);  // time
  entry.checksum = fields.take(4);
  entry.stored_size = fields.take(4);
  entry.size = fields.take(4);
  const std::size_t name_size = fields.take(2);
  const std::size_t extra_size = fields.take(2);
  const std::size_t comment_size = fields.take(2);
  fields.bytes(8);  // disk and attributes
  entry.offset = fields.take(4);
  entry.name = as_text(fields.bytes(name_size));
  for (field_reader extras{where, fields.bytes(extra_size)}; extras.left() >= 4;) {
    const std::uint64_t tag = extras.take(2);
    field_reader extra{where, extras.bytes(extras.take(2))};
    if (tag != zip64_tag) continue;
    for (std::uint64_t* const field : {&entry.size, &entry.stored_size, &entry.offset}) {
      if (*field == zip_elsewhere) *field = extra.take(8);
    }
  }
  fields.bytes(comment_size);
  return entry;
}

/// Members may not share their bytes, so the time to read them is linear in the file's size.
inline std::vector<zip_entry> read_zip_entries(const byte_source& source, zip_extent directory) {
  const place& where = source.where();
  const std::vector<std::byte> bytes = source.read(directory.offset, directory.size);
  field_reader fields{where, bytes};
  std::vector<zip_entry> entries;
  std::uint64_t room = directory.offset;
  while (entries.size() < directory.count) {
    const zip_entry& entry = entries.emplace_back(take_zip_entry(where, fields));
    if (entry.stored_size > room) where.refuse("is damaged: its members are larger than itself");
    room -= entry.stored_size;
  }
  if (fields.left() != 0) where.refuse("is damaged: its zip directory has uncounted entries");
  return entries;
}

/// `where` names the member.
inline std::vector<std::byte> read_zip_member(const byte_source& source, const zip_entry& entry,
                                              const place& where) {
  const bool deflated = entry.method == 8;
  if ((entry.flags & 1) != 0) where.refuse("is encrypted");
  if (entry.method != 0 && !deflated) {
    where.refuse("has compression method ", entry.method, "; only none and DEFLATE are read");
  }
  if (deflated ? entry.size / max_expansion > entry.stored_size : entry.size != entry.stored_size) {
    where.refuse("is damaged: ", entry.stored_size, " stored bytes cannot give ", entry.size);
  }
  const std::vector<std::byte> head =
      source.read(entry.offset, zip_member_size + entry.name.size());
  field_reader fields{where, head};
  fields.expect(zip_record::member);
  fields.bytes(22);  // what the directory has too, and a streaming writer leaves blank here
  const std::size_t name_size = fields.take(2);
  const std::size_t extra_size = fields.take(2);
  if (name_size != fields.left() || as_text(fields.bytes(name_size)) != entry.name) {
    where.refuse("is damaged: the zip directory and the member disagree on its name");
  }
  std::vector<std::byte> bytes =
      source.read(entry.offset + head.size() + extra_size, entry.stored_size);
  if (deflated) {
    std::vector<std::byte> expanded(entry.size);
    inflater{where, bytes, expanded}.run();
    bytes = std::move(expanded);
  }
  if (crc32_of(bytes) != entry.checksum) where.refuse("is damaged: its checksum is wrong");
  return bytes;
}

}  // namespace samebits::SAMEBITS_DETAIL::npz
