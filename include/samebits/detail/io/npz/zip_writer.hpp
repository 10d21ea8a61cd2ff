// Writes a zip archive whose bytes depend on nothing but its members: no clock, owner or platform.
// It is never compressed, and has zip64 records whatever its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <samebits/core/number.hpp>
#include <samebits/detail/io/npz/crc32.hpp>
#include <samebits/detail/io/npz/zip.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

inline std::span<const std::byte> bytes_in(std::string_view text) noexcept {
  return std::as_bytes(std::span{text});
}

struct zip_field {
  std::size_t width;  // in bytes
  std::uint64_t value;
};

inline std::string pack(std::initializer_list<zip_field> fields) {
  std::string bytes;
  for (const auto& [width, value] : fields) {
    bytes.append(reinterpret_cast<const char*>(&value), width);
  }
  return bytes;
}

inline zip_field signature(zip_record kind) noexcept {
  return {4, static_cast<std::uint32_t>(kind)};
}

template <class Sink>
class zip_writer {
 public:
  explicit zip_writer(Sink& sink) noexcept : sink_(&sink) {}

  /// The member's contents are `head` and then `body`.
  void add(const std::string& name, std::string_view head, std::span<const std::byte> body) {
    constexpr std::uint64_t utf8_name = 0x800;
    constexpr std::uint64_t stored = 0;
    constexpr std::uint64_t start_of_1980 = 0x210000;
    constexpr std::uint64_t readable_file = 0100644ULL << 16;
    const std::uint64_t size = head.size() + body.size();
    const std::string common =
        pack({{2, version}, {2, utf8_name}, {2, stored}, {4, start_of_1980}}) +
        pack({{4, crc32_of(body, crc32_of(bytes_in(head)))}}) +
        pack({{4, zip_elsewhere}, {4, zip_elsewhere}, {2, name.size()}});

    directory_ += pack({signature(zip_record::entry), {2, made_by}}) + common;
    directory_ += pack({{2, 28}, {6, 0}, {4, readable_file}, {4, zip_elsewhere}}) + name;
    directory_ += pack({{2, zip64_tag}, {2, 24}, {8, size}, {8, size}, {8, position_}});
    ++count_;

    std::string start = pack({signature(zip_record::member)}) + common + pack({{2, 20}}) + name;
    start += pack({{2, zip64_tag}, {2, 16}, {8, size}, {8, size}}).append(head);
    sink_->write(bytes_in(start));
    sink_->write(body);
    position_ += start.size() + body.size();
  }

  void finish() {
    const std::uint64_t size = directory_.size();
    if (count_ != 0) {  // NumPy knows an empty archive by the plain end record at its start
      directory_ += pack({signature(zip_record::end64), {8, zip_end64_size - 12}});
      directory_ += pack({{2, made_by}, {2, version}, {8, 0}});
      directory_ += pack({{8, count_}, {8, count_}, {8, size}, {8, position_}});
      directory_ += pack({signature(zip_record::locator), {4, 0}, {8, position_ + size}, {4, 1}});
    }
    const zip_field count{2, smaller<std::uint64_t>(count_, 0xffff)};
    directory_ += pack({signature(zip_record::end), {4, 0}, count, count});
    directory_ += pack({{4, smaller<std::uint64_t>(size, zip_elsewhere)},
                        {4, smaller<std::uint64_t>(position_, zip_elsewhere)},
                        {2, 0}});
    sink_->write(bytes_in(directory_));
  }

 private:
  static constexpr std::uint64_t version = 45;               // the first with zip64
  static constexpr std::uint64_t made_by = 0x300 | version;  // on Unix

  Sink* sink_;
  std::string directory_;
  std::uint64_t position_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace samebits::SAMEBITS_DETAIL::npz
