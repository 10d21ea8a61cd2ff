// Where an array's bytes come from and go to, in a file or in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <samebits/core/number.hpp>
#include <samebits/detail/io/npz/text.hpp>
#include <samebits/detail/platform/file.hpp>

namespace samebits::SAMEBITS_DETAIL::npz {

/// The bytes of a file or of memory, by position.
class byte_source {
 public:
  byte_source(const char* call, std::span<const std::byte> bytes)
      : where_{call, "the input"}, memory_(bytes.data()), size_(bytes.size()) {}

  byte_source(const char* call, const std::string& path) : where_{call, path} {
    check_path(call, path);
    const auto facts = file_.open(path, open_for::reading_at_once) ? file_.facts() : std::nullopt;
    if (!facts) fail_on_file(call, "open", path);
    if (!facts->is_regular()) fail_on_file(call, "read", path, facts->irregularity());
    size_ = facts->size();
  }

  [[nodiscard]] const place& where() const noexcept { return where_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  [[nodiscard]] std::vector<std::byte> read(std::uint64_t offset, std::uint64_t count) const {
    check_range(offset, count);
    std::vector<std::byte> bytes(count);
    read_into(offset, bytes);
    return bytes;
  }

  void read_into(std::uint64_t offset, std::span<std::byte> out) const {
    check_range(offset, out.size());
    if (out.empty()) return;
    if (!file_.is_open()) {
      std::memcpy(out.data(), memory_ + offset, out.size());
      return;
    }
    for (std::size_t done = 0; done < out.size();) {
      const auto got = file_.read(&out[done], out.size() - done, offset + done);
      if (!got) fail_on_file(where_.call, "read", where_.what);
      if (*got == 0) fail_on_file(where_.call, "read", where_.what, "it shrank meanwhile");
      done += *got;
    }
  }

 private:
  void check_range(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset) {
      where_.refuse("is damaged or cut short: it has ", size_, " bytes, and refers to ", count,
                    " at position ", offset);
    }
  }

  place where_;
  descriptor file_;
  const std::byte* memory_ = nullptr;
  std::uint64_t size_ = 0;
};

struct memory_sink {
  std::vector<std::byte> bytes;

  void write(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
};

}  // namespace samebits::SAMEBITS_DETAIL::npz
