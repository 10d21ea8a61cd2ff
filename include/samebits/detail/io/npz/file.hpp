// Where an array's bytes come from and go to, in a file or in memory.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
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
    struct stat status{};
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    if (!file_.open(path, O_RDONLY | O_NONBLOCK) || ::fstat(file_.get(), &status) != 0) {
      fail_on_file(call, "open", path);
    }
    if (!S_ISREG(status.st_mode)) fail_on_file(call, "read", path, irregularity(status));
    size_ = to_uint64(status.st_size);
  }

  [[nodiscard]] const place& where() const noexcept { return where_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  [[nodiscard]] std::vector<std::byte> read(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset) {
      where_.refuse("is damaged or cut short: it has ", size_, " bytes, and refers to ", count,
                    " at position ", offset);
    }
    if (file_.get() < 0) return {memory_ + offset, memory_ + offset + count};
    std::vector<std::byte> bytes(count);
    for (std::size_t done = 0; done < count;) {
      const ssize_t got =
          ::pread(file_.get(), &bytes[done], smaller<std::size_t>(count - done, max_transfer),
                  static_cast<off_t>(offset + done));
      if (got > 0) {
        done += to_uint64(got);
      } else if (got == 0 || errno != EINTR) {
        fail_on_file(where_.call, "read", where_.what,
                     got == 0 ? "it shrank meanwhile" : last_system_error());
      }
    }
    return bytes;
  }

 private:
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
