// The file that a trace is written to.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <samebits/audit/trace/lines.hpp>
#include <samebits/audit/trace/record.hpp>
#include <samebits/core/error.hpp>

namespace samebits::detail {

inline constexpr const char* trace_call = "audit::trace";

/// It has no buffer, so what was written outlives the process. Calls that return false set errno.
class trace_output {
 public:
  /// Opens or creates the file, without changing it, and keeps other writers out.
  explicit trace_output(const std::string& path) {
    check_path(trace_call, path);
    // A standard stream may lead to a log, whose earlier text must stay.
    const int stream = path == "/dev/stdout" ? 1 : path == "/dev/stderr" ? 2 : 0;
    descriptor_ = stream != 0
                      ? fcntl(stream, F_DUPFD_CLOEXEC, 0)
                      : ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail_on_file(trace_call, "write", path);
    struct stat facts{};
    regular_ = stream == 0 && fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode);
    if (!regular_) return;
    size_ = to_uint64(facts.st_size);
    // A file system without locks is no reason to stop.
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      static_cast<void>(close());
      fail<file_error>(trace_call, "another trace is writing to ", printable(path),
                       "; give each process a file of its own");
    }
  }

  ~trace_output() { static_cast<void>(close()); }

  trace_output(const trace_output&) = delete;
  trace_output& operator=(const trace_output&) = delete;

  void swap(trace_output& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(regular_, other.regular_);
    std::swap(size_, other.size_);
  }

  /// False for a pipe or a standard stream, which cannot take anything back.
  [[nodiscard]] bool regular() const noexcept { return regular_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  [[nodiscard]] bool append(std::string_view text) noexcept {
    if (size_ + text.size() > audit::trace_limits::file_bytes) {
      errno = EFBIG;
      return false;
    }
    while (!text.empty()) {
      const ssize_t written = ::write(descriptor_, text.data(), text.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) return false;
      text.remove_prefix(static_cast<std::size_t>(written));
      size_ += to_uint64(written);
    }
    return true;
  }

  [[nodiscard]] bool truncate(std::uint64_t size) noexcept {
    size_ = size;
    return !regular_ || ftruncate(descriptor_, static_cast<off_t>(size)) == 0;
  }

  [[nodiscard]] bool sync() const noexcept { return !regular_ || fsync(descriptor_) == 0; }

  [[nodiscard]] bool close() noexcept {
    if (descriptor_ < 0) return true;
    if (regular_) static_cast<void>(::flock(descriptor_, LOCK_UN));  // a fork would keep the lock
    return ::close(std::exchange(descriptor_, -1)) == 0;
  }

 private:
  int descriptor_ = -1;
  bool regular_ = false;
  std::uint64_t size_ = 0;
};

}  // namespace samebits::detail
